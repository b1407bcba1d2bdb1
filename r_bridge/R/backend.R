# The way to Python. The package fills `backend` through reticulate; rpy2 fills it itself.
backend <- new.env()

# Runs a Python action, and signals here whatever went wrong there.
ask <- function(action, arguments) {
  force(arguments)
  if (is.null(backend$call)) backend$call <- start_python()
  reply <- backend$call(action, arguments)
  for (text in reply$warnings) warning(warningCondition(text, class = "fsic_warning"))
  if (isTRUE(reply$interrupted)) {
    signalCondition(structure(list(message = "interrupted"), class = c("interrupt", "condition")))
    invokeRestart("abort")
  }
  if (!is.null(reply$error)) {
    # Only the plots need matplotlib.
    if (grepl("matplotlib", reply$error) && isNamespace(topenv())) check_libraries("matplotlib")
    fail(reply$error)
  }
  reply$value
}

fail <- function(...) stop(errorCondition(paste0(...), class = "fsic_error"))

# Options for Python: plain vectors only, and a seed from R's generator so that set.seed() works.
with_seed <- function(options, seed) {
  if (length(options) && (is.null(names(options)) || !all(nzchar(names(options))))) {
    fail("Options must be given by name.")
  }
  options$rng <- if (is.null(seed)) sample.int(.Machine$integer.max, 1) else seed
  for (name in setdiff(names(options), "locations")) {
    value <- options[[name]]
    if (!is.null(value) && (!is.atomic(value) || is.object(value) || anyNA(value))) {
      fail(sub("^rng$", "seed", name), " must be a plain number, string or logical, and not NA.")
    }
  }
  options
}

# For rpy2, in place of library(fsic).
attach_exports <- function(functions) {
  defined <- ls(functions)
  functions$.packageName <- "fsic" # makes dispatch look here for registered methods
  for (name in grep("^(print|plot|fsic_select|[a-z_]+_test)[.]", defined, value = TRUE)) {
    generic <- sub("[.].*", "", name)
    registerS3method(generic, sub(".*[.]", "", name), functions[[name]], envir = functions)
  }
  exports <- mget(grep("^([a-z_]+_test|n?fsic_[a-z_]+)$", defined, value = TRUE), functions)
  if ("fsic" %in% search()) detach("fsic")
  list2env(exports, match.fun("attach")(NULL, name = "fsic"))
  invisible()
}
