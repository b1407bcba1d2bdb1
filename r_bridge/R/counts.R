# Contingency tables. The observations are the cases counted, not the cells.

max_cases <- 1e7

is_counts <- function(data) inherits(data, c("table", "ftable"))

# What as.data.frame() makes of a table.
is_listed_table <- function(data) {
  is.data.frame(data) && identical(names(Filter(Negate(is.factor), as.list(data))), "Freq")
}

# A data frame with a factor for each dimension and a row for each cell. The attribute "counts" has
# their cases.
cells_of <- function(counts, argument, serial = FALSE) {
  if (isTRUE(serial)) fail("A table of counts has no time order. For serial = TRUE, pass the series.")
  counts <- provideDimnames(as.table(counts))
  sizes <- as.vector(counts)
  if (!is.numeric(sizes) || anyNA(sizes) || any(sizes < 0 | abs(sizes - round(sizes)) > 1e-7)) {
    fail(
      argument, " is a table, but not of whole numbers of cases. ",
      "Pass the counts, not proportions, survey weights or means."
    )
  }
  cells <- expand.grid(dimnames(counts), KEEP.OUT.ATTRS = FALSE, stringsAsFactors = TRUE)
  structure(cells, counts = round(sizes))
}

# The same with a row for each case, for the jobs that take no counts.
cases_of <- function(counts, argument, serial = FALSE) {
  cells <- cells_of(counts, argument, serial)
  sizes <- attr(cells, "counts")
  if (sum(sizes) > max_cases) {
    fail(
      argument, " counts ", with_commas(sum(sizes)), " cases, and the limit is ",
      with_commas(max_cases), ". Use nfsic_test() for a table this large."
    )
  }
  cell <- rep(seq_along(sizes), sizes)
  # Cases listed cell by cell would look autocorrelated. This shuffle leaves R's generator alone.
  cell <- cell[order((1e6 * sin(seq_along(cell))) %% 1)]
  as_frame(lapply(cells, `[`, cell), length(cell))
}

# A two-way table in place of x and y, as in chisq.test(). `rows_of` gives its cells or its cases.
two_way <- function(counts, serial, rows_of) {
  ways <- length(dim(as.table(counts)))
  if (ways != 2) {
    fail(
      "x is a ", ways, "-way table. Pass a two-way table, or choose the variables with a formula, ",
      "as in nfsic_test(a ~ b | c, data = counts)."
    )
  }
  rows <- rows_of(counts, "x", serial)
  list(x = rows[1], y = rows[2], counts = attr(rows, "counts"))
}

with_commas <- function(count) format(count, big.mark = ",", scientific = FALSE)
