# Simulated series, and what lme4 and svd make of them. Run it in this folder: Rscript series.R
suppressMessages(library(lmerTest))
set.seed(18)
effect <- function(sd, ...) { unit <- interaction(..., drop = TRUE); rnorm(nlevels(unit), 0, sd)[unit] }
save <- function(table, name) write.csv(table, paste0(name, ".csv"), row.names = FALSE, quote = FALSE, na = "")

# Means with no errors. Three entries come in each year and stay for up to four; sites and cells are missing.
gapped <- expand.grid(entry = 1:30, site = paste0("s", 1:6), season = 2001:2010)
gapped$first <- 2001 + (gapped$entry - 1) %/% 3
gapped <- subset(gapped, season >= first & season < first + 4 & effect(1, site, season) < 1 & runif(nrow(gapped)) < 0.9)
gapped$first <- ave(gapped$season, gapped$entry, FUN = min)
gapped$mean <- with(gapped, round(50 + 0.8 * (first - 2001) - 0.4 * (season - 2001) + effect(2, entry) + effect(4, site) +
  effect(2, season) + effect(2, site, season) + effect(1.2, entry, site) + effect(0.8, entry, season) +
  rnorm(length(entry), 0, 1.5), 2))
save(gapped[c("site", "season", "entry", "mean")], "gapped")

fit <- lmer(mean ~ site:factor(season) + (1 | entry) + (1 | entry:site) + (1 | entry:season), gapped)
found <- as.data.frame(VarCorr(fit))
sources <- c("entry", "entry:site", "entry:season", "Residual")
predicted <- getME(fit, "Z")[, rep(names(getME(fit, "cnms")), diff(getME(fit, "Gp"))) == "entry"]
V <- as.matrix(tcrossprod(getME(fit, "Z") %*% getME(fit, "Lambda"))) * sigma(fit)^2 + diag(sigma(fit)^2, nrow(gapped))
X <- getME(fit, "X"); W <- solve(V); P <- W - W %*% X %*% solve(t(X) %*% W %*% X, t(X) %*% W)
genetic <- found$vcov[found$grp == "entry"]
current <- as.matrix(predicted[, as.character(unique(gapped$entry[gapped$season == 2010]))])
errors <- diag(genetic, ncol(current)) - genetic^2 * t(current) %*% P %*% current
differences <- outer(diag(errors), diag(errors), "+") - 2 * errors
kernels <- lapply(list(gapped$entry, paste(gapped$entry, gapped$site), paste(gapped$entry, gapped$season),
  seq_len(nrow(gapped))), function(unit) P %*% outer(unit, unit, "=="))
information <- sapply(kernels, function(a) sapply(kernels, function(b) sum(a * t(b)) / 2))
save(data.frame(variance = found$vcov[match(sources, found$grp)], se = sqrt(diag(solve(information))),
  chi_square = c(ranova(fit, reduce.terms = FALSE)$LRT[-1], NA),
  heritability = 1 - mean(differences[upper.tri(differences)]) / (2 * genetic)), "components")

# The first season's entries are of unknown age, so each has its own fixed effect.
gapped$old <- factor(ifelse(gapped$first == 2001, gapped$entry, 0))
trend <- lmer(mean ~ first + season + old + (1 | entry) + (1 | site) + (1 | season) + (1 | site:season) + (1 | entry:site) +
  (1 | entry:season), gapped)
save(setNames(as.data.frame(coef(summary(trend))[2:3, 1:2]), c("change", "se")), "trend")

# The same in two stages, with no comparison between trials: the trials' levels, and then the seasons' slope.
gapped$trial <- interaction(gapped$site, gapped$season, drop = TRUE)
within <- lmer(mean ~ 0 + trial + first + old + (1 | entry) + (1 | entry:site) + (1 | entry:season),
  transform(gapped, first = first - 2001))
trials <- aggregate(first ~ trial + site + season, gapped, mean)
trials$level <- fixef(within)[paste0("trial", trials$trial)]
seasons <- fixef(lmer(level ~ 0 + factor(season) + (1 | site), trials))
of_seasons <- coef(summary(lm(seasons ~ seq_along(seasons))))[2, 2]
of_varieties <- coef(summary(within))["first", 2]
turnover <- coef(lm(first ~ season, trials))[2]
save(data.frame(se = c(of_varieties, sqrt(of_seasons^2 + (turnover * of_varieties)^2))), "trend_within")

# One season of plots in complete blocks, with one true axis of interaction.
plots <- expand.grid(entry = sprintf("e%d", 1:8), block = 1:3, site = paste0("s", 1:6))
plots$yield <- with(plots, round(30 + effect(2, entry) + effect(5, site) + 2 * effect(1, entry) * effect(1, site) +
  effect(1, site, block) + rnorm(length(entry)), 2))
save(plots, "plots")
means <- tapply(plots$yield, plots[c("entry", "site")], mean)
g <- nrow(means); e <- ncol(means)
ems <- summary(aov(yield ~ site * entry + site:factor(block), plots))[[1]]["Residuals", ]
centred <- sweep(means, 2, colMeans(means))
interaction <- centred - rowMeans(centred)
ammi <- svd(interaction); k <- seq_len(e - 1)
rest <- rev(cumsum(rev(ammi$d[k]^2)))
bootstrap <- sapply(1:2, function(axis) mean(replicate(20000, {
  noise <- svd(matrix(rnorm((g - axis) * (e - axis)), g - axis))$d^2
  noise[1] / sum(noise)
}) > ammi$d[axis]^2 / rest[axis]))
save(data.frame(ss = ammi$d[k]^2, p = bootstrap[k],
  p_rest = pf(rest / ((g - k) * (e - k)) / (ems[["Mean Sq"]] / 3), (g - k) * (e - k), ems[["Df"]], lower.tail = FALSE)), "axes")
gge <- svd(centred)
fitted <- gge$u[, 1:2] %*% (gge$d[1:2] * t(gge$v[, 1:2]))
save(data.frame(site = colnames(means), treatment = rownames(means)[apply(fitted, 2, which.max)],
  gain = apply(fitted, 2, max)), "winners")
lines <- lapply(1:g, function(i) lm(means[i, ] ~ colMeans(means)))
wricke <- rowSums(interaction^2)
scores <- sweep(ammi$u[, 1:2], 2, sqrt(ammi$d[1:2]), "*")
save(data.frame(treatment = rownames(means), mean = rowMeans(means), slope = sapply(lines, coef)[2, ],
  deviation = sapply(lines, sigma)^2 - ems[["Mean Sq"]] / 3, ecovalence = wricke,
  shukla = (g * (g - 1) * wricke - sum(wricke)) / ((e - 1) * (g - 1) * (g - 2)),
  superiority = rowSums(sweep(means, 2, apply(means, 2, max))^2) / (2 * e), cv = 100 * apply(means, 1, sd) / rowMeans(means),
  asv = sqrt((ammi$d[1]^2 / ammi$d[2]^2 * scores[, 1])^2 + scores[, 2]^2)), "stability")
