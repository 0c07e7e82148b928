# Clusters without their data, against the same clusters with them.

chicks <- transform(as.data.frame(ChickWeight), Chick = factor(paste0("secret", Chick)), w = as.integer(Diet))
chicks <- rbind(chicks, chicks[1, ], transform(chicks[1, ], Chick = "secret0", weight = NA))
cluster_chicks <- function(k, ...) {
  suppressWarnings(cluster_subjects("weight", chicks, k, subject = "Chick", time = "Time", control = seeded(), ...))
}

test_that("stripped k-means clusters describe themselves and assign subjects as before", {
  found <- relabel_classes(cluster_chicks(2:4, weights = "w"), 2:1, names = c("a", "b"))
  stripped <- strip_data(found)
  new <- chicks[chicks$Chick != "secret0", ]
  for (change in list(identity, function(x) relabel_classes(pick_clusters(x, 3), c(3, 1, 2)))) {
    both <- suppressWarnings(lapply(list(stripped, found), change))
    expect_equal(predict(both[[1]], new), predict(both[[2]], new))
    expect_equal(tidy(both[[1]])[1:4], tidy(both[[2]])[1:4])
    expect_equal(glance(both[[1]]), glance(both[[2]]))
    expect_equal(summary(both[[1]])[c("lines", "k")], summary(both[[2]])[c("lines", "k")])
  }
  expect_identical(strip_data(stripped), stripped)
  expect_false(any(grepl("secret", deparse(stripped))))
  expect_lt(max(rapply(unclass(stripped), length)), 49)
})

test_that("centres that are subjects cannot be stripped", {
  expect_error(strip_data(cluster_chicks(2, method = "kmedoids")), "defined by some of their subjects")
  lone <- suppressWarnings(cluster_subjects("x", data.frame(x = c(1:5, 11:15, 21)), 2:3, control = seeded()))
  expect_error(strip_data(suppressWarnings(pick_clusters(lone, 3))), "one subject")
  expect_error(pick_clusters(strip_data(suppressWarnings(pick_clusters(lone, 2))), 3), "removed")
})
