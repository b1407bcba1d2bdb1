# Data arguments, checked and paired row by row before they are encoded.

# x, y, any covariates and any row labels, encoded for Python. A two-way table as x stands for both x and y.
encode_sample <- function(x, y, labels = c("x", "y"), strata = NULL, groups = NULL, serial = FALSE,
                          given = NULL, counts = NULL, rows_of = cells_of) {
  data <- list(x = x, y = y, given = given, strata = strata, groups = groups, counts = counts)
  if (is_counts(x) && is.null(y)) {
    if (!is.null(strata) || !is.null(groups) || !is.null(given)) {
      fail("A table has no rows for strata, groups or given. Write nfsic_test(a ~ b | c, data = counts).")
    }
    if (!is.null(counts)) fail("x is a table, which has its own counts. Leave counts out.")
    data <- two_way(x, serial, rows_of)
  }
  for (side in c("x", "y")) if (is.null(data[[side]])) fail(side, " is NULL. Pass its values.")
  labels <- c(labels, names(data)[-seq_along(labels)])[seq_along(data)]
  Map(encode, align_series(data, is_lagged(data, labels)), names(data), labels)
}

# d$typo is NULL, which would pass for "not given". A literal NULL, a variable that holds NULL and
# a choice such as `if (by_site) d$site` are meant.
check_found <- function(value, expression, argument) {
  looks_up <- any(c("$", "[[", "attr", "getElement") %in% all.names(expression))
  if (is.null(value) && looks_up && !called(expression) %in% c("if", "switch")) {
    fail(
      argument, " = ", deparse1(expression), " is NULL. Check the spelling, or write ", argument,
      " = NULL to go without."
    )
  }
  value
}

# For Python's own functions, when they are given rpy2 objects. They read one argument at a time,
# so a second series could not be aligned with the first.
encode_for_python <- function(data, argument) {
  tryCatch(fsic_error = conditionMessage, {
    if (argument == "table" && is_counts(data)) data <- cases_of(data, argument)
    if (!argument %in% c("x", "table") && any(vapply(leaves(data), is_series, NA))) {
      fail(
        argument, " is an R time series, and Python pairs rows by position. Call the R function, ",
        "which pairs them by time, or align the series with ts.intersect() and pass as.vector() of each."
      )
    }
    c(list(), encode(align_series(list(data))[[1]], argument))
  })
}
