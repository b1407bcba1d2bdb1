# The grammar of y1 + y2 ~ x1 + x2 + strata(s) + cluster(id) | z1 + z2, and of ~ x + y.
# Nothing is evaluated here.

# The expressions in each role, by title. `columns` are the names that a dot may stand for.
formula_terms <- function(formula, columns) {
  sides <- list(y = if (length(formula) == 3) formula[[2]], x = formula[[length(formula)]])
  sides <- Filter(Negate(is.null), sides)
  if (called(sides$x) == "|") sides[c("x", "given")] <- as.list(sides$x)[-1]
  dotted <- vapply(sides, has_dot, NA)
  if (sum(dotted) > 1) fail("Only one part of a formula can have a dot. Name the others' columns.")
  if (any(dotted) && is.null(columns)) fail("A dot in the formula needs a data frame as data.")
  columns <- setdiff(columns, unlist(lapply(sides[!dotted], all.vars)))

  roles <- Map(function(side, role) {
    if (role == "y") responses(side, columns) else model_terms(side, columns)
  }, sides, names(sides))
  for (term in roles$y) check_response(term)
  right <- c(roles$x, roles$given)
  for (term in right) check_predictor(term)

  roles <- lapply(roles, Filter, f = Negate(is_design_term))
  for (role in names(roles)) {
    if (!length(roles[[role]]) && (role != "given" || !length(Filter(is_design_term, right)))) {
      fail("A side of the formula has no variables: ", deparse1(sides[[role]]), ".")
    }
  }
  if (is.null(roles$y)) { # ~ x + y, as in cor.test()
    if (length(roles$x) != 2) {
      fail("A one-sided formula names two variables, as in ~ x + y. For more, write two sides, as in y ~ x1 + x2.")
    }
    roles <- c(list(y = roles$x[2], x = roles$x[1]), roles[names(roles) != "x"])
  }
  roles$strata <- design_variables(right, "strata")
  roles$groups <- design_variables(right, "cluster")
  lapply(roles, with_titles)
}

# Only + and cbind() list responses. Any other operator is arithmetic, as in lm().
responses <- function(side, columns) {
  operators <- operators_in(side)
  if (has_dot(side)) {
    if (any(operators %in% c("*", "/", "^", ":", "%in%"))) {
      fail("Beside a dot, write I() around a computed response, as in . + I(a / b) ~ x.")
    }
    return(model_terms(side, columns))
  }
  if (all(c("+", "-") %in% operators)) {
    fail(
      "The response ", deparse1(side), " mixes +, which lists responses, with -. Write I(",
      deparse1(side), ") for one response, or cbind() around several."
    )
  }
  switch(called(side),
    cbind = as.list(side)[-1],
    `+` = , `(` = unlist(lapply(as.list(side)[-1], responses), recursive = FALSE),
    list(side)
  )
}

# The operators of a chain such as a + b / c - d. Brackets end a chain, unless they hold a dot.
operators_in <- function(side) {
  operator <- called(side)
  if (operator == "(" && has_dot(side)) return(operators_in(side[[2]]))
  if (!operator %in% c("+", "-")) return(operator)
  c(if (length(side) == 3) operator, unlist(lapply(as.list(side)[-1], operators_in)))
}

# The variables that lm() would use. A dot becomes the names of `columns`.
model_terms <- function(side, columns) {
  if (!has_dot(side)) return(variables_in(side))
  for (term in Filter(is.call, variables_in(side))) {
    if (has_dot(term)) fail("A dot cannot stand inside ", deparse1(term), ". Name the columns.")
  }
  # terms() is slow for thousands of columns, so it is told only of those that the formula names.
  named <- intersect(columns, all.vars(side))
  dot <- Reduce(function(sum, name) call("+", sum, as.name(name)), named, quote(.))
  used <- variables_in(do.call(substitute, list(side, list(. = call("(", dot)))))
  bare <- vapply(used, function(term) if (is.name(term)) paste(term) else "", "")
  removed <- setdiff(if ("." %in% bare) named else columns, bare)
  design <- unlist(lapply(Filter(is_design_term, used), all.vars))
  c(lapply(setdiff(columns, c(removed, design)), as.name), used[!bare %in% c(".", columns)])
}

variables_in <- function(side) {
  terms <- stats::terms(stats::as.formula(call("~", side)), allowDotAsName = TRUE)
  variables <- as.list(attr(terms, "variables"))[-1]
  factors <- attr(terms, "factors")
  in_model <- if (length(factors)) which(rowSums(factors) > 0)
  variables[c(in_model, attr(terms, "offset"))]
}

check_response <- function(term) {
  is_interaction <- called(term) == ":" && !is.numeric(term[[2]])
  if (is_interaction || called(term) %in% c("|", "||")) {
    fail(
      "The response ", deparse1(term), " is ambiguous. Write y1 + y2 for several responses, or I(",
      deparse1(term), ") to compute one."
    )
  }
  if (is_design_term(term) || called(term) == "offset") {
    fail(deparse1(term), " is not a response. Write, for example, y ~ x + strata(s).")
  }
}

# Terms that mean something to other packages, and would be tested here as if they were data.
check_predictor <- function(term) {
  advice <- switch(called(term),
    offset = "Write I(y - w) ~ x to subtract w, or y ~ x | w to hold it fixed.",
    Error = , frailty = "Write y ~ x + cluster(id) for repeated measures.",
    `|` = , `||` = paste(
      "Write y ~ x | z1 + z2 to hold variables fixed, y ~ x + cluster(id) for repeated measures,",
      "or I(a | b) for a logical or."
    )
  )
  if (!is.null(advice)) fail("The term ", deparse1(term), " cannot be tested. ", advice)
}

is_design_term <- function(term) called(term) %in% c("strata", "cluster")

# The arguments of strata() or cluster(), which therefore work without the survival package.
design_variables <- function(terms, special) {
  arguments <- lapply(Filter(function(term) called(term) == special, terms), function(term) {
    variables <- as.list(term)[-1]
    variables[c("shortlabel", "sep")] <- NULL
    if (!length(variables) || "na.group" %in% names(variables)) {
      fail(deparse1(term), " takes variables only. Write strata(addNA(s)) to make NA a stratum.")
    }
    variables
  })
  unlist(arguments, recursive = FALSE)
}

with_titles <- function(terms) {
  titles <- vapply(terms, function(term) if (is.name(term)) paste(term) else deparse1(term), "")
  given <- nzchar(names(terms))
  stats::setNames(terms, replace(titles, which(given), names(terms)[given]))
}

has_dot <- function(expression) "." %in% all.vars(expression)

# The name of the function that an expression calls, without any package, or "".
called <- function(expression) {
  if (!is.call(expression)) return("")
  head <- expression[[1]]
  if (called(head) %in% c("::", ":::")) head <- head[[3]]
  if (is.name(head)) paste(head) else ""
}
