# Python works out places, ticks and colours; R's own graphics draw them.

plot.fsic_test <- function(x, main = NULL, ...) {
  if (is.null(x$picture)) fail("Only nfsic_test(), on columns that vary, has something to plot.")
  found <- x$p.value <= 0.05
  map <- ask("picture", c(x$picture, effect.size = x$estimate[[1]], faint = !found))
  if (is.null(main)) {
    says <- if (found) x$where else "no dependence was found, so the colours may be noise"
    main <- paste(strwrap(paste0("p = ", signif(x$p.value, 2), ": ", says), 70), collapse = "\n")
  }
  graphics::plot(
    NA, xlim = 0:1, ylim = 0:1, xaxs = "i", yaxs = "i", axes = FALSE, main = main, cex.main = 0.9,
    xlab = map$axes[[1]]$title, ylab = map$axes[[2]]$title, font.main = 1, cex.sub = 0.8,
    sub = "Red: more rows than independence predicts. Blue: fewer. Gold: test locations.", ...
  )
  upright <- map$colours[rev(seq_len(nrow(map$colours))), , , drop = FALSE]
  graphics::rasterImage(grDevices::as.raster(upright), 0, 0, 1, 1, interpolate = FALSE)
  graphics::points(map$rows, pch = 16, cex = 0.5, col = "#22222266")
  graphics::points(map$locations, pch = 21, cex = 1.5, bg = "gold", xpd = TRUE)
  for (side in 1:2) graphics::axis(side, map$axes[[side]]$at, map$axes[[side]]$labels)
  graphics::box()
  invisible(x)
}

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
