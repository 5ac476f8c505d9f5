# Simulates one trial of each design, and writes them with R's analysis beside this script.
# Run it from this folder: Rscript designs.R. It needs emmeans and lmerTest.

suppressPackageStartupMessages({
  library(emmeans)
  library(lmerTest)
})
set.seed(2)
options(contrasts = c("contr.sum", "contr.poly"))
emm_options(lmer.df = "satterthwaite", msg.interaction = FALSE, msg.nesting = FALSE)

save <- function(tables, name) {
  columns <- unique(unlist(lapply(tables, names)))
  table <- do.call(rbind, lapply(names(tables), function(design) {
    own <- as.data.frame(lapply(tables[[design]], function(x) if (is.double(x)) signif(x, 9) else as.vector(x)))
    own[setdiff(columns, names(own))] <- NA
    cbind(design, own[columns])
  }))
  write.csv(table, paste0(name, ".csv"), row.names = FALSE, quote = FALSE, na = "")
}
effect <- function(sd, ...) {
  groups <- interaction(..., drop = TRUE)
  rnorm(nlevels(groups), 0, sd)[groups]
}
named <- function(prefix, count) paste0(prefix, seq_len(count))
factorial <- function(blocks, ...) {
  plots <- expand.grid(..., block = seq_len(blocks), stringsAsFactors = FALSE)
  plots$treatment <- do.call(paste0, plots[names(list(...))])
  plots
}
harvest <- function(plots, field) {
  plots$yield <- round(40 + effect(2, plots$treatment) + field + rnorm(nrow(plots)), 2)
  plots
}

# The trials.

trials <- list()
plots <- factorial(4, A = named("a", 3), B = named("b", 4))
trials$strip <- harvest(plots, with(plots, effect(1, block) + effect(2, block, A) + effect(1.5, block, B)))
trials$strip_lost <- trials$strip[-c(3, 17, 30), ]

plots <- factorial(4, A = named("a", 2), B = named("b", 3), C = named("c", 3))
trials$split_split <- harvest(plots, with(plots, effect(3, block, A) + effect(1.5, block, A, B)))
trials$split_split_lost <- trials$split_split[-c(2, 20, 41, 70), ]
trials$strip_split <- harvest(plots, with(plots, effect(4, block, A) + effect(4, block, B) + effect(1.5, block, A, B)))

plots <- expand.grid(row = 1:5, column = 1:5)
plots$treatment <- paste0("t", (sample(5)[plots$row] + sample(5)[plots$column]) %% 5)
trials$latin <- harvest(plots, with(plots, effect(2, row) + effect(2, column)))
trials$latin_lost <- trials$latin[-7, ]

plots <- expand.grid(row = 1:6, column = 1:6)
plots$treatment <- paste0("t", letters[(c(0, 6, 1, 7, 3, 9)[plots$row] + plots$column) %% 12 + 1])
trials$row_column <- harvest(plots, with(plots, effect(2, row) + effect(2, column)))

plots <- expand.grid(row = 1:9, column = 1:10)
plots$treatment <- sample(sprintf("t%02d", c(1:62, 1:28)))
trials$p_rep <- harvest(plots, with(plots, effect(2, row) + effect(2, column)))

plots <- expand.grid(entry = 0:8, rep = 1:3, set = 1:2)
plots$block <- with(plots, ifelse(rep == 1, entry %/% 3, ifelse(rep == 2, entry, entry %/% 3 + entry)) %% 3)
plots$treatment <- with(plots, ifelse(entry < 2, paste0("check", entry), paste0("s", set, "e", entry)))
trials$sets <- harvest(plots, with(plots, effect(3, set, rep) + effect(2, set, rep, block)))[-1]

plots <- factorial(4, A = named("a", 3), B = named("b", 3))
plots$stand <- rpois(nrow(plots), 40)
trials$covariate <- harvest(plots, with(plots, effect(1, block) + 0.4 * (stand - 40)))
trials$split_covariate <- harvest(plots, with(plots, effect(3, block, A) + 0.4 * (stand - 40)))
trials$factorial_lost <- subset(trials$covariate, select = -stand)[-c(1, 5, 14, 23), ]

plots <- expand.grid(column = 1:8, row = 1:9)
plots$block <- (plots$row - 1) %/% 3 + 1
plots$treatment <- c(replicate(3, sample(sprintf("t%02d", 1:24))))
apart <- function(along) abs(outer(along, along, "-"))
trend <- t(chol(3 * 0.8^apart(plots$row) * 0.6^apart(plots$column))) %*% rnorm(nrow(plots))
trials$field <- harvest(plots, c(trend) + effect(1, plots$column))[-c(5, 6, 13, 14, 30), ]
save(trials, "plots")

# Means, and the difference between the first and the last treatment.

data <- lapply(trials, function(plots) {
  labels <- setdiff(names(plots), c("yield", "stand"))
  plots[labels] <- lapply(plots[labels], factor)
  plots
})
data$sets$replicate <- with(data$sets, interaction(set, rep))
strip <- yield ~ block + treatment + (1 | block:A) + (1 | block:B)
split_split <- yield ~ block + treatment + (1 | block:A) + (1 | block:A:B)
lines <- yield ~ treatment + (1 | row) + (1 | column)
formulas <- list(
  strip = strip, strip_lost = strip, split_split = split_split, split_split_lost = split_split,
  strip_split = update(strip, . ~ . + (1 | block:A:B)),
  latin = yield ~ row + column + treatment, latin_lost = yield ~ row + column + treatment,
  row_column = lines, p_rep = lines,
  sets = yield ~ replicate + treatment + (1 | set:rep:block),
  covariate = yield ~ block + stand + treatment,
  split_covariate = yield ~ block + stand + treatment + (1 | block:A)
)
fit <- function(formula, plots) {
  if (is.null(findbars(formula))) return(lm(formula, plots))
  lmer(formula, plots, control = lmerControl(optimizer = "bobyqa"))
}
means <- Map(function(formula, plots) emmeans(fit(formula, plots), "treatment", data = plots), formulas, data[names(formulas)])
expected <- lapply(means, function(own) with(summary(own), data.frame(treatment, mean = emmean, se = SE)))
save(lapply(means, function(own) {
  weights <- replace(numeric(nrow(own@grid)), c(1, nrow(own@grid)), c(-1, 1))
  with(summary(contrast(own, list(weights))), data.frame(estimate, se = SE, df))
}), "contrasts")

# The spatial model, by brute force on the plots' whole covariance. Only the means' differences are compared.

field <- trials$field
X <- model.matrix(~ 0 + treatment + block, data$field)
covariance <- function(theta) {
  diag(nrow(X)) + exp(theta[1]) * (apart(field$row) == 0) + exp(theta[2]) * (apart(field$column) == 0) +
    exp(theta[3]) * plogis(theta[4])^apart(field$row) * plogis(theta[5])^apart(field$column)
}
gls <- function(theta) {
  root <- t(chol(covariance(theta)))
  list(root = root, fit = lm.fit(forwardsolve(root, X), forwardsolve(root, field$yield)))
}
prior <- c(-2, -2, -0.5, 0.5, 0.5)
theta <- optim(prior, function(theta) with(gls(theta), {
  fit$df.residual * log(sum(fit$residuals^2)) + 2 * sum(log(diag(root))) + 2 * sum(log(abs(diag(qr.R(fit$qr))))) +
    sum(((theta - prior) / c(2, 2, 2, 1.5, 1.5))^2)
}), method = "BFGS")$par
expected$field <- data.frame(treatment = levels(data$field$treatment), mean = gls(theta)$fit$coefficients[1:24])
save(expected, "means")
save(list(field = data.frame(rows = exp(theta[1]), columns = exp(theta[2]), trend = exp(theta[3]),
                             row_correlation = plogis(theta[4]), column_correlation = plogis(theta[5]))), "fields")

# Analyses of variance: by strata with balance, and otherwise of type III.

by_strata <- function(formula, plots) {
  lines <- do.call(rbind, lapply(summary(aov(formula, plots)), function(stratum) {
    table <- stratum[[1]]
    if (is.null(table$`F value`)) return(NULL)
    data.frame(source = trimws(rownames(table)), df = table$Df, ms = table$`Mean Sq`, f = table$`F value`, p = table$`Pr(>F)`)
  }))
  lines[!is.na(lines$f), ]
}
adjusted <- function(formula, plots) {
  table <- drop1(lm(formula, plots), . ~ ., test = "F")[-1, ]
  lines <- data.frame(source = rownames(table), df = table$Df, ms = table$`Sum of Sq` / table$Df, f = table$`F value`, p = table$`Pr(>F)`)
  lines[!lines$source %in% c("block", "row", "column"), ]
}
lower <- function(lines) lines[grepl("C", lines$source), ]
save(list(
  strip = by_strata(yield ~ A * B + Error(block / (A + B)), data$strip),
  split_split = by_strata(yield ~ A * B * C + Error(block / A / B), data$split_split),
  strip_split = by_strata(yield ~ A * B * C + Error(block / (A * B)), data$strip_split),
  latin = adjusted(yield ~ row + column + treatment, data$latin),
  latin_lost = adjusted(yield ~ row + column + treatment, data$latin_lost),
  row_column = adjusted(yield ~ row + column + treatment, data$row_column),
  covariate = adjusted(yield ~ block + stand + A * B, data$covariate),
  factorial_lost = adjusted(yield ~ block + A * B, data$factorial_lost),
  split_split_lost = lower(adjusted(yield ~ block * A * B + A * B * C, data$split_split_lost))
), "anova")
