# Installs trajmix, fits bilirubin trajectories, and leaves a summary and a figure in trajmix-demo/.
source(file.path("tools", "install.R"))
install_checkout(c("Imports", "LinkingTo"))
library(trajmix)

pbc <- transform(survival::pbcseq, year = day / 365.25)
set.seed(1)
fit <- fit_lcmm(log(bili) ~ year, pbc, subject = "id", ng = 2, random = ~year, classmb = ~age)
print(summary(fit))

dir.create("trajmix-demo", showWarnings = FALSE)
files <- file.path("trajmix-demo", c("summary.txt", "trajectories.pdf"))
capture.output(summary(fit), file = files[1])
ggplot2::ggsave(files[2], plot(fit), width = 7, height = 4.5)
cat("\nWrote", files[1], "and", files[2], "\n")
