# Comparing samples.

two_sample_test <- function(a, b, ..., names = NULL, given = NULL, strata = NULL, groups = NULL,
                            conf.level = 0.95, n.resamples = NULL, nan.policy = "keep", seed = NULL,
                            workers = NULL, progress = interactive()) {
  if (missing(b)) fail("b is missing. Pass two samples, or test x ~ group with nfsic_test().")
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

# Names of the samples' columns, or values for each sample, or values for all their rows.
encode_for_samples <- function(value, role, n.columns) {
  if (is.character(value) && length(value) <= n.columns) return(list(labels = as.list(as_utf8(value))))
  is_each <- is.list(value) && !is.data.frame(value) && is.null(names(value))
  list(tables = lapply(if (is_each) value else list(value), encode, role))
}
