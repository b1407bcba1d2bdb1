# Columns cross to Python as bare doubles with a name, a kind and any levels. The stock
# data-frame converters corrupt missing values, 64-bit integers and repeated names.

encode <- function(data, argument, name = argument, named = FALSE) {
  if (is.null(data)) return(NULL)
  who <- subject(argument, name, named)
  data <- if (named) plain_column(data, who) else plain(data, who)
  if (inherits(data, "sparseMatrix")) return(list(encode_sparse(data, argument, name)))
  if (length(dim(data)) > 2) {
    fail(argument, " has ", length(dim(data)), " dimensions. Reshape it to one row per observation.")
  }
  if (is.list(data) && !is.data.frame(data) && (named || is.null(names(data)))) {
    fail(who, " is a list. Unnest it into columns of single values.")
  }
  if (!is.list(data) && !is.matrix(data)) return(list(encode_vector(data, argument, name, named)))
  labels <- column_names(data, name, named)
  parts <- lapply(seq_along(labels), function(j) {
    values <- if (is.list(data)) data[[j]] else data[, j]
    if (is.null(values)) fail(subject(argument, labels[j], TRUE), " is NULL. Check the spelling.")
    if (!argument %in% c("data", "table")) return(encode(values, argument, labels[j], TRUE))
    # A screen notes why a column cannot be read, and goes on with the others.
    tryCatch(encode(values, argument, labels[j], TRUE), fsic_error = function(error) {
      column <- encode_vector(numeric(if (is.null(dim(data))) NROW(values) else nrow(data)), argument, labels[j], TRUE)
      cause <- sub(subject(argument, labels[j], TRUE), "", conditionMessage(error), fixed = TRUE)
      list(c(column, unreadable = as_utf8(trimws(cause))))
    })
  })
  columns <- c(list(), unlist(parts, recursive = FALSE))
  if (length(columns) > 1 && "sparse" %in% vapply(columns, `[[`, "", "kind")) {
    fail(argument, " has a sparse matrix beside other columns. Join them with cbind().")
  }
  columns
}

column_names <- function(data, name, nested) {
  count <- if (is.list(data)) length(data) else ncol(data)
  if (nested && count == 1) return(name)
  given <- if (is.list(data)) names(data) else colnames(data)
  made <- sprintf("%s[, %d]", name, seq_len(count))
  if (is.null(given)) return(made)
  ifelse(is.na(given) | !nzchar(given), made, if (nested) paste0(name, ".", given) else given)
}

subject <- function(argument, name, named) {
  if (named) sprintf("Column '%s' of %s", name, argument) else argument
}

encode_vector <- function(values, argument, name, named) {
  kind <- "number"
  levels <- character()
  class <- if (inherits(values, "Date")) "Date" else typeof(values)
  zone <- if (inherits(values, "POSIXct")) c(intersect(attr(values, "tzone"), OlsonNames()), "UTC")[1]
  if (is.character(values)) {
    levels <- unique(as.vector(values))
    levels <- levels[!is.na(levels)]
    values <- match(values, levels)
    kind <- "text"
  } else if (is.factor(values)) {
    levels <- paste(levels(values))
    kind <- if (is.ordered(values)) "ordered" else "category"
  } else if (inherits(values, "integer64")) {
    kind <- "integer64"
  } else if (inherits(values, c("Date", "POSIXct"))) {
    values <- unclass(values) * if (inherits(values, "Date")) 86400 else 1
    kind <- "time"
  } else if (inherits(values, "difftime")) {
    values <- as.double(values, units = "secs")
    kind <- "duration"
  } else if (!typeof(values) %in% c("double", "integer", "logical")) {
    fail(
      subject(argument, name, named), " is of type ", typeof(values),
      ". Pass numbers, dates, text or factors."
    )
  }
  list(
    name = as_utf8(name), named = named, kind = kind, levels = as_utf8(levels), class = class, zone = zone,
    values = as.array(as.double(unclass(values)))
  )
}

encode_sparse <- function(data, argument, name) {
  if (!inherits(data, "dgCMatrix")) {
    fail(argument, " is a ", class(data)[1], ". Convert it to a dgCMatrix first.")
  }
  list(
    kind = "sparse", names = as_utf8(column_names(data, name, FALSE)), x = as.array(data@x),
    i = as.array(data@i), p = as.array(data@p), dim = as.array(data@Dim)
  )
}

# Python takes only valid UTF-8, which text read with the wrong encoding is not.
as_utf8 <- function(text) iconv(enc2utf8(text), "UTF-8", "UTF-8", sub = "byte")

decode <- function(column) {
  values <- as.vector(column$values)
  levels <- as.character(column$levels)
  switch(column$kind,
    number = values,
    time = .POSIXct(values, "UTC"),
    duration = .difftime(values, "secs"),
    factor(levels[round(values)], unique(levels), ordered = column$kind == "ordered")
  )
}

as_frame <- function(columns, rows, class = character()) {
  structure(columns, class = c(class, "data.frame"), row.names = .set_row_names(rows))
}
