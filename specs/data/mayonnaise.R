# Writes mayonnaise.csv from the R package `pls`: install that, then run this file with Rscript in its folder.
data(mayonnaise, package = "pls")
spectra <- round(unclass(mayonnaise$NIR), 5)
colnames(spectra) <- seq(1100, 2500, by = 4)
oils <- c("soybean", "sunflower", "canola", "olive", "corn", "grapeseed")
samples <- sprintf("S%02d", rep(1:54, each = 3))
table <- data.frame(sample = samples, oil = oils[mayonnaise$oil.type], spectra, check.names = FALSE)
write.csv(table, "mayonnaise.csv", row.names = FALSE, quote = FALSE)
