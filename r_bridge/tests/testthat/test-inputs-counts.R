cells <- as.data.frame(HairEyeColor)
counts <- xtabs(Freq ~ Hair + Eye, cells)

test_that("a table stands for the cases that it counts", {
  result <- expect_no_warning(nfsic_test(Hair ~ Eye, counts, seed = 1))
  expect_equal(result$n, 592)
  expect_lt(result$p.value, 1e-6)
  people <- cells[rep(seq_len(nrow(cells)), cells$Freq), ]
  expect_equal(
    seeded(Hair ~ Eye, counts, test = hsic_test)$statistic,
    seeded(Hair ~ Eye, people, test = hsic_test)$statistic,
    tolerance = 1e-5
  )
  for (test in all_tests) same(seeded(counts, test = test), seeded(Eye ~ Hair, counts, test = test))
  same(seeded(ftable(counts)), seeded(counts))
  same(seeded(Hair ~ Eye | Sex, ftable(HairEyeColor)), seeded(Hair ~ Eye, HairEyeColor, strata = Sex))
  expect_equal(seeded(Hair ~ ., HairEyeColor, subset = Sex == "Male")$n, 279)
  expect_equal(seeded(table(mtcars$cyl, mtcars$am))$n, 32)
  expect_equal(seeded(table(airquality$Ozone > 30, airquality$Month, useNA = "ifany"))$n.dropped, 37)
  expect_equal(fsic_screen(HairEyeColor, strata = "Sex")$n, 592)
  expect_equal(fsic_power(counts, n = 300, trials = 5, seed = 1)$power, 1)
  expect_lt(fsic_sample_size(counts, trials = 10, seed = 1), 300)
})

test_that("counts say how often each row occurs, however many that makes", {
  listed <- as.data.frame(counts)
  same(expect_no_warning(nfsic_test(Eye ~ ., listed, counts = Freq, seed = 1)), seeded(counts))
  same(seeded(listed$Hair, listed$Eye, counts = listed$Freq), seeded(counts))
  vast <- seeded(counts * 1e8)
  expect_equal(vast$n, 592e8)
  expect_lt(vast$p.value, 1e-100)
  expect_gt(seeded(as.table(outer(1:3, 1:4) * 1e9))$p.value, 0.5)
  expect_equal(seeded(Hair ~ Eye | Sex, HairEyeColor * 1e7)$n, 592e7)
  refused(nfsic_test(Hair ~ Eye, listed, counts = Freq / 7), "Survey weights")
  refused(nfsic_test(Hair ~ Eye, counts, counts = 1:16), "its own counts")
  refused(nfsic_test(listed$Hair, listed$Eye, counts = listed$n), "is NULL")
})

test_that("counts in a data frame draw a warning", {
  expect_warning(nfsic_test(Hair ~ Eye, as.data.frame(counts)), "xtabs(Freq ~ ., data)", fixed = TRUE)
})

test_that("a seeded test of a table leaves R's generator alone", {
  set.seed(1)
  before <- .Random.seed
  seeded(counts)
  expect_identical(.Random.seed, before)
})

test_that("a table that cannot stand for rows is refused", {
  refused(nfsic_test(proportions(counts)), "whole numbers")
  refused(nfsic_test(Hair ~ Eye, -counts), "whole numbers")
  refused(nfsic_test(replace(counts, 1, NA)), "whole numbers")
  refused(fsic_screen(counts * 1e9), "the limit is 10,000,000")
  refused(nfsic_test(HairEyeColor), "a ~ b | c")
  refused(nfsic_test(counts, 1:4), "pass it alone")
  refused(nfsic_test(table(mtcars$cyl), table(mtcars$gear)), "as.vector")
  refused(nfsic_test(counts, strata = rep(1:2, 296)), "a ~ b | c")
  refused(fsic_screen(counts, target = 1:592), "one of its dimensions")
  refused(nfsic_test(Freq ~ Hair, counts), "Leave Freq out")
  refused(nfsic_test(Hair ~ Eye, counts, serial = TRUE), "no time order")
  refused(nfsic_locations(counts, 1:4, 1, 1), "class 'xtabs'")
})
