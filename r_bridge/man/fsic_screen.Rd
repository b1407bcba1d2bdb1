\name{fsic_screen}
\alias{fsic_screen}
\title{Screen a Table for Dependence}
\description{Runs the multiscale test on every column against a target, or on all pairs of columns.}
\usage{
fsic_screen(data, target = NULL, adjust = "bh", strata = NULL, groups = NULL,
  serial = FALSE, lags = 0, n.resamples = NULL, seed = NULL, workers = NULL,
  progress = interactive(), period = NULL, given = NULL, nan.policy = "omit", report = NULL)
}
\arguments{
\item{report}{The name of an HTML file to write, with the matrix and each leading pair's picture and sentence.}
\item{data}{A data frame, a matrix, a multivariate time series or a table of counts. Classes are read
  as in \code{\link{nfsic_test}}.}
\item{target}{A column's name or number, or one column of values.}
\item{adjust}{Any method of \code{\link[stats]{p.adjust}}, such as \code{"fdr"} or \code{"holm"}.}
\item{strata, groups, given}{Values, or names of columns of \code{data}, which are then not screened.}
\item{nan.policy}{\code{"omit"} drops missing values pair by pair, and \code{"keep"} counts being
  missing as a value.}
\item{serial, lags, period, n.resamples, seed, workers, progress}{As for \code{\link{nfsic_test}}.}
}
\value{A data frame with a row for each pair, the findings first, by effect size: \code{x}, \code{y}, \code{n},
\code{n_dropped}, \code{statistic}, \code{component_statistic},
\code{effect_size}, \code{effect_low} and \code{effect_high} (its 95\% interval), \code{pvalue}, \code{pvalue_adjusted},
\code{where}, \code{direction}, \code{correlation} (Spearman's), \code{missed_by_correlation}, and a \code{note} for
pairs that cannot be tested, as when a column's class is unknown.}
\examples{
\donttest{
found <- fsic_screen(iris, strata = "Species")
head(found)
plot(found)
}
}
