# Comparing samples.

two_sample_test <- function(a, ...) UseMethod("two_sample_test", formula_or(a, ...))

two_sample_test.default <- function(a, b, ..., names = NULL, given = NULL, strata = NULL, groups = NULL,
                                    conf.level = 0.95, n.resamples = NULL, nan.policy = "keep",
                                    seed = NULL, workers = NULL, progress = interactive()) {
  if (missing(b)) fail("b is missing. Pass two samples, or a formula such as x ~ group.")
  unknown <- Filter(nzchar, base::names(list(...)))
  if (length(unknown)) fail("There is no option '", unknown[1], "'. See ?two_sample_test.")
  samples <- list(a, b, ...)
  typed <- as.list(substitute(list(a, b, ...)))[-1]
  labels <- if (is.null(names)) make.unique(letters[(seq_along(samples) - 1) %% 26 + 1]) else as_utf8(names)
  if (length(labels) != length(samples)) fail("names must have one name for each sample.")
  for (k in seq_along(samples)) {
    if (is.null(samples[[k]])) fail(labels[k], " is NULL. Pass its values.")
    if (is_counts(samples[[k]])) samples[[k]] <- cases_of(samples[[k]], labels[k])
  }
  others <- list(
    given = check_found(given, substitute(given), "given"),
    strata = check_found(strata, substitute(strata), "strata"),
    groups = check_found(groups, substitute(groups), "groups")
  )
  others <- Filter(Negate(is.null), others)
  data <- list(
    samples = unname(Map(encode, samples, labels)), names = as.list(labels),
    others = if (length(others)) Map(encode_for_samples, others, base::names(others), NCOL(a))
  )
  options <- list(
    conf.level = conf.level, n.resamples = n.resamples, nan.policy = nan.policy, workers = workers,
    progress = progress
  )
  data.name <- paste(unlist(Map(label, typed, labels)), collapse = " and ")
  as_htest(ask("two_sample_test", c(data, with_seed(options, seed))), data.name)
}

# As in t.test(x ~ group), the variable on the right says which sample a row belongs to.
compare_groups <- function(group, columns, given = NULL, strata = NULL, groups = NULL, counts = NULL, ...) {
  if (length(group) != 1 || NCOL(group[[1]]) != 1) fail("The formula needs one grouping, as in a + b ~ group.")
  if (!is.null(counts)) fail("For counted rows, write nfsic_test(a ~ group, counts = n).")
  rows <- split(seq_along(group[[1]]), group[[1]], drop = TRUE)
  if (length(rows) < 2 || length(rows) > length(group[[1]]) / 2) {
    fail(
      names(group), " has ", length(rows), " distinct values in ", length(group[[1]]), " rows, so it does ",
      "not name samples. Write the grouping on the right, as in x ~ group."
    )
  }
  by_sample <- function(values) {
    if (!is.null(values)) unname(lapply(rows, take_subset, frame = frame_of(list(values))))
  }
  others <- lapply(list(given = given, strata = strata, groups = groups), by_sample)
  result <- do.call(two_sample_test.default, c(by_sample(columns), list(names = names(rows), ...), others))
  result$n.dropped <- result$n.dropped + sum(is.na(group[[1]]))
  result
}

two_sample_test.formula <- formula_method(compare_groups)

# Names of the samples' columns, or values for each sample, or values for all their rows.
encode_for_samples <- function(value, role, n.columns) {
  if (is.character(value) && length(value) <= n.columns) return(list(labels = as.list(as_utf8(value))))
  is_each <- is.list(value) && !is.data.frame(value) && is.null(names(value))
  list(tables = lapply(if (is_each) value else list(value), encode, role))
}
