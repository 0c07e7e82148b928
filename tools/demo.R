# Installs trajmix, runs the README's example, and saves its figure in trajmix-demo/, or in the file that is given.
# The README's own figure comes from `Rscript tools/demo.R man/figures/README-classes.png`.
source(file.path("tools", "install.R"))
install_checkout(c("Imports", "LinkingTo"))

readme <- readLines("README.md")
fences <- grep("^```", readme)
opening <- match("```r", readme[fences])
example <- readme[(fences[opening] + 1):(fences[opening + 1] - 1)]

figure <- c(commandArgs(trailingOnly = TRUE), file.path("trajmix-demo", "classes.png"))[1]
dir.create(dirname(figure), recursive = TRUE, showWarnings = FALSE)
png(figure, width = 6.5, height = 3.6, units = "in", res = 96)
source(exprs = parse(text = example), echo = TRUE, max.deparse.length = Inf)
invisible(dev.off())
cat("\nWrote", figure, "\n")
