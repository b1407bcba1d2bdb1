# Results are plain data, so they survive saveRDS() and mclapply().

as_htest <- function(found, data.name) {
  result <- list(
    statistic = stats::setNames(found$statistic, found$statistic_name),
    parameter = c(n = found$n),
    p.value = found$pvalue,
    estimate = if (!is.null(found$effect_size)) c("effect size" = found$effect_size),
    conf.int = if (!is.null(found$conf_int)) structure(c(found$conf_int), conf.level = found$conf_level),
    alternative = paste("not true that", found$hypothesis),
    method = found$method,
    data.name = data.name,
    n = found$n,
    n.dropped = found$n_dropped,
    n.trimmed = found$n_trimmed,
    n.resamples = found$n_resamples,
    null.distribution = found$null,
    p.value.is.bound = found$pvalue_is_bound,
    smallest.p.value = found$smallest_pvalue,
    component.statistic = found$component_statistic,
    seed = found$seed,
    lag = found$lag,
    periods = if (length(found$periods)) as.vector(found$periods),
    where = found$where,
    direction = found$direction,
    regions = if (!is.null(found$regions)) lapply(found$regions, decode_region),
    x.columns = found$x_columns,
    y.columns = found$y_columns,
    locations = if (!is.null(found$locations)) decode_locations(found$locations),
    remarks = found$remarks,
    picture = found$picture
  )
  structure(Filter(Negate(is.null), result), class = c("fsic_test", "htest"))
}

decode_region <- function(region) {
  side <- function(extents) {
    values <- lapply(extents, function(extent) {
      if (extent$kind != "levels") return(as_held(unlist(extent$values), extent))
      c(as.character(extent$values), if (extent$missing) NA)
    })
    stats::setNames(values, vapply(extents, `[[`, "", "name"))
  }
  c(list(x = side(region$x), y = side(region$y)), region[c("observed", "expected", "condition")])
}

# Numbers, with times in seconds, in the class of their column.
as_held <- function(values, column) {
  switch(column$kind,
    logical = values == 1,
    date = .Date(values / 86400),
    time = .POSIXct(values, column$zone),
    duration = .difftime(values, "secs"),
    values
  )
}

print.fsic_test <- function(x, ...) {
  NextMethod()
  dropped <- if (x$n.dropped) paste(x$n.dropped, "dropped for missing values")
  trimmed <- if (x$n.trimmed) paste(x$n.trimmed, "alone in their stratum")
  rows <- if (length(c(dropped, trimmed))) paste("rows:", paste(c(dropped, trimmed), collapse = "; "))
  remarks <- grep("^(null hypothesis|effect size):", x$remarks, value = TRUE, invert = TRUE)
  writeLines(c(strwrap(c(rows, remarks), exdent = 4), ""))
  invisible(x)
}

nfsic_locations <- function(v, w, width.x, width.y, kernel = "gaussian") {
  with_widths <- function(points, side, widths) {
    if (is.null(points)) fail(if (side == "x") "v" else "w", " is NULL. Pass its values.")
    columns <- encode(points, side)
    widths <- plain(widths, paste0("width.", side))
    if (inherits(widths, "difftime")) widths <- as.double(widths, units = "secs")
    if (is.object(widths)) fail("width.", side, " must be plain numbers or a difftime.")
    if (!length(widths) %in% c(1, length(columns))) {
      fail("width.", side, " must be one number, or one for each of ", length(columns), " columns.")
    }
    Map(function(column, width) c(column, width = width), columns, widths)
  }
  found <- list(v = with_widths(v, "x", width.x), w = with_widths(w, "y", width.y), kernel = kernel)
  if (NROW(v) != NROW(w)) fail("v and w must each have one row per location.")
  decode_locations(found)
}

decode_locations <- function(found) {
  columns <- c(found$v, found$w)
  each <- function(field) unlist(lapply(columns, `[[`, field))
  values <- stats::setNames(lapply(columns, decode), each("name"))
  structure(
    as_frame(values, length(values[[1]])),
    side = rep(c("x", "y"), c(length(found$v), length(found$w))),
    width = each("width"), named = each("named"), kernel = found$kernel
  )
}

encode_locations <- function(locations) {
  if (is.character(locations)) return(locations)
  side <- attr(locations, "side")
  if (!is.data.frame(locations) || length(side) != length(locations)) {
    fail("locations must be a string, a result's locations, or made by nfsic_locations().")
  }
  columns <- Map(
    function(values, name, named) encode(values, "locations", name, named)[[1]],
    locations, names(locations), attr(locations, "named")
  )
  widths <- attr(locations, "width")
  list(
    v = unname(columns[side == "x"]), w = unname(columns[side == "y"]),
    width_x = widths[side == "x"], width_y = widths[side == "y"], kernel = attr(locations, "kernel")
  )
}
