# A class can change what an object's numbers mean, so only the classes listed here are read.

# These, and their subclasses, reach Python as a kind of their own.
typed_classes <- c("factor", "Date", "POSIXct", "difftime", "integer64")

# These only decorate their values.
harmless_classes <- c(
  "array", "matrix", "character", "double", "integer", "logical", "numeric",
  "AsIs", "noquote", "glue", "ts", "mts", "poly", "basis", "bs", "ns",
  "labelled", "haven_labelled", "haven_labelled_spss", "vctrs_vctr",
  "units", "Duration", "ITime", "yearmon", "yearqtr"
)

# The values of `data` without a harmless class, or an error about `who` for an unknown one.
plain <- function(data, who) {
  if (inherits(data, "zoo")) data <- zoo::coredata(data)
  if (inherits(data, "POSIXlt")) data <- as.POSIXct(data)
  if (!is.object(data) || inherits(data, c(typed_classes, "data.frame", "sparseMatrix"))) return(data)
  unknown <- setdiff(class(data), harmless_classes)
  if (length(unknown)) fail(who, " has the class '", unknown[1], "'", remedy(data))
  data <- mark_declared_missing(data)
  attributes(data) <- attributes(data)[intersect(c("dim", "dimnames", "names"), names(attributes(data)))]
  data
}

# A column of a data frame has one value per row, even if table(g)[g] made it.
plain_column <- function(values, who) {
  plain(if (is.table(values) && length(dim(values)) == 1) as.vector(values) else values, who)
}

remedy <- function(data) {
  if (inherits(data, "Surv")) {
    paste(
      ". Censored times need a test that allows for censoring, since censoring alone can look like",
      "dependence. Use survival::coxph() or survival::survdiff()."
    )
  } else if (inherits(data, "dist")) {
    paste(
      ". Distances between pairs are not independent rows. Pass the data that they came from, or",
      "coordinates with one row per item, as in cmdscale(d, k = 2)."
    )
  } else if (is_counts(data)) {
    paste(
      ". To test the cases that it counts, pass it alone to the R function, as in nfsic_test(counts),",
      "or write nfsic_test(a ~ b, data = counts). If each cell is one observation, write as.vector(counts)."
    )
  } else if (inherits(data, "formula")) {
    ". Pass the formula first, as in nfsic_test(y ~ x, data = d)."
  } else {
    paste(
      ", which fsic does not know. If it holds one observation per row, convert it with as.numeric(),",
      "factor(), as.matrix() or as.data.frame()."
    )
  }
}

# SPSS files declare codes such as 99 to be missing. The class stays, for haven::as_factor().
mark_declared_missing <- function(values) {
  if (!declares_missing(values)) return(values)
  if (is.data.frame(values)) {
    columns <- lapply(values, mark_declared_missing)
    attributes(columns) <- attributes(values)
    return(columns)
  }
  codes <- unclass(values)
  declared <- codes %in% attr(values, "na_values")
  range <- attr(values, "na_range")
  if (length(range)) declared <- declared | (codes >= range[1] & codes <= range[2])
  codes[which(declared)] <- NA
  structure(codes, class = class(values))
}

declares_missing <- function(values) {
  if (is.data.frame(values)) return(any(vapply(values, declares_missing, NA)))
  inherits(values, "haven_labelled_spss")
}
