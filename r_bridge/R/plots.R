# Python works out a picture's shapes, in the data's units. R's own graphics draw them.

plot.fsic_test <- function(x, main = NULL, sub = NULL, xlab = NULL, ylab = NULL, xlim = NULL,
                           ylim = NULL, log = NULL, col = "#22222266", pch = 16, cex = NULL,
                           axes = TRUE, xaxt = "s", yaxt = "s", las = 1, cex.main = 0.9,
                           font.main = 1, cex.sub = 0.75, xaxs = "i", yaxs = "i", ...) {
  picture <- picture_of(x)
  across <- max(0, nchar(picture$x$labels))
  up <- max(nchar(c(picture$y$labels, if (picture$y$kind == "number") format(pretty(picture$y$limits)))), 3)
  is_crowded <- length(picture$x$labels) * (across + 1) > 60
  lines <- pmax(1.3 + 0.42 * c(across * is_crowded, up), c(2.5, 3))
  margins <- widen_margins(c(lines[1] + 2.6, lines[2] + 1.1, 0, 0))
  on.exit(restore_at_next_plot(margins))
  is_log <- c(x = picture$x$is_log, y = picture$y$is_log)
  graphics::plot.default(
    xlim %||% c(picture$x$limits), ylim %||% c(picture$y$limits), type = "n", axes = FALSE,
    xlim = xlim, ylim = ylim, log = log %||% paste(names(which(is_log)), collapse = ""),
    main = main %||% wrapped(picture$title), xlab = "", ylab = "", cex.main = cex.main,
    font.main = font.main, xaxs = xaxs, yaxs = yaxs, ...
  )
  graphics::title(xlab = xlab %||% picture$x$title, line = lines[1], ...)
  graphics::title(ylab = ylab %||% picture$y$title, line = lines[2], ...)
  sub <- sub %||% paste0("Red: more rows than expected. Blue: fewer.\n", picture$caption)
  graphics::title(sub = sub, line = lines[1] + 1.6, cex.sub = cex.sub)
  tiles <- picture$tiles
  border <- if (length(c(picture$x$labels, picture$y$labels))) "#999999" else NA
  graphics::rect(tiles$left, tiles$bottom, tiles$right, tiles$top, col = tiles$fill, border = border, lwd = 0.5)
  graphics::points(picture$dots, pch = pch, cex = cex %||% dot_size(picture), col = col)
  graphics::text(tiles$x, tiles$y, tiles$text, cex = 0.75, col = tiles$ink)
  box <- picture$outlines
  graphics::rect(box$left, box$bottom, box$right, box$top, lwd = 2.5)
  if (axes && xaxt != "n") draw_axis(1, picture$x, if (is_crowded) 2 else las)
  if (axes && yaxt != "n") draw_axis(2, picture$y, las)
  if (axes) graphics::box()
  invisible(x)
}

autoplot.fsic_test <- function(object, ...) {
  picture <- picture_of(object)
  .data <- ggplot2::.data
  held <- function(frame) {
    for (name in intersect(names(frame), c("left", "right", "x"))) frame[[name]] <- on_axis(frame[[name]], picture$x)
    for (name in intersect(names(frame), c("bottom", "top", "y"))) frame[[name]] <- on_axis(frame[[name]], picture$y)
    frame
  }
  corners <- ggplot2::aes(xmin = .data$left, xmax = .data$right, ymin = .data$bottom, ymax = .data$top)
  place <- ggplot2::aes(.data$x, .data$y)
  tiles <- held(picture$tiles)
  ggplot2::ggplot() +
    ggplot2::geom_rect(utils::modifyList(corners, ggplot2::aes(fill = .data$residual)), tiles) +
    ggplot2::geom_point(place, held(picture$dots), size = 2 * dot_size(picture), alpha = 0.4, stroke = 0) +
    ggplot2::geom_text(place, tiles, label = tiles$text, colour = tiles$ink, size = 3) +
    ggplot2::geom_rect(corners, held(picture$outlines), fill = NA, colour = "black", linewidth = 0.9) +
    ggplot2::scale_fill_gradientn(
      "deviance\nresidual", colours = diverging(), limits = c(-1.25, 1.25) * picture$limit
    ) +
    gg_scale(ggplot2::scale_x_continuous, picture$x, guide = ggplot2::guide_axis(angle = if (length(picture$x$labels) > 8) 45 else 0)) +
    gg_scale(ggplot2::scale_y_continuous, picture$y) +
    ggplot2::labs(
      subtitle = wrapped(picture$title, 55), caption = wrapped(picture$caption, 90),
      x = picture$x$title, y = picture$y$title
    )
}

# A result's shapes as data frames, with their colours.
picture_of <- function(result) {
  picture <- result$picture
  if (is.null(picture)) fail("Only nfsic_test(), on columns that vary, has something to plot.")
  frame <- function(columns) as_frame(lapply(columns, as.double), length(columns[[1]]))
  for (part in c("tiles", "outlines", "dots")) picture[[part]] <- frame(picture[[part]])
  shade <- picture$tiles$residual / picture$limit
  picture$tiles$fill <- diverging()[round(51 + 40 * shade)]
  picture$tiles$ink <- ifelse(abs(shade) > 0.75, "white", "#222222")
  picture$tiles$text <- if (length(picture$texts)) as.character(picture$texts) else ""
  picture$x$labels <- as.character(picture$x$labels)
  picture$y$labels <- as.character(picture$y$labels)
  picture
}

dot_size <- function(picture) min(max(15 / sqrt(nrow(picture$dots)), 0.45), 1)

diverging <- function() grDevices::hcl.colors(101, "RdBu", rev = TRUE)

wrapped <- function(text, width = 70) paste(strwrap(text, width), collapse = "\n")

# Coordinates in the class that gives them a calendar, if they have one.
on_axis <- function(places, scale) {
  switch(scale$kind, date = .Date(places), time = .POSIXct(places, scale$zone), places)
}

draw_axis <- function(side, scale, las) {
  if (length(scale$labels)) {
    graphics::axis(side, scale$ticks, scale$labels, las = las, gap.axis = 0.1)
  } else if (graphics::par(c("xlog", "ylog")[side])) {
    at <- graphics::axTicks(side)
    graphics::axis(side, at, format(at, scientific = 4, drop0trailing = TRUE, trim = TRUE), las = las)
  } else {
    graphics::Axis(on_axis(c(scale$limits), scale), side = side, las = las)
  }
}

gg_scale <- function(continuous, scale, ...) {
  if (scale$kind %in% c("date", "time")) return(NULL)
  ticks <- if (length(scale$labels)) list(breaks = c(scale$ticks), labels = scale$labels)
  do.call(continuous, c(ticks, list(transform = if (scale$is_log) "log10" else "identity", ...)))
}

# Returns the margins as they were, and as they are.
widen_margins <- function(least) {
  for (restore in getHook("before.plot.new")) if (isTRUE(attr(restore, "fsic"))) restore()
  old <- graphics::par("mar")
  graphics::par(mar = pmax(old, least))
  list(old = old, new = graphics::par("mar"))
}

# Restoring them at once would move the plot's coordinates from under points() and abline().
restore_at_next_plot <- function(margins) {
  if (isTRUE(all.equal(margins$old, margins$new))) return()
  restore <- function() {
    others <- Filter(function(hook) is.null(attr(hook, "fsic")), getHook("before.plot.new"))
    setHook("before.plot.new", others, "replace")
    if (identical(graphics::par("mar"), margins$new)) graphics::par(mar = margins$old)
  }
  setHook("before.plot.new", structure(restore, fsic = TRUE))
}

`%||%` <- function(value, default) if (is.null(value)) default else value

plot.fsic_screen <- function(x, ...) {
  shown <- ask("matrix", list(
    first = x$x, second = x$y, effects = as.array(x$effect_size),
    pvalues = as.array(x$pvalue_adjusted), missed = as.array(as.double(x$missed_by_correlation))
  ))
  room <- 1.5 + 0.4 * min(28, max(nchar(c(shown$rows, shown$columns))))
  old <- graphics::par(mar = c(room + nzchar(shown$note), room, 3, 1))
  on.exit(graphics::par(old))
  graphics::image(
    0:ncol(shown$effects), 0:nrow(shown$effects), t(shown$effects), zlim = 0:1, axes = FALSE,
    ylim = c(nrow(shown$effects), 0), xlab = "", ylab = "", cex.main = 0.9, font.main = 1,
    col = c("white", grDevices::hcl.colors(99, "Blues", rev = TRUE)),
    main = "Effect size, from white (none found) to dark (1).\nA dot: correlation misses it.", ...
  )
  graphics::points(which(t(shown$missed) == 1, arr.ind = TRUE) - 0.5, pch = 21, bg = "#ee7733")
  graphics::axis(1, seq_along(shown$columns) - 0.5, shown$columns, las = 2, tick = FALSE)
  graphics::axis(2, seq_along(shown$rows) - 0.5, shown$rows, las = 2, tick = FALSE)
  graphics::mtext(shown$note, side = 1, line = room - 0.2, adj = 1, cex = 0.8)
  graphics::box()
  invisible(x)
}

plot.fsic_power <- function(x, ...) {
  graphics::plot(x$n, x$power, type = "b", pch = 16, ylim = 0:1, xlab = "rows", ylab = "power", ...)
  graphics::segments(x$n, x$conf.low, x$n, x$conf.high)
  invisible(x)
}
