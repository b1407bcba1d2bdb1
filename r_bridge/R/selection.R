# Feature selection.

fsic_select <- function(x, ...) UseMethod("fsic_select", formula_or(x, ...))

fsic_select.default <- function(x, y, alpha = 0.05, max.columns = NULL, given = NULL, groups = NULL,
                                nan.policy = "keep", seed = NULL, workers = NULL,
                                progress = interactive(), ...) {
  if (...length()) fail("There is no option '", c(names(list(...)), "")[1], "'. See ?fsic_select.")
  if (missing(y)) fail("y is missing. Pass x and y, or a formula.")
  check_found(given, substitute(given), "given")
  check_found(groups, substitute(groups), "groups")
  options <- list(
    alpha = alpha, max.columns = max.columns, nan.policy = nan.policy, workers = workers,
    progress = progress
  )
  data <- encode_sample(x, y, c("x", "y", "given"), groups = groups, given = given, rows_of = cases_of)
  found <- ask("select", c(data, with_seed(options, seed)))
  names <- unlist(found$names)
  support <- stats::setNames(as.vector(found$support) == 1, names)
  structure(class = "fsic_selection", list(
    columns = names[support], support = support,
    p.values = stats::setNames(as.vector(found$pvalues), names),
    n = found$n, n.dropped = found$n_dropped, seed = found$seed
  ))
}

fsic_select.formula <- function(formula, data = NULL, subset, groups = NULL, given = NULL, ...) {
  quoted <- list(
    subset = if (!missing(subset)) substitute(subset), groups = substitute(groups), given = substitute(given)
  )
  check_found(data, substitute(data), "data")
  if (inherits(data, "formula")) {
    piped <- formula
    formula <- data
    data <- piped
  }
  if (is_counts(data)) data <- cases_of(data, "data")
  from_formula(fsic_select.default, quoted, parent.frame(), formula, data, stats::na.pass, list(...))
}

print.fsic_selection <- function(x, ...) {
  dropped <- if (x$n.dropped) paste0("; ", with_commas(x$n.dropped), " dropped for missing values")
  cat(length(x$columns), " of ", length(x$support), " columns selected (", with_commas(x$n), " rows",
      dropped, ")\n", sep = "")
  if (length(x$columns)) {
    cat("p-values given the others, not corrected for the search:\n")
    print(signif(x$p.values[x$support], 2))
  }
  invisible(x)
}
