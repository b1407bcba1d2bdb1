\name{fsic_select}
\alias{fsic_select}
\alias{fsic_select.default}
\alias{fsic_select.formula}
\alias{print.fsic_selection}
\title{Select the Columns That a Response Depends On}
\description{Chooses the columns that the response depends on in any way, given each other. Redundant
copies are left out, and columns that matter only together are found.}
\usage{
fsic_select(x, ...)

\method{fsic_select}{default}(x, y, alpha = 0.05, max.columns = NULL, given = NULL,
  groups = NULL, nan.policy = "keep", seed = NULL, workers = NULL,
  progress = interactive(), ...)

\method{fsic_select}{formula}(formula, data = NULL, subset, groups = NULL, given = NULL,
  ...)
}
\arguments{
\item{x, y}{The candidates and the response, as for \code{\link{nfsic_test}}.}
\item{alpha}{The chance of selecting anything where \code{y} is independent of \code{x}. More lets
  weaker columns in.}
\item{max.columns}{Stop at so many. By default the data decide.}
\item{given}{Covariates that are always held fixed, so that a column must add to them.}
\item{nan.policy}{\code{"keep"} counts being missing as a value, and drops only the rows that lack
  the response. \code{"omit"} drops the rows that have any missing value, and \code{"raise"} stops.}
\item{formula}{Such as \code{y ~ .} or \code{y ~ . | age}.}
\item{data, subset, groups, seed, workers, progress}{As for \code{\link{nfsic_test}}.}
\item{...}{The formula method passes these to the default method.}
}
\value{A list of class \code{"fsic_selection"}, with \code{columns} (the selected names),
\code{support} (a named logical for each candidate), \code{p.values}, \code{n}, \code{n.dropped} and
\code{seed}.

A selected column's p-value is that of its test given the other selected columns, and the rest have
1. The rows that chose the columns also give these p-values, which are therefore too small to quote:
confirm them on other rows.}
\seealso{\code{\link{fsic_screen}}, which tests each column by itself.}
\examples{
\donttest{
set.seed(1)
found <- fsic_select(stations ~ ., data = quakes)
found
lm(reformulate(found$columns, "stations"), data = quakes)
}
}
