\name{two_sample_test}
\alias{two_sample_test}
\alias{two_sample_test.default}
\alias{two_sample_test.formula}
\title{Test Whether Samples Differ in Any Way}
\description{Tests whether two or more samples come from one distribution, and says in which columns
they differ, and where. Columns are matched by name. A new level, or a change in how often values are
missing, is a difference.}
\usage{
two_sample_test(a, ...)

\method{two_sample_test}{default}(a, b, ..., names = NULL, given = NULL, strata = NULL,
  groups = NULL, conf.level = 0.95, n.resamples = NULL, nan.policy = "keep",
  seed = NULL, workers = NULL, progress = interactive())

\method{two_sample_test}{formula}(formula, data = NULL, subset,
  na.action = getOption("na.action", "na.omit"), strata = NULL, groups = NULL,
  given = NULL, counts = NULL, ...)
}
\arguments{
\item{a, b, ...}{The samples, of any sizes: vectors, matrices or data frames. The formula method passes
  its \code{...} to the default method.}
\item{formula}{Such as \code{x1 + x2 ~ group} or \code{. ~ group | age}: as in \code{\link[stats]{t.test}},
  the variable on the right names each row's sample.}
\item{data, subset, na.action}{As for \code{\link{nfsic_test}}. \code{nan.policy} decides what happens to the
  missing values that \code{na.omit} would drop.}
\item{counts}{Not taken: for counted rows, use \code{\link{nfsic_test}}.}
\item{names}{What the result calls the samples. By default a, b, c and so on.}
\item{given, strata, groups}{As for \code{\link{nfsic_test}}: names of columns of the samples, which are
  then not compared; or an unnamed list with the values for each sample; or values for all their rows, in order.}
\item{nan.policy}{\code{"keep"} counts being missing as a value, and \code{"omit"} drops the rows that have any.}
\item{conf.level, n.resamples, seed, workers, progress}{As for \code{\link{nfsic_test}}.}
}
\value{An \code{"htest"}, as from \code{\link{nfsic_test}}. Its \code{x.columns} are the columns that differ.}
\examples{
\donttest{
cars <- mtcars[c("mpg", "hp", "wt", "qsec")]
found <- two_sample_test(cars[mtcars$am == 0, ], cars[mtcars$am == 1, ], names = c("automatic", "manual"))
found
plot(found)
two_sample_test(len ~ supp | dose, data = ToothGrowth)
}
}
