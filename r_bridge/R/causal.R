# The test for pcalg, which calls it with the places of columns.

fsic_indep_test <- function(x, y, S, suffStat) {
  options <- if (is.data.frame(suffStat) || is.matrix(suffStat)) list(data = suffStat) else suffStat
  known <- c("data", "groups", "nan.policy", "n.resamples", "seed", "workers")
  if (!is.list(options) || length(dim(options[["data"]])) != 2) {
    fail("suffStat must be a data frame or a matrix, or a list with one as its element 'data'.")
  }
  if (length(unknown <- setdiff(names(options), known))) {
    fail("suffStat has no option '", unknown[1], "'. See ?fsic_indep_test.")
  }
  data <- as.data.frame(options$data)
  places <- c(sort(c(x, y), na.last = TRUE), sort(unique(S), na.last = TRUE))
  if (length(x) != 1 || length(y) != 1 || !all(places %in% seq_along(data)) || anyDuplicated(places)) {
    fail("x, y and S must be the places of different columns, from 1 to ", ncol(data), ".")
  }
  tables <- list(data = encode(data[places], "suffStat"), groups = encode(options$groups, "groups"))
  if (length(tables$data) != length(places)) fail("Each column of suffStat must be a single vector.")
  seed <- if (is.null(options$seed)) 0 else options$seed
  options[c("data", "groups", "seed")] <- NULL
  ask("conditional", c(tables, with_seed(options, seed)))
}
