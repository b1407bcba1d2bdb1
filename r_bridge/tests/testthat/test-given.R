set.seed(1)
people <- data.frame(age = runif(300, 20, 80), site = sample(c("a", "b", "c"), 300, TRUE))
people$grey <- people$age / 10 + rnorm(300)
people$dose <- people$age / 10 + rnorm(300)
people$response <- people$dose + rnorm(300)

test_that("the bar and given = adjust for covariates", {
  expect_lt(seeded(grey ~ dose, people)$p.value, 0.001)
  result <- seeded(grey ~ dose | age + site, people)
  expect_gt(result$p.value, 0.01)
  expect_true("held fixed: age, site" %in% result$remarks)
  same(result, seeded(people$dose, people$grey, given = people[c("age", "site")]))
  same(result, seeded(grey ~ dose | age, people, given = site))
  expect_lt(seeded(response ~ dose | age + site, people)$p.value, 0.01)
  refused(nfsic_test(people$dose, people$grey, given = people$typo), "is NULL")
  refused(nfsic_test(grey ~ dose | age, people[1:20, ]), "at least 23 rows")
})

test_that("screens and power take covariates", {
  found <- fsic_screen(people, "dose", given = c("age", "site"), seed = 1)
  expect_equal(found$x[found$pvalue_adjusted < 0.01], "response")
  rate <- fsic_power(people$dose, people$grey, n = 150, given = people$age, trials = 10, seed = 1)
  expect_lt(rate$power, 0.5)
})
