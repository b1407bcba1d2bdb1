# Jobs made of many tests.

fsic_screen <- function(data, target = NULL, adjust = "bh", strata = NULL, groups = NULL,
                        serial = FALSE, lags = 0, n.resamples = NULL, seed = NULL,
                        workers = NULL, progress = interactive()) {
  if (!is.data.frame(data) && !is.matrix(data)) fail("data must be a data frame or a matrix.")
  names_or_values <- function(value, argument) {
    if (is.character(value) && length(value) != nrow(data)) return(as_utf8(value))
    if (is.numeric(value) && length(value) == 1) return(column_names(data, "data", FALSE)[value])
    encode(value, argument)
  }
  tables <- list(
    data = encode(data, "data"), target = names_or_values(target, "target"),
    strata = names_or_values(strata, "strata"), groups = names_or_values(groups, "groups")
  )
  options <- list(
    adjust = if (is.character(adjust)) tolower(adjust) else adjust, serial = serial, lags = lags,
    n.resamples = n.resamples, workers = workers, progress = progress
  )
  columns <- lapply(ask("screen", c(tables, with_seed(options, seed))), function(column) {
    column <- as.vector(column)
    replace(column, if (is.character(column)) !nzchar(column) else is.nan(column), NA)
  })
  columns$missed_by_correlation <- columns$missed_by_correlation == 1
  as_frame(columns, length(columns$x), "fsic_screen")
}

fsic_problem <- function(problem, n, ..., seed = NULL) {
  ask("simulate", with_seed(list(problem = problem, n = n, ...), seed))
}

fsic_power <- function(x, y = NULL, n, test = "nfsic_test", trials = 200, alpha = 0.05, ...,
                       seed = NULL, progress = interactive()) {
  options <- list(n = n, test = test, trials = trials, alpha = alpha, progress = progress, ...)
  columns <- ask("power", c(source_of(x, y), with_seed(options, seed)))
  as_frame(lapply(columns, as.vector), length(n), "fsic_power")
}

fsic_sample_size <- function(x, y = NULL, power = 0.8, test = "nfsic_test", trials = 200,
                             alpha = 0.05, max.n = 1e5, ..., seed = NULL,
                             progress = interactive()) {
  options <- list(
    power = power, test = test, trials = trials, alpha = alpha, max.n = max.n,
    progress = progress, ...
  )
  ask("sample_size", c(source_of(x, y), with_seed(options, seed)))
}

source_of <- function(x, y) {
  if (!is.null(y)) return(list(x = encode(x, "x"), y = encode(y, "y")))
  if (!is.character(x) || length(x) != 1) fail("Pass pilot data as x and y, or a problem's name.")
  list(problem = x)
}
