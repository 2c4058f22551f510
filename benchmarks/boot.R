# Percentile intervals of the structure and standardized coefficients, from 2,000 samples on two cores.
library(boot)
library(MASS)
data <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
x <- as.matrix(data[-1])
full <- lda(x, data$group)$scaling
coefficients <- function(x, rows) {
  group <- data$group[rows]
  fit <- lda(x[rows, ], group)
  pooled <- crossprod(x[rows, ] - fit$means[group, ]) / (length(rows) - nlevels(group))
  agreement <- t(full) %*% pooled %*% fit$scaling
  order <- max.col(abs(agreement), "first")
  scaling <- sweep(fit$scaling[, order], 2, sign(diag(agreement[, order])), "*")
  c(pooled %*% scaling / sqrt(diag(pooled)), scaling * sqrt(diag(pooled)))
}
samples <- boot(x, coefficients, 2000, strata = data$group, parallel = "multicore", ncpus = 2)
limits <- apply(samples$t, 2, quantile, c(0.025, 0.975))
cat(sprintf('{"answer": %f}\n', diff(limits[, 1])))
