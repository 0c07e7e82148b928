library(testthat)
library(trajmix)

test_check("trajmix")
