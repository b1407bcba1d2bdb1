test_that("a one-sided formula is read as by cor.test", {
  found <- seeded(~ mpg + wt, mtcars)
  same(found, seeded(mtcars$mpg, mtcars$wt))
  expect_equal(found$data.name, cor.test(~ mpg + wt, mtcars)$data.name)
  same(seeded(~ ., mtcars[c("mpg", "wt")]), found)
  same(seeded(~ log(mpg) + wt | am, mtcars, cyl > 4), seeded(wt ~ log(mpg) | am, mtcars, cyl > 4))
  same(seeded(~ mpg + wt + strata(am), mtcars), seeded(wt ~ mpg, mtcars, strata = am))
  expect_equal(seeded(~ mpg + wt | am, mtcars)$data.name, "mpg and wt given am")
  for (formula in c(~mpg, ~ mpg + wt + hp)) refused(nfsic_test(formula, mtcars), "two variables")
})

test_that("data may be piped in", {
  for (test in all_tests) {
    same(mtcars |> seeded(mpg ~ wt, test = test), seeded(mpg ~ wt, mtcars, test = test))
  }
  least <- 4
  expected <- seeded(mpg ~ wt, mtcars, subset = cyl > least, strata = am)
  same(mtcars |> seeded(mpg ~ wt, subset = cyl > least, strata = am), expected)
  same(mtcars |> seeded(strata = am, subset = cyl > least, formula = mpg ~ wt), expected)
  same(seeded(data = mtcars, formula = mpg ~ wt, subset = cyl > least, strata = am), expected)
  same(HairEyeColor |> seeded(~ Hair + Eye), seeded(Eye ~ Hair, HairEyeColor))
  expect_equal(seeded(mtcars$wt, mtcars$mpg)$data.name, "mtcars$wt and mtcars$mpg")
  refused(mtcars$typo |> nfsic_test(mpg ~ wt), "mtcars$typo is NULL")
})

test_that("every method of p.adjust is taken", {
  d <- cbind(transform(made_up()[1:4], y = y + a, z = z + b / 15), one = 1)
  for (method in c(p.adjust.methods, "bonf")) {
    found <- fsic_screen(d, adjust = method, seed = 1, n.resamples = 99)
    expect_equal(found$pvalue_adjusted, p.adjust(found$pvalue, method))
  }
  refused(fsic_screen(d, adjust = "ho"), "must be one of")
})

test_that("samples may be named by a formula, as in t.test", {
  compare <- function(...) seeded(..., test = two_sample_test)
  cars <- split(mtcars[c("mpg", "hp", "vs")], mtcars$am)
  expected <- compare(cars[[1]], cars[[2]], given = "vs", names = c("0", "1"))
  found <- compare(mpg + hp ~ am | vs, mtcars)
  same(found, expected)
  expect_equal(found$where, expected$where)
  same(mtcars |> compare(mpg + hp ~ am | vs), expected)
  gappy <- transform(mtcars, am = replace(am, 1:2, NA))
  expect_equal(compare(mpg ~ am, gappy)[c("n", "n.dropped")], list(n = 30, n.dropped = 2))
  refused(two_sample_test(am ~ mpg, mtcars), "grouping on the right")
  refused(two_sample_test(mpg ~ am + vs, mtcars), "one grouping")
})
