# Mantel's test between the rows' Euclidean distances and a square file of distances, on two cores.
suppressMessages(library(vegan))
files <- commandArgs(TRUE)
rows <- dist(read.csv(files[1])[-1])
other <- as.dist(read.csv(files[2], row.names = 1))
cat(sprintf('{"answer": %.9f}\n', mantel(rows, other, permutations = 9999, parallel = 2)$statistic))
