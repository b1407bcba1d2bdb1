# Extracted from test-inputs-habits.R:36

# test -------------------------------------------------------------------------
compare <- function(...) seeded(..., test = two_sample_test)
