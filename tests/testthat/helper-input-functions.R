# The functions that test-input.R crosses with each kind of input, and their clean data.

# A column's name is its role; `y.2` has that of `y`. `person`, `visit` and `clock` are never changed.
#   id, w: the subject and their weight          y, count, u, state: a continuous, count, binary or sequence outcome
#   time, wave: of a trajectory, of a step       dose: a covariate of the visit
#   exit, status: the event                      x, group: a number and a label that hold for the subject
study_visits <- withr::with_seed(3, local({
  n <- 60
  person <- rep(seq_len(n), each = 4)
  visit <- rep(1:4, n)
  x <- rnorm(n)
  high <- runif(n) < plogis(x / 2 - 0.5)
  now <- xor(high[person], visit > sample(c(1:3, rep(4, 9)), n, TRUE)[person])
  dose <- runif(4 * n)
  process <- 20 + rnorm(n)[person] + high[person] * (2 + visit) + dose
  answers <- replicate(4, rbinom(4 * n, 1, 0.2 + 0.6 * now))
  last <- c(rep(4, 10), sample(c(2:4, 4, 4), n - 10, TRUE))
  data <- data.frame(
    person, visit, clock = visit - 1, id = person, time = visit - 1, wave = visit - 1, dose, x = x[person],
    group = sample(c("a", "b", "c"), n, TRUE)[person], y = process + rnorm(4 * n), y.2 = process + rnorm(4 * n),
    count = rpois(4 * n, exp((process - 17) / 3.5)), u = answers, exit = (last - 1 + rexp(n, 0.5 + high))[person],
    state = c("home", "ward", "clinic")[1 + now + answers[, 1] * now], status = rbinom(n, 1, 0.7)[person],
    state.2 = c("home", "ward")[1 + high[person]], w = 1 + person %% 3
  )
  `rownames<-`(data[visit <= last[person], ], NULL)
}))
study_entry <- `rownames<-`(study_visits[study_visits$visit == 1, !names(study_visits) %in% c("time", "wave")], NULL)

# An entry has a `call` on `data`, and declares the `roles` of the columns that it reads and what it `does`:
#   learns, predicts   it estimates from `data`, or applies to them the `fit` that another entry made
#   classes, models    it finds classes; it does so by maximising a likelihood
#   keeps              it describes every subject, with their missing values
#   visits             a subject has several rows
#   terms, formula     its covariates are the terms of a design; its outcome is an expression
#   normal, mixed      `y` is normal within classes; it takes the arguments of a Gaussian mixed model
#   linked             `y` goes through an estimated link
#   rows, subjects     its result has lines for each row of `data`, or for each subject
#   outcome            its estimates are in the unit of `y`
reader <- function(call, roles, does, fit = NULL) {
  has <- strsplit(paste(roles, does), " ")[[1]]
  list(call = substitute(call), has = has, fit = fit, data = if ("visits" %in% has) study_visits else study_entry)
}

# What the calls take for granted, unless a kind of input replaces it.
call_settings <- list(k = 2, step = 1, quick = seeded(starts = 2, threads = 1))

fitting_functions <- list(
  lcmm = reader(
    fit_lcmm(y ~ time + dose + group, data, "id", "time", k, mixture = ~time, classmb = ~x, weights = "w",
             control = quick),
    "id time y dose group x w", "learns classes models visits terms formula normal mixed"
  ),
  link = reader(
    fit_lcmm(y ~ time + dose, data, "id", "time", k, mixture = ~time, link = "3-quant-splines", control = quick),
    "id time y dose", "learns classes models visits terms formula linked"
  ),
  quadrature = reader(
    fit_lcmm(count ~ time + dose, data, "id", "time", k, mixture = ~time, family = poisson(), control = quick),
    "id time count dose", "learns classes models visits terms formula"
  ),
  markers = reader(
    fit_lcmm(markers(y, y.2) ~ time + dose, data, "id", "time", k, mixture = ~time, control = quick),
    "id time y dose", "learns classes models visits terms formula linked"
  ),
  gbtm = reader(
    fit_gbtm(y ~ dose, data, "id", "time", k, order = 1, classmb = ~x, dropout = dropout_model(), weights = "w",
             control = quick),
    "id time y dose x w", "learns classes models visits terms formula normal"
  ),
  multi = reader(
    fit_multi(list(lcmm_outcome(y ~ time + dose), gbtm_outcome(u.1 ~ dose, order = 1, family = binomial())),
              data, "id", "time", k, classmb = ~ x + group, weights = "w", control = quick),
    "id time y u dose group x w", "learns classes models visits terms formula normal"
  ),
  dual = reader(
    fit_dual(list(gbtm_outcome(y ~ dose, order = 1), gbtm_outcome(count ~ dose, order = 1, family = poisson())),
             data, "id", "time", k, classmb = ~x, weights = "w", control = quick),
    "id time y count dose x w", "learns classes models visits terms formula normal"
  ),
  joint = reader(
    fit_joint(y ~ time + dose, data, "id", "time", k, survival = Surv(exit, status) ~ x + group, clock = "clock",
              weights = "w", control = quick),
    "id time y dose group x w exit status", "learns classes models visits terms formula normal mixed"
  ),
  lca = reader(
    fit_lca(c("u.1", "u.2", "u.3", "u.4"), data, k, classmb = ~x, subject = "id", weights = "w", control = quick),
    "id u x w", "learns classes models terms"
  ),
  lta = reader(
    fit_lta(c("u.1", "u.2", "u.3", "u.4"), data, "id", "wave", k, classmb = ~ x + group, stationary = TRUE,
            weights = "w", control = quick),
    "id wave u group x w", "learns classes models visits terms"
  ),
  paths = reader(
    cluster_subjects(~y, data, k, subject = "id", time = "time", weights = "w", control = quick),
    "id time y w", "learns classes visits formula"
  ),
  profiles = reader(
    cluster_subjects(~ x + group + u.1, data, k, subject = "id", weights = "w", missing = "omit", control = quick),
    "id u group x w", "learns classes"
  ),
  sequences = reader(
    cluster_sequences(state_sequences(data, "id", "state", "wave", unit = step, weights = "w"), k, control = quick),
    "id wave state w", "learns classes visits"
  ),
  `wide paths` = reader(
    cluster_subjects(list(score = c("y", "y.2")), data, k, subject = "id", time = 0:1, weights = "w", control = quick),
    "id y w", "learns classes"
  ),
  `wide sequences` = reader(
    cluster_sequences(state_sequences(data, "id", c("state", "state.2"), weights = "w"), k, control = quick),
    "id state w", "learns classes"
  ),
  distances = reader(
    sequence_distances(state_sequences(data, "id", "state", "wave", unit = step), control = quick),
    "id wave state", "learns keeps visits"
  ),
  from_wide = reader(
    fit_gbtm(score ~ 1, from_wide(data, list(score = c("y", "y.2")), 0:1, subject = "id"), "id", "time", k, order = 0,
             classmb = ~x, weights = "w", control = quick),
    "id y x w", "learns classes models terms"
  )
)

relating_functions <- list(
  class_predictors = reader(class_predictors(fit, ~ x + group, data), "id x group", "learns visits terms", "markers"),
  distal_outcome = reader(distal_outcome(fit, y ~ group, data), "id y group", "learns terms formula outcome", "lca"),
  `binary distal_outcome` = reader(
    distal_outcome(fit, u.1 ~ x, data, method = "bch"), "id u x", "learns terms", "link"
  ),
  `distal event` = reader(
    distal_outcome(fit, Surv(exit, status) ~ x, data, hazard = "weibull"), "id exit status x", "learns terms", "lca"
  ),
  class_characteristics = reader(
    class_characteristics(fit, ~ x + group, data), "id x group", "learns keeps visits", "link"
  )
)

predicting_functions <- list(
  mean = reader(predict(fit, data), "time dose group", "predicts visits terms rows outcome", "lcmm"),
  population = reader(
    predict(fit, data, "population"), "time dose x", "predicts visits terms rows outcome", "gbtm"
  ),
  subject = reader(
    predict(fit, data, "subject"), "id time y dose group x", "predicts visits terms formula rows outcome", "lcmm"
  ),
  history = reader(
    predict(fit, data, "subject", history = data), "id time count dose", "predicts visits terms rows", "quadrature"
  ),
  latent = reader(predict(fit, data, "latent"), "time dose", "predicts visits terms linked rows", "link"),
  prior = reader(predict(fit, data, "prior"), "x", "predicts terms rows", "lca"),
  posterior = reader(
    predict(fit, data, "posterior"), "id time y dose", "predicts visits terms formula linked subjects", "markers"
  ),
  survival = reader(predict(fit, data, "survival", times = 2), "x group", "predicts terms rows", "joint"),
  augment = reader(
    augment(fit, newdata = data), "id time y dose", "predicts visits terms formula linked rows outcome", "link"
  ),
  `class_probs with dropout` = reader(
    class_probs(fit, data), "id time y dose x", "predicts visits terms formula subjects", "gbtm"
  ),
  `class_probs of two outcomes` = reader(
    class_probs(fit, data), "id time y u dose group x", "predicts visits terms formula subjects", "multi"
  ),
  `class_probs of two variables` = reader(
    class_probs(fit, data), "id time y count dose x", "predicts visits terms formula subjects", "dual"
  ),
  `class_probs given the event` = reader(
    class_probs(fit, data, given = "everything"), "id time y dose group x exit status",
    "predicts visits terms formula subjects", "joint"
  ),
  `class_probs of items` = reader(class_probs(fit, data), "id u x", "predicts terms subjects", "lca"),
  `class_probs by wave` = reader(class_probs(fit, data), "id wave u group x", "predicts visits terms subjects", "lta"),
  dynamic_risk = reader(
    dynamic_risk(fit, data, 1, 2), "id time y dose group x", "predicts visits terms formula subjects", "joint"
  ),
  risk_accuracy = reader(
    risk_accuracy(fit, data, 1, 2), "id time y dose group x exit status", "predicts visits terms formula", "joint"
  ),
  forecast_status = reader(forecast_status(fit, data), "id wave u group x", "predicts visits terms subjects", "lta"),
  status_path = reader(status_path(fit, data), "id wave u group x", "predicts visits terms subjects", "lta"),
  `nearest path` = reader(predict(fit, data), "id time y", "predicts visits formula subjects", "paths"),
  `nearest wide path` = reader(predict(fit, data), "id y", "predicts subjects", "wide paths"),
  `nearest wide sequence` = reader(predict(fit, data), "id state", "predicts subjects", "wide sequences"),
  `nearest profile` = reader(predict(fit, data), "id u group x", "predicts subjects", "profiles"),
  `nearest sequence` = reader(predict(fit, data), "id wave state", "predicts visits subjects", "sequences")
)

input_functions <- c(fitting_functions, relating_functions, predicting_functions)
