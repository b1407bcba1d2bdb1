d <- made_up()

test_that("censored times and distances are refused", {
  mgus <- survival::mgus2
  times <- survival::Surv(mgus$futime, mgus$death)
  for (test in all_tests) {
    refused(test(survival::Surv(futime, death) ~ dxyr, mgus), "coxph")
    refused(test(mgus$dxyr, times), "coxph")
    refused(test(dist(mtcars$wt), dist(mtcars$mpg)), "cmdscale")
  }
  refused(nfsic_test(dist(mpg) ~ dist(wt), mtcars, subset = 1:100), "cmdscale")
  expect_match(fsic_screen(data.frame(year = mgus$dxyr, times = I(times)))$note, "'times' of data.*coxph")
  refused(fsic_screen(mgus, target = times), "coxph")
})

test_that("an unknown class is refused at every entry point", {
  angle <- structure(d$a, class = "angle")
  for (odd in list(angle, I(angle), structure(cbind(d$a, d$b), class = c("angle", "matrix")))) {
    frame <- d
    frame$odd <- odd
    refused(nfsic_test(odd, d$y), "class 'angle'")
    refused(nfsic_test(frame, d$y), "Column 'odd' of x has the class 'angle'")
    refused(nfsic_test(d$a, d$y, strata = odd), "as.numeric()")
    refused(nfsic_test(y ~ odd, frame, subset = b > 0.1), "class 'angle'")
    noted <- fsic_screen(frame[c("y", "a", "odd")], "y", seed = 1)
    expect_equal(is.na(noted$pvalue), c(FALSE, TRUE))
    expect_match(noted$note[2], "^Column 'odd' of data has the class 'angle'")
    refused(fsic_screen(frame, "odd"), "class 'angle'")
    refused(fsic_power(odd, d$y, n = 20), "class 'angle'")
    refused(fsic_sample_size(d$y, odd), "class 'angle'")
    refused(nfsic_locations(odd, d$y, 1, 1), "class 'angle'")
  }
  refused(nfsic_test(structure(list(a = d$a), class = "record"), d$y), "class 'record'")
  refused(nfsic_test(y ~ a, structure(as.matrix(d[1:3]), class = "draws")), "class 'draws'")
  refused(nfsic_locations(1, 1, structure(1, class = "angle"), 1), "class 'angle'")
  refused(nfsic_test(x = d, y = y ~ a), "formula first")
})

test_that("harmless classes give the result of their values", {
  days <- rank(d$a)
  expected <- seeded(days, d$y)
  for (x in list(
    I(days), noquote(days), scale(days), array(days), ts(days), zoo::zoo(days),
    hms::hms(days), data.table::as.IDate(days), data.table::as.ITime(days), zoo::yearmon(days),
    as.POSIXlt(.POSIXct(days, "UTC")), haven::labelled(days, c(first = 1))
  )) {
    same(seeded(x, d$y), expected)
    same(seeded(d$y ~ x, subset = d$b > 0), expected)
  }
  same(seeded(y ~ poly(a, 2), d), seeded(poly(d$a, 2)[, 1:2], d$y))
  same(seeded(y ~ splines::ns(a, 2), d), seeded(splines::ns(d$a, 2)[, 1:2], d$y))
  same(seeded(noquote(d$g), d$y), seeded(d$g, d$y))
  same(seeded(y ~ table(k)[k], d), seeded(tabulate(d$k)[d$k], d$y))
})

test_that("a width given as a difftime keeps its units", {
  at <- nfsic_locations(as.Date("2020-01-01"), 0, as.difftime(2, units = "days"), 1)
  expect_equal(attr(at, "width"), c(2 * 86400, 1))
})

test_that("a sparse matrix does not hide the columns beside it", {
  sparse <- Matrix::Matrix(cbind(d$k == 1, d$k == 2) * 1, sparse = TRUE)
  refused(nfsic_test(y ~ sparse + a, d), "cbind()")
})

test_that("codes that SPSS declares missing are missing", {
  # The same people skip both questions, which is all that links the answers.
  first <- replace(d$k, 1:30, 99)
  second <- replace(rank(d$y) %% 5, 1:30, 99)
  expected <- seeded(first[-(1:30)], second[-(1:30)])
  expect_gt(expected$p.value, 0.05)
  for (declared in list(list(na_values = 99), list(na_range = c(90, Inf)))) {
    spss <- function(codes) do.call(haven::labelled_spss, c(list(codes, c(skipped = 99)), declared))
    survey <- tibble::tibble(p = spss(first), q = spss(second))
    result <- seeded(survey$p, survey$q)
    same(result, expected)
    expect_equal(result$n.dropped, 30)
    same(seeded(q ~ p, survey), expected)
    same(seeded(sqrt(q) ~ log(p), survey), expected)
    loose <- survey$p
    same(seeded(sqrt(survey$q) ~ log(loose)), expected)
    expect_equal(seeded(y ~ a, d, subset = loose > 0)$n, 90)
    expect_equal(seeded(d$y ~ haven::as_factor(p), survey)$n, 90)
    expect_equal(seeded(d$a, d$y, strata = survey$p)$n, 90)
    expect_equal(fsic_screen(survey)$n, 90)
    expect_error(nfsic_test(q ~ p, survey, na.action = na.fail), "missing values")
  }
  text <- haven::labelled_spss(replace(d$g, 1:30, "?"), na_values = "?")
  expect_equal(seeded(text, d$y)$n, 90)
})
