test_that("a result has an interval and regions that are true of the rows", {
  result <- nfsic_test(Sepal.Length ~ Species, iris[order(sin(1:150)), ], seed = 1)
  tidied <- broom::tidy(result)
  expect_true(tidied$conf.low < tidied$estimate && tidied$estimate < tidied$conf.high)
  for (region in result$regions) {
    ends <- region$y$Sepal.Length
    inside <- iris$Species %in% region$x$Species & iris$Sepal.Length >= ends[1] & iris$Sepal.Length <= ends[2]
    expect_equal(sum(inside), region$observed)
  }
  wide <- nfsic_test(mpg ~ wt, mtcars, conf.level = 0.99, seed = 1)$conf.int
  expect_gt(diff(wide), diff(nfsic_test(mpg ~ wt, mtcars, seed = 1)$conf.int))
})

test_that("regions keep the classes of dates and logicals", {
  day <- as.Date("2020-01-01") + order(sin(1:200))
  late <- day > as.Date("2020-06-01")
  region <- nfsic_test(day, late, seed = 1)$regions[[1]]
  expect_equal(sum(day >= region$x$day[1] & day <= region$x$day[2] & late %in% region$y$late), region$observed)
  expect_type(region$y$late, "logical")
})

test_that("plots are in the data's units, and take the usual arguments", {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  result <- nfsic_test(mpg ~ wt, mtcars, seed = 1)
  plot(result, xlab = "Weight", ylab = expression(mpg^1), main = "Cars", col = "red", pch = 1, cex.lab = 2)
  expect_equal(graphics::par("usr"), c(range(mtcars$wt), range(mtcars$mpg)), tolerance = 0.1)
  plot(result, xlim = c(0, 10))
  expect_equal(graphics::par("usr")[1:2], c(0, 10))

  margins <- graphics::par("mar")
  plot(nfsic_test(mtcars$mpg, paste("a very long name for", mtcars$cyl), seed = 1))
  plot(1:3)
  expect_equal(graphics::par("mar"), margins)

  dots <- ggplot2::layer_data(ggplot2::autoplot(result), 2)
  expect_equal(sort(dots$x), sort(mtcars$wt))
})

test_that("a screen writes its report", {
  file <- tempfile(fileext = ".html")
  found <- fsic_screen(mtcars[c("mpg", "wt")], report = file, seed = 1)
  expect_true(any(grepl(found$where[1], readLines(file), fixed = TRUE)))
})

test_that("samples are compared by their columns' names", {
  set.seed(1)
  a <- data.frame(age = rnorm(300), plan = sample(c("p", "q"), 300, TRUE), pay = rnorm(300))
  b <- data.frame(pay = rnorm(300), age = rnorm(300) + 1, plan = factor(sample(c("p", "q"), 300, TRUE)))
  result <- two_sample_test(a, b, names = c("old", "new"))
  expect_equal(unlist(result$x.columns), "age")
  expect_output(print(result), "higher for sample new")
  expect_gt(two_sample_test(a, b, given = "age", seed = 1)$p.value, 0.01)
  expect_equal(
    two_sample_test(a$pay, b$pay, strata = list(a$plan, b$plan), seed = 1)$p.value,
    two_sample_test(a[2:3], b[-2], strata = "plan", seed = 1)$p.value
  )
  expect_lt(two_sample_test(a$age, a$pay, b$age)$p.value, 1e-4)
  expect_error(two_sample_test(a, b[-1]), "a has the column 'pay', and b does not")
})
