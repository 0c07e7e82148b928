# Parallel workers read the helpers before R has attached its default packages.
library(stats)
library(utils)
