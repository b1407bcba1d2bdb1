test_that("fsic_select finds the columns, by formula or by value", {
  d <- made_up(300)
  d$y <- d$y + d$a^2 + 2 * (d$g == "u")
  d$copy <- d$a + rnorm(300)
  d$a[1:10] <- NA
  d$y[11:12] <- NA
  found <- fsic_select(y ~ ., d, seed = 1)
  expect_equal(found$columns, c("a", "g"))
  expect_equal(names(found$support), setdiff(names(d), "y"))
  expect_equal(found$p.values < 0.01, found$support)
  expect_equal(c(found$n, found$n.dropped), c(298, 2))
  expect_equal(fsic_select(d[names(d) != "y"], d$y, seed = 1)$p.values, found$p.values)
  expect_output(print(found), "2 of 7 columns selected")
  expect_equal(fsic_select(y ~ . | a, d, seed = 1)$columns, "g")
  expect_length(fsic_select(y ~ ., d, max.columns = 1, seed = 1)$columns, 1)
  expect_identical(fsic_select(y ~ z, d, seed = 1)$columns, character())
  refused(fsic_select(y ~ ., d, max.columns = 0), "max.columns must be")
  refused(fsic_select(y ~ ., d, serial = TRUE), "no option 'serial'")
})
