set.seed(1)
chain <- data.frame(a = rnorm(400))
chain$b <- abs(chain$a) + rnorm(400) / 3
chain$c <- cut(chain$b + rnorm(400) / 3, c(-Inf, 0.5, 1, Inf))

test_that("a skeleton search finds a chain, calling the test as pcalg does", {
  separates <- function(x, y) {
    others <- setdiff(1:3, c(x, y))
    sets <- list(others[seq_len(0)], others)
    any(vapply(sets, function(S) fsic_indep_test(x, y, S, chain), 0) >= 0.01)
  }
  expect_equal(c(separates(1L, 2L), separates(3L, 2L), separates(1L, 3L)), c(FALSE, FALSE, TRUE))
})

test_that("the p-value is the same in any order, and for any form of suffStat", {
  numbers <- cbind(data.matrix(chain), d = rnorm(400))
  p <- fsic_indep_test(1, 3, c(2, 4), numbers)
  expect_identical(fsic_indep_test(3L, 1L, c(4L, 2L), list(data = as.data.frame(numbers))), p)
  options <- list(data = numbers, n.resamples = 99, seed = 3)
  expected <- nfsic_test(numbers[, 1], numbers[, 3], given = numbers[, 2], n.resamples = 99, seed = 3)
  expect_equal(fsic_indep_test(1, 3, 2, options), expected$p.value)
})

test_that("gaps, copies and wrong arguments get their due", {
  gaps <- transform(chain, a = replace(a, 1, NA))
  refused(fsic_indep_test(1, 2, NULL, gaps), "1 missing value")
  expect_lt(fsic_indep_test(1, 2, NULL, list(data = gaps, nan.policy = "omit")), 0.001)
  expect_warning(p <- fsic_indep_test(1, 2, 4, transform(chain, d = 2 * a)), "No edge is removed")
  expect_identical(p, 0)
  refused(fsic_indep_test(1, 2, 2, chain), "different columns")
  refused(fsic_indep_test(1, 4, NULL, chain), "from 1 to 3")
  refused(fsic_indep_test(1, 2, NULL, list(C = cor(chain[1:2]), n = 400)), "must be a data frame")
  refused(fsic_indep_test(1, 2, NULL, list(data = chain, alpha = 1)), "no option 'alpha'")
})
