\name{fsic_indep_test}
\alias{fsic_indep_test}
\title{A Conditional Independence Test for Causal Discovery}
\description{The p-value of \code{\link{nfsic_test}} for two columns given others, in the form that
\pkg{pcalg}'s \code{pc}, \code{skeleton} and \code{fci} take as \code{indepTest}.}
\usage{
fsic_indep_test(x, y, S, suffStat)
}
\arguments{
\item{x, y}{The places of two columns.}
\item{S}{The places of the columns to hold fixed, if any.}
\item{suffStat}{A data frame or a matrix, with columns of any type that \code{\link{nfsic_test}} takes.
  Or a list with that as \code{data}, and any of \code{groups}, \code{n.resamples}, \code{workers},
  \code{seed} (0 by default) and \code{nan.policy}. With \code{nan.policy = "omit"}, each test drops the
  rows that lack one of its own columns.}
}
\details{Use it as in \code{pcalg::pc(data, fsic_indep_test, alpha = 0.05, labels = names(data))}. It
follows the calling convention in \pkg{pcalg}'s source, but has not been run with \pkg{pcalg} itself.

The regression of a column on a set is kept for the calls that follow. The order of \code{x} and
\code{y}, and that of \code{S}, makes no difference.}
\value{A p-value. It is 0, with a warning, where \code{S} all but determines \code{x} or \code{y}, or has
too many columns for the rows: no edge is removed by a test that cannot be made.}
\examples{
\donttest{
set.seed(1)
chain <- data.frame(a = rnorm(300))
chain$b <- abs(chain$a) + rnorm(300) / 2
chain$c <- chain$b^2 + rnorm(300)
fsic_indep_test(1, 3, integer(), chain)
fsic_indep_test(1, 3, 2, chain)
}
}
