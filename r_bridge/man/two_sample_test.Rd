\name{two_sample_test}
\alias{two_sample_test}
\title{Test Whether Samples Differ in Any Way}
\description{Tests whether two or more samples come from one distribution, and says in which columns
they differ, and where. Columns are matched by name. A new level, or a change in how often values are
missing, is a difference.}
\usage{
two_sample_test(a, b, ..., names = NULL, given = NULL, strata = NULL, groups = NULL,
  conf.level = 0.95, n.resamples = NULL, nan.policy = "keep", seed = NULL,
  workers = NULL, progress = interactive())
}
\arguments{
\item{a, b, ...}{The samples, of any sizes: vectors, matrices or data frames.}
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
}
}
