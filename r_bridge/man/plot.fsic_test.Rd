\name{plot.fsic_test}
\alias{plot.fsic_test}
\alias{autoplot.fsic_test}
\alias{plot.fsic_screen}
\alias{plot.fsic_power}
\title{Plot a Test, a Screen or a Power Curve}
\description{A test is drawn in the data's own units, so \code{points()} and \code{abline()} can add to it.
Colours show where rows gather or thin out, and an outline marks the leading region. Two categories get
a table of counts, and a category against a number gets its distributions. Levels stand at 1, 2, 3 and
so on, in sort order. A screen is drawn as a matrix of effect sizes.}
\usage{
\method{plot}{fsic_test}(x, main = NULL, sub = NULL, xlab = NULL, ylab = NULL, xlim = NULL,
  ylim = NULL, log = NULL, col = "#22222266", pch = 16, cex = NULL, axes = TRUE,
  xaxt = "s", yaxt = "s", las = 1, cex.main = 0.9, font.main = 1, cex.sub = 0.75,
  xaxs = "i", yaxs = "i", ...)
\method{autoplot}{fsic_test}(object, ...)
\method{plot}{fsic_screen}(x, ...)
\method{plot}{fsic_power}(x, ...)
}
\arguments{
\item{x, object}{What \code{\link{nfsic_test}}, \code{\link{fsic_screen}} or \code{\link{fsic_power}} returned.}
\item{main}{The title; by default the p-value and where the dependence lies.}
\item{log}{By default, an axis of skewed positive values is logarithmic. \code{""} keeps both linear.}
\item{col, pch, cex}{For the rows' dots.}
\item{sub, xlab, ylab, xlim, ylim, axes, xaxt, yaxt, las, cex.main, font.main, cex.sub, xaxs, yaxs}{As
in \code{\link{plot.default}} and \code{\link{par}}.}
\item{...}{Graphical parameters.}
}
\value{\code{x}, invisibly. \code{ggplot2::autoplot} returns a ggplot.}
\examples{
\donttest{
found <- nfsic_test(mpg ~ wt, data = mtcars)
plot(found, xlab = "Weight")
abline(lm(mpg ~ wt, data = mtcars))
if (requireNamespace("ggplot2")) ggplot2::autoplot(found)
}
}
