# A formula's variables, evaluated. Unlike model.frame(), this allows several responses and any
# column type.

formula_method <- function(default) {
  function(formula, data = NULL, subset, na.action = getOption("na.action", "na.omit"),
           strata = NULL, groups = NULL, given = NULL, counts = NULL, ...) {
    unevaluated <- list(
      subset = if (!missing(subset)) substitute(subset),
      strata = substitute(strata), groups = substitute(groups), given = substitute(given),
      counts = substitute(counts)
    )
    check_found(data, substitute(data), "data")
    if (inherits(data, "formula")) {
      piped <- check_found(formula, substitute(formula), "data")
      formula <- data
      data <- piped
    }
    from_formula(default, unevaluated, parent.frame(), formula, data, na.action, list(...))
  }
}

from_formula <- function(default, quoted, caller, formula, data, na.action, options) {
  if (is_counts(data)) {
    if (!is.null(quoted$counts)) fail("data is a table, which has its own counts. Leave counts out.")
    data <- cells_of(data, "data", options[["serial"]])
    quoted$counts <- attr(data, "counts")
    if ("Freq" %in% setdiff(all.vars(formula), names(data))) {
      fail("A table stands for the cases that it counts. Leave Freq out, as in a ~ b.")
    }
  }
  data <- formula_data(data, formula, !is.null(quoted$counts))
  scope <- scope_of(data, caller)
  argument <- function(name) check_found(evaluate(quoted[[name]], scope), quoted[[name]], name)
  roles <- c("strata", "groups", "given", "counts")
  variables <- formula_variables(formula, data, unlist(lapply(quoted[roles], all.vars)))
  for (role in roles) {
    labels <- stats::setNames(list(argument(role)), role)
    variables[[role]] <- c(variables[[role]], Filter(Negate(is.null), labels))
  }
  if (length(variables$groups) > 1) {
    fail("Give one grouping, as cluster(id) or as groups = id. For nested groups, give the outer one.")
  }

  # A logical subset has a value for each row, so it is aligned with the variables.
  rows <- argument("subset")
  if (is.logical(rows)) variables$subset <- list(subset = rows)
  columns <- do.call(c, unname(variables))
  variables <- align_series(variables, is_lagged(columns, names(columns)))
  if (is.logical(rows)) rows <- variables$subset$subset
  variables$subset <- NULL
  frame <- take_subset(frame_of(variables), rows)

  # Python drops and counts incomplete rows itself; any other action is the user's to apply.
  action <- if (is.character(na.action)) get(na.action, caller, mode = "function") else na.action
  omitting <- list(stats::na.omit, stats::na.exclude, stats::na.pass)
  cases <- function() if (length(variables$counts)) sum(as.numeric(frame[[ncol(frame)]]), na.rm = TRUE) else nrow(frame)
  before <- cases()
  if (!any(vapply(omitting, identical, NA, action))) frame <- action(frame)

  titles <- unlist(lapply(variables, names)) # the frame makes repeated names unique
  columns <- split(stats::setNames(as.list(frame), titles), rep(names(variables), lengths(variables)))
  # Only the multiscale test adjusts for covariates.
  locations <- options[["locations"]]
  adjusts <- identical(default, nfsic_test.default) && (is.null(locations) || identical(locations, "multiscale"))
  adjusts <- adjusts || identical(default, fsic_select.default) || identical(default, compare_groups)
  hold_fixed <- if (adjusts) as_covariates else as_strata
  arguments <- hold_fixed(columns[intersect(c("strata", "groups", "counts"), names(columns))], columns$given)
  result <- do.call(function(...) default(columns$x, columns$y, ...), c(arguments, options))
  result$n.dropped <- result$n.dropped + before - cases()
  result$data.name <- formula_label(formula, variables)
  result
}

# `data` as a list of columns, unless it is NULL or an environment.
formula_data <- function(data, formula, is_counted) {
  if (is.null(data) || is.environment(data)) return(data)
  if (is_series(data) && is.matrix(data)) {
    # Each column keeps its times, for terms such as stats::lag(x, -1).
    columns <- lapply(seq_len(ncol(data)), function(j) data[, j])
    data <- stats::setNames(columns, column_names(data, "data", FALSE))
  } else {
    data <- plain(data, "data")
    if (!is_counted && is_listed_table(data) && !"Freq" %in% all.vars(formula)) {
      warning(warningCondition(class = "fsic_warning", paste(
        "data looks like a table of counts, but each row is tested as one case.",
        "To use the counts, write counts = Freq, or data = xtabs(Freq ~ ., data)."
      )))
    }
    if (is.matrix(data)) data <- as.data.frame(data)
    if (!is.list(data)) fail("data must be a data frame, a list, a matrix or a table of counts.")
  }
  as.list(data)
}

# Where a formula's names are looked up: in `data`, and then in `enclosure`.
scope_of <- function(data, enclosure) {
  if (is.environment(data)) return(data)
  list2env(as.list(data)[nzchar(names(data)) & !duplicated(names(data))], parent = enclosure)
}

# Declared missing codes are marked first, since log(score) would forget which they are.
evaluate <- function(expression, scope) {
  marked <- list()
  for (name in all.vars(expression)) {
    # Not every name is a variable: the x of d$x may be a caller's missing argument.
    values <- tryCatch(get0(name, scope), error = function(e) NULL)
    if (declares_missing(values)) marked[[name]] <- mark_declared_missing(values)
  }
  eval(expression, marked, scope)
}

# For each role in the formula, its variables by title. A dot leaves out the `reserved` columns.
formula_variables <- function(formula, data, reserved) {
  if (has_dot(formula) && is.list(data)) names(data) <- make.unique(column_names(data, "data", FALSE))
  terms <- formula_terms(formula, if (is.list(data)) setdiff(names(data), reserved))
  scope <- scope_of(data, environment(formula))
  value <- function(term) {
    values <- evaluate(term, scope)
    if (is.null(values)) fail(deparse1(term), " is NULL. Check the spelling.")
    values
  }
  # As in lm(), a subtracted variable must exist: y ~ . - typo would keep what was to go.
  unused <- setdiff(all.vars(formula), c(".", unlist(lapply(unlist(terms), all.vars))))
  for (name in unused) if (!exists(name, scope)) fail("There is no column ", name, ". Check the spelling.")
  lapply(terms, lapply, value)
}

frame_of <- function(variables) {
  columns <- do.call(c, unname(variables))
  columns <- Map(plain_column, columns, names(columns))
  counts <- vapply(columns, NROW, 1)
  if (!is.na(odd <- match(TRUE, counts != counts[1]))) {
    fail(
      "The variables differ in length: ", names(columns)[1], " has ", counts[1], " rows and ",
      names(columns)[odd], " has ", counts[odd], ". Give each one value per row."
    )
  }
  as_frame(columns, counts[[1]])
}

take_subset <- function(frame, rows) {
  if (is.null(rows)) return(frame)
  rows <- plain_column(rows, "subset")
  if (is.logical(rows)) {
    if (!length(rows) || nrow(frame) %% length(rows)) {
      fail("subset has ", length(rows), " values for ", nrow(frame), " rows. Check its spelling and length.")
    }
    rows <- rows & !is.na(rows)
  }
  frame[rows, , drop = FALSE]
}

formula_label <- function(formula, variables) {
  right <- formula[[length(formula)]]
  given <- if (called(right) == "|") paste("given", deparse1(right[[3]]))
  sides <- if (length(formula) == 2) {
    c(names(variables$x), names(variables$y))
  } else {
    c(deparse1(if (is.null(given)) right else right[[2]]), deparse1(formula[[2]]))
  }
  paste(c(sides[1], "and", sides[2], given), collapse = " ")
}
