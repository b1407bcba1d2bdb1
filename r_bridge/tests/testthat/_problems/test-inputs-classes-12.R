# Extracted from test-inputs-classes.R:12

# prequel ----------------------------------------------------------------------
d <- made_up()

# test -------------------------------------------------------------------------
mgus <- survival::mgus2
times <- survival::Surv(mgus$futime, mgus$death)
for (test in all_tests) {
    refused(test(survival::Surv(futime, death) ~ dxyr, mgus), "coxph")
    refused(test(mgus$dxyr, times), "coxph")
    refused(test(dist(mtcars$wt), dist(mtcars$mpg)), "cmdscale")
  }
refused(nfsic_test(dist(mpg) ~ dist(wt), mtcars, subset = 1:100), "cmdscale")
refused(fsic_screen(data.frame(year = mgus$dxyr, times = I(times))), "'times' of data")
