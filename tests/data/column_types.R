# One table for each kind of R column. test_r.py builds the same ones in Python.
k <- (seq_len(90) * 37) %% 91
gaps <- function(values) replace(values, c(2, 9), NA)
words <- c("b", "é", "a", "日本")[k %% 4 + 1]
y <- sin(seq_len(90) * 12.9898) + 0.004 * k
tables <- list(
  numeric = gaps(k / 7),
  integer = gaps(as.integer(k)),
  logical = gaps(k > 40),
  character = gaps(words),
  misencoded = gaps(c("b", "\xe9", "a", "\xff")[k %% 4 + 1]),
  factor = gaps(factor(words, c("unused", "a", "b", "é", "日本"))),
  ordered = gaps(ordered(words, c("日本", "b", "a", "é"))),
  Date = gaps(as.Date("2020-01-01") + k),
  date_text = gaps(format(as.Date("2020-01-01") + k)),
  POSIXct = gaps(as.POSIXct("2020-01-01", "Asia/Tokyo") + k * 3600.5),
  difftime = gaps(as.difftime(k, units = "mins")),
  integer64 = gaps(bit64::as.integer64("1000000000000000000") + bit64::as.integer64(k)),
  matrix_column = data.frame(m = I(cbind(k, k %% 7))),
  tibble = tibble::tibble(a = k, b = words),
  data.table = data.table::data.table(a = k, b = words),
  repeated_names = stats::setNames(data.frame(k, k %% 7), c("größe", "größe"))
)
run_all <- function() {
  t(vapply(tables, function(x) {
    result <- suppressWarnings(nfsic_test(x, y, seed = 7, n.resamples = 255))
    c(result$p.value, result$statistic, result$n)
  }, numeric(3)))
}
