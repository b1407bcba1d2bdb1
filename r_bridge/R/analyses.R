# Jobs made of many tests.

fsic_screen <- function(data, target = NULL, adjust = "bh", strata = NULL, groups = NULL,
                        serial = FALSE, lags = 0, n.resamples = NULL, seed = NULL,
                        workers = NULL, progress = interactive(), period = NULL, given = NULL,
                        nan.policy = "omit", report = NULL) {
  tables <- screen_tables(data, serial, list(
    target = check_found(target, substitute(target), "target"),
    strata = check_found(strata, substitute(strata), "strata"),
    groups = check_found(groups, substitute(groups), "groups"),
    given = check_found(given, substitute(given), "given")
  ))
  options <- list(
    adjust = adjustment(adjust), serial = serial, lags = lags,
    period = period, n.resamples = n.resamples, workers = workers, progress = progress,
    nan.policy = nan.policy
  )
  if (!is.null(report)) options$report <- path.expand(report)
  columns <- lapply(ask("screen", c(tables, with_seed(options, seed))), function(column) {
    column <- as.vector(column)
    replace(column, if (is.character(column)) !nzchar(column) else is.nan(column), NA)
  })
  columns$missed_by_correlation <- columns$missed_by_correlation == 1
  as_frame(columns, length(columns$x), "fsic_screen")
}

# Python's name for a method of p.adjust(), which may be abbreviated.
adjustment <- function(method) {
  if (!is.character(method) || length(method) != 1) return(method)
  methods <- tolower(stats::p.adjust.methods)
  c(methods, method)[pmatch(tolower(method), methods, length(methods) + 1)]
}

# `data`, and the `others` that name its columns or hold values of their own, encoded for Python.
screen_tables <- function(data, serial, others) {
  counted <- is_counts(data)
  if (counted) data <- cases_of(data, "data", serial)
  if (!is.data.frame(data) && !is.matrix(plain(data, "data"))) {
    fail("data must be a data frame, a matrix or a table of counts.")
  }
  names_in <- function(value) {
    if (is.character(value) && length(value) != nrow(data)) return(as_utf8(value))
    if (is.numeric(value) && length(value) == 1) column_names(data, "data", FALSE)[value]
  }
  by_name <- Filter(Negate(is.null), lapply(others, names_in))
  by_value <- Filter(Negate(is.null), others[setdiff(names(others), names(by_name))])
  if (counted && length(by_value)) {
    fail("With a table of counts, ", names(by_value)[1], " must name one of its dimensions.")
  }
  by_value <- align_series(c(list(data = data), by_value))
  c(Map(encode, by_value, names(by_value)), by_name)
}

fsic_problem <- function(problem, n, ..., seed = NULL) {
  ask("simulate", with_seed(list(problem = problem, n = n, ...), seed))
}

fsic_power <- function(x, y = NULL, n, test = "nfsic_test", trials = 200, alpha = 0.05, ...,
                       seed = NULL, progress = interactive()) {
  options <- list(n = n, test = test, trials = trials, alpha = alpha, progress = progress, ...)
  columns <- ask("power", with_source(with_seed(options, seed), source_of(x, y, ...)))
  as_frame(lapply(columns, as.vector), length(n), "fsic_power")
}

fsic_sample_size <- function(x, y = NULL, power = 0.8, test = "nfsic_test", trials = 200,
                             alpha = 0.05, max.n = 1e5, ..., seed = NULL,
                             progress = interactive()) {
  options <- list(
    power = power, test = test, trials = trials, alpha = alpha, max.n = max.n,
    progress = progress, ...
  )
  ask("sample_size", with_source(with_seed(options, seed), source_of(x, y, ...)))
}

# The pilot's encoded covariates take the place of those among the options.
with_source <- function(options, source) c(source, options[setdiff(names(options), names(source))])

# Pilot data or a problem's name. The dots are the test's options.
source_of <- function(x, y, ...) {
  values <- list(...)
  typed <- as.list(substitute(list(...)))[-1]
  for (name in intersect(c("strata", "groups", "given"), names(values))) {
    check_found(values[[name]], typed[[name]], name)
  }
  if (!is.null(y) || is_counts(x)) {
    pilot <- encode_sample(x, y, serial = values[["serial"]], given = values[["given"]], rows_of = cases_of)
    return(pilot[intersect(c("x", "y", "given"), names(pilot))])
  }
  if (!is.character(x) || length(x) != 1) fail("Pass pilot data as x and y, or a problem's name.")
  list(problem = x)
}
