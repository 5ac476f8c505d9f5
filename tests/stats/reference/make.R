# Simulates small trials and writes them, with R's analysis of them, beside this script.
# Run it from this folder: Rscript make.R. It needs emmeans, lmerTest, cluster and vegan.

suppressPackageStartupMessages({
  library(emmeans)
  library(lmerTest)
  library(cluster)
  library(vegan)
})
set.seed(1)

save <- function(table, name) {
  table[] <- lapply(table, function(x) if (is.double(x)) signif(x, 10) else x)
  write.csv(table, paste0(name, ".csv"), row.names = FALSE, quote = FALSE, na = "")
}
stack_by <- function(names, rows) do.call(rbind, lapply(names, rows))

# Trials. Labels are codes from 0, and -1 stands for none.

simulate <- function(treatment, rep = -1, block = -1, whole_plot = -1, lost = NULL) {
  plots <- data.frame(treatment, rep, block, whole_plot)
  effect <- function(codes, sd) rnorm(length(unique(codes)), 0, sd)[factor(codes)]
  unit <- paste(plots$rep, plots$block, plots$whole_plot)
  noise <- effect(plots$treatment, 2) + effect(plots$rep, 1) + effect(unit, 2) + rnorm(nrow(plots))
  plots$value <- round(30 + noise, 2)
  plots[setdiff(seq_len(nrow(plots)), lost), ]
}
split_plot <- function(...) simulate(rep(0:11, 3), rep = rep(0:2, each = 12), whole_plot = rep(0:11 %/% 4, 3), ...)
square <- c(0:15 %/% 4, 0:15 %% 4, (0:15 %/% 4 + 0:15) %% 4)
abc <- (0:7 %/% 4 + 0:7 %/% 2 + 0:7) %% 2
trials <- list(
  randomised = simulate(rep(0:4, c(3, 4, 2, 4, 3))),
  complete = simulate(rep(0:5, 4), block = rep(0:3, each = 6), lost = c(2, 9, 11)),
  incomplete = simulate((rep(0:6, each = 3) + c(0, 1, 3)) %% 7, block = rep(0:6, each = 3)),
  augmented = simulate(c(rbind(0, 0, 1, matrix(2:13, 3))), block = rep(0:3, each = 6)),
  lattice = simulate(rep(0:15, 3), rep = rep(0:2, each = 16), block = square),
  split = split_plot(),
  split_lost = split_plot(lost = c(3, 17)),
  confounded = simulate(rep(0:7, 3), block = rep(0:2, each = 8) * 2 + abc)
)
save(stack_by(names(trials), function(trial) cbind(trial, trials[[trial]])), "plots")

factors <- lapply(trials, function(plots) {
  with(plots, data.frame(value, treatment = factor(treatment), rep = factor(rep),
                         unit = factor(paste(rep, block, whole_plot))))
})
fixed <- lapply(factors, function(plots) {
  lm(if (nlevels(plots$unit) > 1) value ~ unit + treatment else value ~ treatment, plots)
})
models <- fixed
for (trial in c("lattice", "split", "split_lost")) {
  models[[trial]] <- lmer(value ~ rep + treatment + (1 | unit), factors[[trial]],
                          control = lmerControl(optimizer = "bobyqa"))
}
means <- lapply(models[names(models) != "confounded"], emmeans, "treatment", lmer.df = "satterthwaite")

errors <- stack_by(names(trials), function(trial) {
  table <- anova(fixed[[trial]])
  data.frame(trial, ems = table["Residuals", "Mean Sq"], df = table["Residuals", "Df"],
             f = table["treatment", "F value"])
})
save(errors, "anova")
save(stack_by(names(means), function(trial) {
  with(summary(means[[trial]]), data.frame(trial, mean = emmean, se = SE))
}), "means")
save(stack_by(names(trials), function(trial) data.frame(trial, t = rstudent(fixed[[trial]]))), "residuals")

whole <- 0:11 %/% 4
sub <- 0:11 %% 4
weights <- list(
  "whole plot" = ((whole == 1) - (whole == 0)) / 4,
  "sub-plot" = ((sub == 1) - (sub == 0)) / 3,
  "across both" = (0:11 == 4) - (0:11 == 0)
)
save(stack_by(c("split", "split_lost"), function(trial) {
  with(summary(contrast(means[[trial]], weights)), data.frame(trial, contrast, estimate, se = SE, df))
}), "contrasts")

coded <- with(trials$confounded, data.frame(
  value, block = factor(block), A = 2 * (treatment %/% 4) - 1, B = 2 * (treatment %/% 2 %% 2) - 1,
  C = 2 * (treatment %% 2) - 1
))
effects <- 2 * coef(summary(lm(value ~ block + (A + B + C)^2, coded)))[c("A", "B", "C", "A:B", "A:C", "B:C"), 1:2]
save(data.frame(effect = rownames(effects), estimate = effects[, 1], se = effects[, 2]), "effects")
save(with(bartlett.test(unname(fixed)), data.frame(statistic, p = p.value)), "bartlett")

# Distances and trees.

points <- matrix(round(runif(45, 1, 9), 2), 9, dimnames = list(NULL, letters[1:5]))
survey <- matrix(rbinom(54, 1, 0.6), 9, dimnames = list(NULL, letters[1:6]))
gapped <- replace(points, c(2, 12, 14, 43), NA)
mixed <- data.frame(rain = replace(round(runif(9, 400, 1400)), 4, NA), soil = sample(rep(0:2, 3)), weed = survey[, 1])
for (name in c("points", "survey", "gapped", "mixed")) save(as.data.frame(get(name)), name)
mixed$soil <- factor(mixed$soil)

save(as.data.frame(lapply(list(
  sqeuclidean = dist(points)^2,
  euclidean = dist(points),
  manhattan = dist(points, "manhattan"),
  canberra = vegdist(points, "canberra"),
  braycurtis = vegdist(points, "bray"),
  correlation = as.dist(1 - cor(t(points))),
  gower = daisy(points, "gower"),
  jaccard = dist(survey, "binary"),
  matching = dist(survey, "manhattan") / ncol(survey),
  gapped_euclidean = dist(gapped),
  gapped_manhattan = dist(gapped, "manhattan"),
  gapped_canberra = dist(gapped, "canberra") / ncol(gapped),
  mixed_asymmetric = daisy(mixed, "gower", type = list(asymm = "weed")),
  mixed_symmetric = daisy(mixed, "gower", type = list(symm = "weed"))
), c)), "distances")

# A tree is written as the height at which each pair joins, which fixes its shape too.
squared <- dist(points)^2
linkages <- c(single = "single", complete = "complete", average = "average", weighted = "mcquitty",
              centroid = "centroid", median = "median", ward = "ward.D")
trees <- lapply(linkages, function(method) hclust(squared, method))
trees$flexible <- as.hclust(agnes(squared, method = "flexible", par.method = (1 + 0.25) / 2))
save(as.data.frame(lapply(trees, function(tree) c(cophenetic(tree)))), "trees")
