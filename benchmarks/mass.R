# Leave-one-out in MASS, timed without reading the file.
library(MASS)
columns <- length(strsplit(readLines(commandArgs(TRUE)[1], 1), ",")[[1]])
data <- read.csv(commandArgs(TRUE)[1], colClasses = c("factor", rep("numeric", columns - 1)))
x <- as.matrix(data[-1])
groups <- nlevels(data$group)
seconds <- system.time(fit <- lda(x, data$group, prior = rep(1 / groups, groups), CV = TRUE))[["elapsed"]]
cat(sprintf('{"seconds": %f, "answer": %.10f}\n', seconds, mean(fit$class == data$group)))
