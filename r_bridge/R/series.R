# Time series (ts, zoo and xts) are paired by time, not by position.

is_series <- function(values) inherits(values, "zoo") || !is.null(attr(values, "tsp"))

# A list of arguments, with every series in it cut to the times that they all share.
# Values without times pair with series by position, as in lm(), which would undo a `lagged` one.
align_series <- function(arguments, lagged = FALSE) {
  parts <- leaves(arguments)
  timed <- vapply(parts, is_series, NA)
  if (!any(timed)) return(arguments)
  series <- parts[timed]
  if (!all(timed) && any(lagged, vapply(series, is_lagged_vector, NA))) {
    fail(
      "stats::lag() moves a series' times, not its values, and the other variables have no times. ",
      "Make each a series with ts(), or write as.vector() to pair the rows by position."
    )
  }
  check_time_scales(series)
  times <- lapply(series, times_of)
  if (length(unique(times)) == 1) return(arguments)

  problem <- NULL
  shared <- Reduce(intersect, times)
  if (!length(shared)) problem <- "have no time in common"
  if (any(vapply(times, anyDuplicated, 1) > 0)) problem <- "differ in their times, and repeat some"
  if (!all(timed)) problem <- "differ in their times, and other variables have none"
  if (!is.null(problem)) {
    fail(
      "The series ", problem, ". Give all variables the same times, as with ts.intersect() or ",
      "merge(), or write as.vector() to pair the rows by position."
    )
  }
  at_times(arguments, shared)
}

# A series does not remember its lag, but what the user typed does.
is_lagged <- function(values, titles) vapply(values, is_series, NA) & grepl("\\blag[(]", titles)

# stats::lag() gives a plain vector times but no class.
is_lagged_vector <- function(values) {
  !is.object(values) && stats::frequency(values) == 1 && stats::tsp(values)[1] != 1
}

check_time_scales <- function(series) {
  scales <- unique(vapply(series, function(values) {
    if (inherits(values, "zoo")) paste("zoo by", class(zoo::index(values))[1]) else "ts"
  }, ""))
  if (length(scales) > 1) {
    fail(
      "The series keep time in different ways (", toString(scales), "). Give them one kind of ",
      "index, as with zoo::zoo(values, times)."
    )
  }
  frequencies <- unique(signif(as.double(unlist(lapply(series, function(values) {
    if (inherits(values, "zoo")) attr(values, "frequency") else stats::frequency(values)
  })))))
  if (length(frequencies) > 1) {
    fail(
      "The series have different frequencies (", toString(frequencies), "). Bring them to one ",
      "with aggregate()."
    )
  }
}

# Rounded, since a time such as 1990 + 1/12 depends in its last digits on where the series starts.
times_of <- function(values) {
  if (!inherits(values, "zoo")) {
    return(round(stats::tsp(values)[1] * stats::frequency(values) + seq_len(NROW(values)), 3))
  }
  times <- as.vector(zoo::index(values))
  if (is.numeric(times)) round(as.double(times), 6) else times
}

at_times <- function(values, times) {
  if (is.null(values)) return(NULL)
  if (holds_columns(values)) {
    columns <- lapply(values, at_times, times)
    return(if (is.data.frame(values)) as_frame(columns, length(times)) else columns)
  }
  rows <- match(times, times_of(values))
  values <- plain(values, "A series")
  if (is.matrix(values)) values[rows, , drop = FALSE] else values[rows]
}

holds_columns <- function(values) is.data.frame(values) || (is.list(values) && !is.object(values))

# The vectors and matrices in any nest of lists and data frames.
leaves <- function(values) {
  if (is.null(values)) return(list())
  if (!holds_columns(values)) return(list(values))
  c(list(), unlist(lapply(unname(as.list(values)), leaves), recursive = FALSE))
}
