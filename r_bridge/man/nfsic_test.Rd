\encoding{UTF-8}
\name{nfsic_test}
\alias{nfsic_test}
\alias{nfsic_test.default}
\alias{nfsic_test.formula}
\title{Test Whether Two Sets of Columns Are Related in Any Way}
\description{
A kernel test of independence, in linear time and with an exact permutation p-value, that also says
which columns and which region carry the dependence.
}
\usage{
nfsic_test(x, ...)

\method{nfsic_test}{default}(x, y, locations = "multiscale", n.locations = 10,
  null = "permutation", kernel = "gaussian", gamma = 0, train.fraction = 0.5,
  given = NULL,
  conf.level = 0.95, ...)

\method{nfsic_test}{formula}(formula, data = NULL, subset,
  na.action = getOption("na.action", "na.omit"), strata = NULL, groups = NULL,
  given = NULL, counts = NULL, ...)
}
\arguments{
\item{x, y}{Vectors, matrices, data frames or \code{dgCMatrix} objects, with one row per
  observation. Columns may hold numbers, logicals, text, factors, dates, times or durations. A
  two-way table of counts as \code{x} stands for both. See \sQuote{Classes}.}
\item{locations}{\code{"multiscale"} uses all rows and is the most powerful. \code{"optimized"}
  tunes locations on some rows and tests on the others. \code{"random"} draws them from the margins.
  The \code{locations} of a result on other rows, or those of \code{\link{nfsic_locations}}, are
  tested as they are.}
\item{n.locations}{The number of locations. In the multiscale test they only describe the result.}
\item{null}{\code{"permutation"}, or \code{"chi2"} for the large-sample approximation, which does not
  apply to the multiscale test.}
\item{kernel}{\code{"gaussian"} or \code{"imq"} (inverse multiquadric).}
\item{gamma}{The regulariser of the locations' covariance.}
\item{conf.level}{The confidence level of the effect size's interval.}
\item{train.fraction}{The share of rows on which \code{"optimized"} tunes.}
\item{formula}{Such as \code{y1 + y2 ~ x1 + x2 | z}, or \code{~ x + y} as in \code{\link[stats]{cor.test}}.
  The data may come before it, as from a pipe. See \sQuote{Formulas}.}
\item{data, subset, na.action}{As for \code{\link[stats]{lm}}. \code{data} may also be a matrix,
  a multivariate time series or a table of counts.}
\item{strata}{Categories within which independence is tested.}
\item{groups}{Each row's subject or cluster, for repeated measures. As with clustered standard
  errors, rows of one group may be related.}
\item{given}{Covariates, of any type that \code{x} could be: independence is tested given them. A few
  categories are held fixed exactly, as strata. Otherwise both sides are regressed on them, and the
  level is approximate. It needs \code{locations = "multiscale"}.}
\item{counts}{How many times each row occurs: whole numbers, not survey weights. The answer is that of
  the repeated rows, which past a million are never built.}
\item{...}{The formula method passes these to the default method, which also takes \code{strata},
  \code{groups}, \code{counts} and:
  \describe{
  \item{\code{serial}}{\code{TRUE} for time series in row order, or for panels with \code{strata} or
    \code{groups}. Each series' own past, trend and cycles are held fixed.}
  \item{\code{lags}}{With \code{serial}, how many rows to look ahead and behind.}
  \item{\code{period}}{With \code{serial}, the lengths in rows of the cycles to hold fixed. By
    default they are found in the data; \code{FALSE} holds none.}
  \item{\code{nan.policy}}{\code{"omit"} drops and counts the rows that have a missing value.
    \code{"keep"} counts being missing as a value of its own, and \code{"raise"} stops.}
  \item{\code{n.resamples}}{The least number of resamples. By default, resampling stops once the
    answer is plain.}
  \item{\code{seed}}{A whole number. By default it is drawn from R's generator, so
    \code{\link{set.seed}} makes the result repeatable.}
  \item{\code{workers}}{The number of cores to use; by default all.}
  \item{\code{progress}}{Whether long calls show a progress bar in a terminal.}
  }}
}
\details{
The first call starts Python, and the very first
installs what it needs.

A look-up that gives \code{NULL}, such as \code{strata = d$typo}, is an error. \code{NULL} itself, or
a variable that holds it, leaves the argument out.
}
\section{Formulas}{
On the left, \code{+} and \code{cbind()} list responses. Other operators are arithmetic, so
\code{a / b ~ x} tests the ratio. To mix \code{+} with \code{-}, write \code{I()} or \code{cbind()}.

On the right, the variables that \code{\link[stats]{lm}} would use are tested together. A dot stands
for the columns of \code{data} that are not responses, strata, groups or held fixed. The terms
\code{strata(s)} and \code{cluster(id)} set \code{strata} and \code{groups}, with or without the
\pkg{survival} package. \code{offset()}, \code{Error()} and \code{(1 | id)} are errors.

The variables after a bar are held fixed, as \code{given}. With other \code{locations}, and in the
other tests, they are strata: each must then be a factor or text, or have few distinct values (two,
or up to 20 with five rows a value on average). Cut others into bins, as in \code{y ~ x | cut(z, 5)}.
}
\section{Classes}{
\describe{
\item{\code{table}, \code{xtabs}, \code{ftable}}{The cases that it counts, as with \code{counts}.}
\item{\code{ts}, \code{zoo}, \code{xts}}{Paired by time, on the times that all series share. Different
  frequencies are an error. Variables without times are paired by position, provided that all the
  series have the same times and none is written with \code{lag()}.}
\item{\code{haven_labelled}}{The codes, with those in \code{na_values} and \code{na_range} missing.
  \code{haven::as_factor()} makes them categories.}
\item{\code{Surv}, \code{dist}}{An error: censored times and distances between pairs need other tests.}
}
Classes that only decorate their values, such as those of \code{I()}, \code{noquote()},
\code{poly()} and \pkg{splines}, are read as those values. Any other class is an error that says how
to convert it.
}
\value{
An \code{"htest"} of plain data. Beyond the usual components it has \code{n}, \code{n.dropped},
\code{seed}, \code{lag}, \code{periods} (the cycles held fixed), \code{p.value.is.bound} (the data beat
every resample, and the p-value is a conservative bound), \code{smallest.p.value} (the least that the
design can give), \code{component.statistic} (that of the leading pair of kernels),
\code{x.columns} and \code{y.columns} (those that carry the dependence),
\code{where} (the leading region, in words), \code{direction}, \code{regions} (each with the ranges or levels
\code{x} and \code{y}, and its \code{observed} and \code{expected} rows) and \code{locations} (a data frame, with the kernel widths in its
attribute \code{"width"}). The \code{estimate} is an effect size from 0 to 1, which for normal data is the size of the
correlation, and \code{conf.int} is its interval.
}
\references{
Jitkrittum, W., Szabó, Z. and Gretton, A. (2017). An adaptive test of independence with analytic
kernel embeddings. \emph{International Conference on Machine Learning}.
}
\seealso{\code{\link{plot.fsic_test}}, \code{\link{fsic_screen}}, \code{\link{hsic_test}}}
\examples{
\donttest{
set.seed(1)
nfsic_test(mtcars$wt, mtcars$qsec)
nfsic_test(~ mpg + wt, mtcars)
mtcars |> nfsic_test(mpg ~ wt, subset = cyl > 4)
nfsic_test(Sepal.Width ~ Sepal.Length, data = iris, strata = Species)
nfsic_test(Ozone ~ Temp + Wind, data = airquality, serial = TRUE)
nfsic_test(mag ~ stations | depth + lat + long, data = quakes)
nfsic_test(Hair ~ Eye | Sex, data = HairEyeColor)
nfsic_test(diff(BJsales), stats::lag(diff(BJsales.lead), -3), serial = TRUE)
}
}
