# The tests. Each has a default and a formula method, as in cor.test().

nfsic_test <- function(x, ...) UseMethod("nfsic_test", formula_or(x, ...))
hsic_test <- function(x, ...) UseMethod("hsic_test", formula_or(x, ...))
nystrom_hsic_test <- function(x, ...) UseMethod("nystrom_hsic_test", formula_or(x, ...))
rff_hsic_test <- function(x, ...) UseMethod("rff_hsic_test", formula_or(x, ...))
rdc_test <- function(x, ...) UseMethod("rdc_test", formula_or(x, ...))

# What to dispatch on. In d |> nfsic_test(y ~ x), the formula comes second.
formula_or <- function(x, ...) {
  if (!missing(x) && inherits(x, "formula")) return(x)
  named <- c(...names(), character(...length()))[seq_len(...length())]
  place <- stats::na.omit(c(match("formula", named), match(TRUE, is.na(named) | !nzchar(named))))
  if (length(place) && inherits(...elt(place[1]), "formula")) ...elt(place[1]) else if (!missing(x)) x
}

nfsic_test.default <- function(x, y, locations = "multiscale", n.locations = 10, null = "permutation",
                               kernel = "gaussian", gamma = 0, train.fraction = 0.5, given = NULL,
                               conf.level = 0.95, ...) {
  check_found(given, substitute(given), "given")
  own <- list(
    locations = encode_locations(locations), n.locations = n.locations, null = null,
    kernel = kernel, gamma = gamma, train.fraction = train.fraction, conf.level = conf.level
  )
  run("nfsic_test", x, y, c(label(substitute(x), "x"), label(substitute(y), "y")), own, ...,
      covariates = list(values = given, label = label(substitute(given), "given")))
}

hsic_test.default <- function(x, y, null = "permutation", ...) {
  own <- list(null = null)
  run("hsic_test", x, y, c(label(substitute(x), "x"), label(substitute(y), "y")), own, ...)
}

nystrom_hsic_test.default <- function(x, y, n.features = 10, null = "permutation", ...) {
  own <- list(n.features = n.features, null = null)
  run("nystrom_hsic_test", x, y, c(label(substitute(x), "x"), label(substitute(y), "y")), own, ...)
}

rff_hsic_test.default <- function(x, y, n.features = 10, null = "permutation", ...) {
  own <- list(n.features = n.features, null = null)
  run("rff_hsic_test", x, y, c(label(substitute(x), "x"), label(substitute(y), "y")), own, ...)
}

rdc_test.default <- function(x, y, n.features = 10, null = "permutation", ...) {
  own <- list(n.features = n.features, null = null)
  run("rdc_test", x, y, c(label(substitute(x), "x"), label(substitute(y), "y")), own, ...)
}

nfsic_test.formula <- formula_method(nfsic_test.default)
hsic_test.formula <- formula_method(hsic_test.default)
nystrom_hsic_test.formula <- formula_method(nystrom_hsic_test.default)
rff_hsic_test.formula <- formula_method(rff_hsic_test.default)
rdc_test.formula <- formula_method(rdc_test.default)

run <- function(action, x, y, labels, own, ..., n.resamples = NULL, strata = NULL, groups = NULL,
                serial = FALSE, lags = 0, period = NULL, seed = NULL, workers = NULL,
                progress = interactive(), nan.policy = "omit", counts = NULL, covariates = NULL) {
  if (...length()) fail("There is no option '", c(names(list(...)), "")[1], "'. See ?", action, ".")
  check_found(strata, substitute(strata), "strata")
  check_found(groups, substitute(groups), "groups")
  check_found(counts, substitute(counts), "counts")
  if (missing(y) && !is_counts(x)) fail("y is missing. Pass x and y, a formula, or a two-way table.")
  y <- if (!missing(y)) y
  options <- c(own, list(
    n.resamples = n.resamples, serial = serial, lags = lags, period = period, workers = workers,
    progress = progress, nan.policy = nan.policy
  ))
  data <- encode_sample(x, y, c(labels, covariates$label), strata, groups, serial, covariates$values, counts)
  data.name <- if (is.null(y)) labels[1] else paste(labels, collapse = " and ")
  if (!is.null(covariates$values)) data.name <- paste(data.name, "given", covariates$label)
  as_htest(ask(action, c(data, with_seed(options, seed))), data.name)
}

# What the user typed for an argument, unless that is the data themselves, as under do.call().
label <- function(expression, fallback) {
  if (is.language(expression)) deparse1(expression, nlines = 1, width.cutoff = 60) else fallback
}
