# Seconds for each call, through whichever route has defined fsic's functions.
timed <- function(call, budget = 1) {
  times <- numeric()
  while (length(times) < 2 || (sum(times) < budget && length(times) < 40)) {
    start <- Sys.time()
    eval(call)
    times <- c(times, as.double(Sys.time() - start, units = "secs"))
  }
  mean(times[-1])
}

# The same numbers as r_routes.py makes.
frames <- function(n, d) {
  wave <- function(j) (sin(seq_len(n) * j * 12.9898) * 43758.5453) %% 1
  x <- as.data.frame(sapply(seq_len(d), wave))
  y <- as.data.frame(sapply(d + seq_len(d), wave))
  y[[1]] <- y[[1]] + x[[1]] * if (n > 100) 0.2 else 2
  list(x = x, y = y)
}
small <- frames(100, 1)
middle <- frames(1000, 3)
large <- frames(4000, 10)
huge <- frames(1e6, 10)
wide <- frames(1000, 20)$x
mixed <- data.frame(city = letters[ceiling(8 * middle$x$V2)], day = .Date(999 * middle$x$V1))
grDevices::pdf(NULL)

dcov <- function(x, y) energy::dcov.test(stats::model.matrix(~ . - 1, x), as.matrix(y), R = 199)
all_pairs <- function(x) utils::combn(names(x), 2, function(p) dcov(x[p[1]], x[p[2]])$p.value)
trials <- function() replicate(10, dcov(as.data.frame(rnorm(200)), rnorm(200)))

# Each call, and then its peer, if it has one.
calls <- list(
  "`nfsic_test`, 100 × 1" = alist(nfsic_test(small$x, small$y, seed = 0), do.call(dcov, small)),
  "`nfsic_test`, 4,000 × 10" = alist(nfsic_test(large$x, large$y, seed = 0), do.call(dcov, large)),
  "`nfsic_test`, 1,000,000 × 10" = alist(nfsic_test(huge$x, huge$y, seed = 0)),
  "`nfsic_test`, 1,000 rows of text and dates" = alist(nfsic_test(mixed, middle$y), dcov(mixed, middle$y)),
  "`hsic_test`, 1,000 × 3" = alist(hsic_test(middle$x, middle$y, n.resamples = 199), do.call(dcov, middle)),
  "`nystrom_hsic_test`, 1,000 × 3" = alist(nystrom_hsic_test(middle$x, middle$y), do.call(dcov, middle)),
  "`rff_hsic_test`, 1,000 × 3" = alist(rff_hsic_test(middle$x, middle$y), do.call(dcov, middle)),
  "`rdc_test`, 1,000 × 3" = alist(rdc_test(middle$x, middle$y), do.call(dcov, middle)),
  "`fsic_screen`, 1,000 × 20" = alist(fsic_screen(wide), all_pairs(wide)),
  "`nfsic_test` with `given`, 1,000 × 3" = alist(
    nfsic_test(middle$x[1], middle$y[1], given = middle$x[-1]),
    energy::pdcov.test(middle$x[[1]], middle$y[[1]], as.matrix(middle$x[-1]), R = 199)
  ),
  "`two_sample_test`, 2,000 × 3" = alist(
    two_sample_test(middle$x, middle$y),
    energy::eqdist.etest(as.matrix(rbind(middle$x, middle$y)), c(1000, 1000), R = 199)
  ),
  "`fsic_select`, 1,000 × 20" = alist(fsic_select(wide, middle$y[[1]])),
  "`fsic_indep_test`, 1,000 rows given 2" = alist(fsic_indep_test(1, 2, 3:4, wide)),
  "`fsic_power`, 10 trials of 200 rows" = alist(fsic_power("rotation", n = 200, trials = 10), trials()),
  "`fsic_sample_size`, 50 trials" = alist(fsic_sample_size("sinusoid", trials = 50)),
  "a test and its `plot`, 1,000 × 3" = alist(plot(nfsic_test(middle$x, middle$y)))
)

report <- function(which) {
  for (name in names(calls)) {
    cat(name, "|", if (length(calls[[name]]) < which) "nan" else timed(calls[[name]][[which]]), "\n")
  }
}
