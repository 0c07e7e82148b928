# Writes the fits in this folder, with lcmm 2.2.2. Run it from here.
library(lcmm)
library(survival)
cohort <- transform(
  pbcseq[pbcseq$id <= 61, ],
  year = day / 365.25, exit = futime / 365.25, y = log(bili), born = 1980 - age, age = age / 10
)
cohort$entry <- pmin(cohort$exit / 3, cohort$id %% 3 / 2)
cohort$grade <- c(0, 1, 3)[2 * cohort$edema + 1]

store <- function(fit, name) {
  kept <- "^(ns|ng|N|id.*|loglik|AIC|best|call|pprob|Xnames|Names|hazard|logspecif|link.*|epsY|na.action)$"
  small <- c(fit[grepl(kept, names(fit))], list(pred = data.frame(row.names = seq_len(NROW(fit$pred)))))
  if (inherits(fit, "lcmm")) {
    # Monte Carlo, since lcmm's default rule is rough where the inverse link has corners.
    set.seed(1)
    small$predicted <- predictY(replace(fit, "conv", 1), data.frame(year = c(0, 4)), "year", 1, nsim = 1e6)$pred
    small$pred <- NULL
    if (fit$linktype != 3) small$estimlink <- fit$estimlink[c(1, 5, 30, 100), ]
  }
  small$pprob <- signif(small$pprob[c(1, 3)], 8)
  control <- c("quoteExpressions", "showAttributes", "niceNames", "digits17")
  dput(structure(small, class = class(fit)), paste0(name, ".txt"), control)
}

store(name = "hlme", hlme(y ~ year + sex,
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
