# Writes the fits in this folder, with lcmm 2.2.2. Run it from here.
library(lcmm)
library(survival)
cohort <- transform(
  pbcseq[pbcseq$id <= 61, ],
  year = day / 365.25, exit = futime / 365.25, y = log(bili), born = 1980 - age, age = age / 10
)
cohort$entry <- pmin(cohort$exit / 3, cohort$id %% 3 / 2)

store <- function(fit, name) {
  kept <- "^(ns|ng|N|id.*|loglik|AIC|best|call|pprob|Xnames|Names|hazard|logspecif|linktype|na.action)$"
  small <- c(fit[grepl(kept, names(fit))], list(pred = data.frame(row.names = seq_len(nrow(fit$pred)))))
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
