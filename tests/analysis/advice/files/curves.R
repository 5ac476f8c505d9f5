# Simulates rate trials of four families, and writes them with nls's fit of the right family beside this script.
# Run it from this folder: Rscript curves.R. The optimum is where a unit of nitrogen brings 8 of grain.

set.seed(1)
families <- list(
  plateau = function(N, top, bend) top * pmin(N / bend, 1),
  quadratic_plateau = function(N, top, bend) top * (1 - (1 - pmin(N / bend, 1))^2),
  mitscherlich = function(N, top, bend) top * (1 - exp(-3 * N / bend)),
  quadratic = function(N, top, bend) top * (1 - (1 - N / bend)^2)
)
bends <- c(plateau = 97, quadratic_plateau = 150, mitscherlich = 170, quadratic = 165)
grid <- seq(0, 240, 0.1)
plots <- fits <- NULL
for (name in names(families)) {
  curve <- families[[name]]
  own <- expand.grid(N = seq(0, 240, 40), block = 1:2, site = 1:4)
  own$yield <- round(3000 + 150 * own$site + curve(own$N, 2500, bends[name]) + rnorm(nrow(own), 0, 25))
  fit <- nls(yield ~ level[site] + curve(N, top, bend), own, list(level = rep(3000, 4), top = 2400, bend = 1.05 * bends[[name]]))
  gain <- curve(grid, coef(fit)["top"], coef(fit)["bend"])
  at <- grid %in% seq(0, 240, 10)
  plots <- rbind(plots, cbind(family = name, own))
  fits <- rbind(fits, data.frame(family = name, optimum = grid[which.max(gain - 8 * grid)], rate = grid[at], gain = round(gain[at], 1)))
}
write.csv(plots, "curve-plots.csv", row.names = FALSE, quote = FALSE)
write.csv(fits, "curve-fits.csv", row.names = FALSE, quote = FALSE)
