# CPU seconds and R's peak memory for cluster_subjects(), on one thread.

# Four types of trajectory at eight visits, of which a tenth are missed.
typed_visits <- function(subjects) {
  set.seed(1)
  type <- sample(4, subjects, replace = TRUE, prob = 4:1)
  data <- data.frame(id = rep(seq_len(subjects), each = 8), time = 0:7)
  data$y <- c(0, 0, 7, 7)[type[data$id]] + c(0, 1, -1, 0)[type[data$id]] * data$time + stats::rnorm(nrow(data))
  list(data = data[stats::runif(nrow(data)) > 0.1, ], truth = data.frame(id = seq_len(subjects), class = type))
}

time_clusters <- function(made, method) {
  invisible(gc(reset = TRUE))
  took <- system.time(found <- cluster_subjects(
    "y", made$data,
    subject = "id", time = "time", method = method, control = threads(1, seed = 1)
  ))
  data.frame(
    subjects = nrow(made$truth), method = method, seconds = round(sum(took[1:2]), 2), peak_mb = sum(gc()[, 6]),
    k = glance(found)$ng, adjusted_rand = round(cross_classes(found, made$truth)$adjusted_rand, 3)
  )
}

studies$clusters <- function() {
  methods <- c("kmeans", "kmedoids", "ward", "dbscan", "grid")
  lapply(methods, time_clusters, made = typed_visits(200))
  tabulate_rows(c(500, 5000, 1e5), function(subjects) {
    do.call(rbind, lapply(methods, time_clusters, made = typed_visits(subjects)))
  })
}
