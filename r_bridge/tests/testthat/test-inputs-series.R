sales <- diff(BJsales)
lead <- stats::lag(diff(BJsales.lead), -3)
both <- as.data.frame(ts.intersect(lead, sales))
both[] <- lapply(both, as.vector)

test_that("series are paired by time", {
  expected <- seeded(both$lead, both$sales, serial = TRUE)
  expect_equal(expected$n, 146)
  expect_lt(expected$p.value, 0.01)
  same(seeded(lead, sales, serial = TRUE), expected)
  same(seeded(sales ~ lead, serial = TRUE), expected)
  same(seeded(zoo::as.zoo(lead), zoo::as.zoo(sales), serial = TRUE), expected)
  unshifted <- cbind(sales, lead = diff(BJsales.lead))
  for (data in list(unshifted, zoo::as.zoo(unshifted))) {
    same(seeded(sales ~ stats::lag(lead, -3), data, serial = TRUE), expected)
  }
  for (test in all_tests) same(seeded(lead, sales, test = test), seeded(both$lead, both$sales, test = test))
  expect_equal(seeded(list(lead = lead, last = stats::lag(sales, -1)), sales)$n, 146)
  expect_equal(seeded(sales ~ lead, subset = time(sales) > 50)$n, 100)
  expect_equal(fsic_screen(cbind(lead, twice = 2 * lead), sales, serial = TRUE)$n, c(146, 146))
  expect_equal(fsic_screen(data.frame(lead, sales), serial = TRUE)$n, 146)
  power <- function(x, y) suppressWarnings(fsic_power(x, y, n = 20, trials = 10, seed = 1))
  expect_equal(power(lead, sales), power(both$lead, both$sales))
})

test_that("months and dates match whatever the start", {
  late <- window(fdeaths, start = c(1975, 2))
  same(seeded(mdeaths, late), seeded(mdeaths[-(1:13)], c(late)))
  same(seeded(zoo::as.zoo(mdeaths), zoo::as.zoo(late)), seeded(mdeaths, late))
  expect_equal(seeded(mdeaths, late, strata = cycle(mdeaths))$n, 59)
  daily <- zoo::zoo(both$sales, as.Date("2020-01-01") + 1:146)
  same(seeded(daily[-(1:6)], daily[-50]^2), seeded(both$sales[-c(1:6, 50)], both$sales[-c(1:6, 50)]^2))
})

test_that("one series beside plain values is paired by position", {
  same(seeded(sales, c(lead)), seeded(c(sales), c(lead)))
  values <- c(lead)
  refused(nfsic_test(stats::lag(sales, -3), values), "moves a series' times")
  refused(nfsic_test(values ~ stats::lag(sales, -3)), "moves a series' times")
})

test_that("series that cannot be aligned are refused", {
  refused(nfsic_test(mdeaths, ts(1:72, 1974, frequency = 4)), "frequencies (12, 4)")
  refused(nfsic_test(zoo::as.zoo(mdeaths), zoo::as.zoo(UKgas)), "different ways")
  refused(nfsic_test(zoo::zooreg(1:9, frequency = 2), zoo::zooreg(1:9)), "frequencies (2, 1)")
  refused(nfsic_test(ts(1:9), ts(1:9, start = 20)), "no time in common")
  refused(nfsic_test(lead, sales, strata = rep(1:2, length.out = 149)), "other variables have none")
  refused(nfsic_test(sales ~ stats::lag(lead, -1), both), "ts()")
  repeated <- suppressWarnings(zoo::zoo(1:9, c(1, 1:8)))
  refused(nfsic_test(repeated, zoo::zoo(1:9, as.double(1:9))), "repeat some")
})
