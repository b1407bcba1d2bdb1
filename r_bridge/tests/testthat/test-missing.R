test_that("being missing can be a value of its own", {
  d <- made_up()
  d$a[d$y > 0.3] <- NA
  kept <- seeded(y ~ a, d, nan.policy = "keep")
  expect_equal(c(kept$n, kept$n.dropped), c(120, 0))
  expect_lt(kept$p.value, 1e-4)
  expect_equal(kept$x.columns, "a")
  expect_match(kept$where, "a missing")
  expect_identical(kept$regions[[1]]$x, list(a = NA_character_))
  same(kept, seeded(d$a, d$y, nan.policy = "keep"))
  expect_equal(fsic_screen(d[c("a", "y")], nan.policy = "keep")$n, 120)
  refused(nfsic_test(d$a, d$y, nan.policy = "fill"), "nan.policy must be one of")
})
