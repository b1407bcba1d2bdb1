# fsic in the Python that reticulate builds for it, which has no fsic of its own.
# Usage: managed-python.R before|after, for when fsic is loaded relative to another package's start.
options(warn = 2)
python <- Sys.getenv("RETICULATE_PYTHON")
Sys.setenv(RETICULATE_PYTHON = "managed")
# uv is to build on this interpreter, instead of downloading one.
assignInNamespace("resolve_python_version", function(...) normalizePath(python), "reticulate")

other_package <- function() {
  reticulate::py_require("six")
  stopifnot(reticulate::import("six")$PY3)
}

if (commandArgs(TRUE) == "after") other_package()
library(fsic)
result <- nfsic_test(mpg ~ wt, mtcars, seed = 1)
other_package()
pdf(NULL)
plot(result)
stopifnot(
  result$p.value < 0.001,
  reticulate::py_config()$ephemeral,
  startsWith(reticulate::import("fsic")$`__file__`, system.file(package = "fsic"))
)
