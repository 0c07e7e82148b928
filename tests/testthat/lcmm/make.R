# Writes the fits in this folder, with lcmm 2.2.2. Run it from here.
library(lcmm)
library(survival)
cohort <- transform(
  pbcseq[pbcseq$id <= 61, ],
  year = day / 365.25, exit = futime / 365.25, y = log(bili), born = 1980 - age, age = age / 10
)
cohort$entry <- pmin(cohort$exit / 3, cohort$id %% 3 / 2)
cohort$dead <- as.numeric(cohort$status == 2)
cohort$log_platelet <- log(cohort$platelet)
cohort$grade <- c(0, 1, 3)[2 * cohort$edema + 1]

store <- function(fit, name) {
  kept <- "^(ns|ng|N|id.*|loglik|AIC|best|call|pprob|Xnames|Names|hazard|logspecif|link.*|epsY|na.action)$"
  of_markers <- "^(K|n[yvz]|nb.*|Nprm|npmK|Ynames|typrisq|hazard.+|contrainte|longicall)$"
  is_kept <- grepl(kept, names(fit)) | grepl(of_markers, names(fit)) & inherits(fit, c("multlcmm", "mpjlcmm"))
  small <- c(fit[is_kept], list(pred = data.frame(row.names = seq_len(NROW(fit$pred)))))
  if (inherits(fit, "lcmm")) {
    # Monte Carlo, since lcmm's default rule is rough where the inverse link has corners.
    set.seed(1)
    small$predicted <- predictY(replace(fit, "conv", 1), data.frame(year = c(0, 4)), "year", 1, nsim = 1e6)$pred
    small$pred <- NULL
    if (fit$linktype != 3) small$estimlink <- fit$estimlink[c(1, 5, 30, 100), ]
  }
  if (inherits(fit, c("multlcmm", "mpjlcmm"))) {
    set.seed(1)
    process <- if (inherits(fit, "mpjlcmm")) update(fit)[[which(fit$contrainte == 2)]] else fit
    rows <- data.frame(year = c(0, 4), age = 5)
    small$predicted <- predictY(replace(process, "conv", 1), rows, "year", methInteg = 1, nsim = 2e5)$pred
    small$longicall <- lapply(small$longicall, function(call) call[names(call) != "B"])
  }
  small$pprob <- signif(data.frame(lapply(small$pprob[c(1, 3)], as.double)), 8)
  control <- c("quoteExpressions", "showAttributes", "niceNames", "digits17")
  dput(structure(small, class = class(fit)), paste0(name, ".txt"), control)
}

# The example of from_lcmm() reads this one too.
store(name = "../../../inst/extdata/hlme", hlme(y ~ year + sex,
  mixture = ~year, random = ~year, classmb = ~age, subject = "id", ng = 2, nwg = TRUE, data = cohort,
  B = c(0, 0, 1.5, 0, 0.3, 0.05, 0, 0.5, 0.01, 0.02, 1, 0.3)
))

# One iteration, so that it is no maximum.
store(name = "joint", Jointlcmm(y ~ year,
  mixture = ~year, random = ~1, subject = "id", ng = 2, cor = AR(year), data = cohort, maxiter = 1,
  survival = Surv(entry, exit, status) ~ cause(mixture(trt)) + cause(born),
  hazard = c("Weibull", "3-quant-splines"), hazardtype = c("Specific", "PH"),
  B = c(
    0, 0.2, 1, 0.25, 1.1, 3:7 / 10, 0.8, 0.1, -0.1, 0.2, -0.2, -0.0005, 0.0002,
    1.5, 0, 0.3, 0.05, 0.5, 0.3, 0.4, 0.3
  )
))

store(name = "splines", lcmm(albumin ~ year,
  mixture = ~year, random = ~1, subject = "id", ng = 2, nwg = TRUE, cor = BM(year), data = cohort, maxiter = 0,
  link = "4-quant-splines", B = c(0.2, -1, -0.1, -0.4, 1, 0.7, -7, 1.5, 2, 1.2, 1.8, 0.9, 0.3)
))

store(name = "beta", lcmm(bili ~ year,
  mixture = ~year, random = ~year, subject = "id", ng = 2, data = cohort, maxiter = 0,
  link = "beta", range = c(0, 50), epsY = 0.1, B = c(0.2, 2, 0.1, 0.6, 3, 0.1, 0.1, -2, -1, 0.4, 0.06)
))

# Nobody has the level 2.
store(name = "thresholds", lcmm(grade ~ year,
  mixture = ~year, random = ~1, subject = "id", ng = 2, data = cohort, maxiter = 0,
  link = "thresholds", B = c(0.2, 1.5, 0.1, 0.4, 0.5, 1.3, 1.1)
))

markers <- multlcmm(y + ast + protime ~ year + contrast(age),
  mixture = ~year, random = ~year, subject = "id", ng = 2, nwg = TRUE, cor = AR(year), randomY = TRUE,
  link = c("linear", "3-quant-splines", "beta"), data = cohort, maxiter = 0,
  B = c(
    0.2, 0.8, 0.1, 0.3, -0.1, 0.05, -0.08, 0.02, 0.01, 0.7, 0.4, 0.3, 0.5, 0.8, 1.1, 0.3, 0.6, 0.9,
    0.5, 0.9, -4, 1.2, 2, 1.6, 0.8, -1.5, -1, 0.5, 0.1
  )
)
store(markers, "multlcmm")

lone <- lcmm(albumin ~ year,
  mixture = ~year, random = ~1, subject = "id", ng = 2, cor = BM(year), data = cohort, maxiter = 0,
  B = c(0.2, -1, -0.1, -0.4, 1, 3.6, 0.35, 0.3)
)
normal <- hlme(log_platelet ~ year + sex,
  mixture = ~1, random = ~1, subject = "id", ng = 2, data = cohort, maxiter = 0,
  B = c(0, 5.5, 5.2, -0.05, 0.1, 0.15, 0.25)
)
store(name = "mpjlcmm", mpjlcmm(list(markers), subject = "id", ng = 2, data = cohort, maxiter = 0))

markers <- update(markers, fixed = y + ast + protime ~ year + age, B = markers$best[-(6:7)])
store(name = "mpjlcmm-event", mpjlcmm(list(normal, lone, markers),
  subject = "id", ng = 2, classmb = ~age, survival = Surv(entry, exit, dead) ~ trt, hazardtype = "PH",
  data = cohort, maxiter = 0,
  B = c(
    0.3, -0.1, 0.3, 1.1, -0.5, 0.2, normal$best[-1], lone$best[c(2:5, 8, 6:7)], markers$best[-1]
  )
))
