# fsic's Python code: how the installed package comes to carry it, and how it is started.

python_packages <- c(
  "array-api-compat>=1.11,<2",
  "autograd>=1.8,<2",
  "loky>=3.5,<4",
  "matplotlib>=3.9,<4",
  "numpy>=2.1,<3",
  "scipy>=1.14,<2",
  "threadpoolctl>=3.7,<4",
  "tqdm>=4.66,<5"
)

bare_name <- function(requirements) sub("[^[:alnum:]._-].*", "", requirements)

.onLoad <- function(libname, pkgname) {
  # Once Python runs, reticulate refuses a whole request that names a package it already has.
  settled <- if (reticulate::py_available()) bare_name(reticulate::py_require()$packages)
  wanted <- c(python_packages, if (.Platform$OS.type == "windows") "tzdata") # for time zones
  reticulate::py_require(wanted[!bare_name(wanted) %in% settled], ">=3.11")
}

start_python <- function() {
  # import_from_path() does not wait for reticulate's own import hooks, so Python starts first.
  python <- reticulate::py_config()$python
  if (reticulate::py_version() < "3.11") {
    fail(
      "fsic needs Python 3.11 or later, and ", python, " is ", format(reticulate::py_version()),
      ". Restart R, and choose another with reticulate::use_python()."
    )
  }
  check_libraries(setdiff(bare_name(python_packages), "matplotlib"))
  folder <- system.file(package = "fsic")
  if (dir.exists(file.path(folder, "python"))) folder <- file.path(folder, "python")
  core <- tryCatch(reticulate::import_from_path("fsic", folder), error = conditionMessage)
  version <- getNamespaceVersion("fsic")[[1]]
  if (is.character(core) || !identical(core$`__version__`, version)) {
    fail(
      "This Python could not load fsic ", version, if (is.character(core)) paste0(" (", core, ")"),
      ". Restart R, and in a clone of fsic run remotes::install_local(\"r_bridge\", force = TRUE)."
    )
  }
  reticulate::import("fsic.r_bridge.calls")$call
}

# A Python that the user or another package chose is taken as it is, so it may lack these.
check_libraries <- function(names) {
  installed <- reticulate::import("importlib.metadata")$version
  is_lacking <- function(requirement) {
    found <- tryCatch(installed(bare_name(requirement)), error = function(e) "0.0")
    least <- sub(".*>=([0-9.]+).*", "\\1", requirement)
    numeric_version(sub("^([0-9]+[.][0-9]+).*", "\\1", found)) < least
  }
  lacking <- Filter(is_lacking, python_packages[bare_name(python_packages) %in% names])
  if (length(lacking)) {
    python <- reticulate::py_exe()
    fail(
      "The Python at ", python, " lacks ", toString(lacking), ". In a terminal, run\n  ",
      shQuote(python), " -m pip install ", paste(shQuote(lacking), collapse = " "),
      "\nand restart R. Or load fsic before Python starts, and let reticulate choose one."
    )
  }
}

# The repository that is being installed. remotes works on a copy of this folder alone, but says
# in DESCRIPTION where that came from. A tarball has no way back, and gives a folder without code.
repository <- function() {
  remote <- read.dcf("DESCRIPTION", paste0("Remote", c("Type", "Url", "Subdir", "Sha")))[1, ]
  if (file.exists("../fsic/__init__.py") || is.na(remote[["RemoteUrl"]])) return("..")
  if (remote[["RemoteType"]] == "local") {
    return(if (is.na(remote[["RemoteSubdir"]])) dirname(remote[["RemoteUrl"]]) else remote[["RemoteUrl"]])
  }
  clone <- tempfile()
  system2("git", shQuote(c("clone", "--quiet", "--", remote[["RemoteUrl"]], clone)))
  system2("git", shQuote(c("-C", clone, "checkout", "--quiet", stats::na.omit(remote[["RemoteSha"]]))))
  clone
}

carry_python <- function(from, to) {
  if (!file.exists(file.path(from, "__init__.py"))) return()
  files <- list.files(from, recursive = TRUE)
  files <- files[!grepl("^widgets/|^datasets/tables/|__pycache__", files)]
  for (folder in unique(dirname(file.path(to, files)))) dir.create(folder, FALSE, recursive = TRUE)
  stopifnot(file.copy(file.path(from, files), file.path(to, files), overwrite = TRUE))
}

# R runs this once, as it installs the package. A configure script would need Rtools on Windows.
if (Sys.getenv("R_PACKAGE_NAME") == "fsic" && file.exists("DESCRIPTION")) {
  carry_python(file.path(repository(), "fsic"), file.path(Sys.getenv("R_PACKAGE_DIR"), "python", "fsic"))
}
