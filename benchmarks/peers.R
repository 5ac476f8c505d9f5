# The peers of series.py and against_r.py. Each job prints the seconds since R started.
#   Rscript peers.R JOB IN.csv [OUT.csv]
# It needs the packages data.table, lme4, fastcluster and pvclust.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(data.table))
rows <- fread(arguments[2], colClasses = list(character = c("site", "treatment")))

responses <- function(plots) {
  means <- tapply(plots$yield, list(plots$site, plots$treatment), mean, na.rm = TRUE)
  sweep(means, 1, rowMeans(means, na.rm = TRUE))
}

jobs <- list(
  # Each fold has its past means, and cells with no mean, which are to be foretold.
  forecast = function() {
    for (own in split(seq_len(nrow(rows)), rows$fold)) {
      past <- own[!is.na(rows$mean[own])]
      ahead <- setdiff(own, past)
      fit <- lme4::lmer(
        mean ~ interaction(site, season, drop = TRUE) + (1 | treatment) + (1 | treatment:season) + (1 | treatment:site),
        rows[past]
      )
      effects <- lme4::ranef(fit, condVar = FALSE)
      effect <- function(term, levels) fcoalesce(effects[[term]][match(levels, rownames(effects[[term]])), 1], 0)
      local <- paste(rows$treatment[ahead], rows$site[ahead], sep = ":")
      set(rows, ahead, "lme4", effect("treatment", rows$treatment[ahead]) + effect("treatment:site", local))
    }
    fwrite(rows[is.na(mean)], arguments[3])
  },
  anova = function() {
    rows[, {
      fit <- summary(lm(yield ~ factor(treatment) + factor(block)))
      .(estimate = fit$coefficients[, 1], se = fit$coefficients[, 2], ems = fit$sigma^2)
    }, by = .(site, season)]
  },
  resampling = function() {
    pvclust::pvclust(t(responses(rows)), "average", "euclidean", nboot = 1000, r = 1, quiet = TRUE)
  },
  tree = function() cutree(fastcluster::hclust(dist(responses(rows))^2, "average"), k = 3)
)
invisible(suppressMessages(suppressWarnings(jobs[[arguments[1]]]())))
cat(proc.time()[["elapsed"]], "\n")
