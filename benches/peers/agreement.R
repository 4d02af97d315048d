# A league's `success` model, by passflow beside glmmTMB and mgcv.
# Run it with scripts/agreement.

arguments <- commandArgs(trailingOnly = TRUE)
folder <- tempfile()
dir.create(folder)

# Runs a command on these terms, and gives a function that reads the files of its fit.
passflow <- function(command, name, terms, flags = NULL) {
  config <- file.path(folder, paste0(name, ".toml"))
  writeLines(c(
    "[model]", "modules = ['success']", "pooling = 'league'", "effects = 'none'",
    "match_effects = false",
    sprintf("success.covariates = [%s]", paste0("'", terms, "'", collapse = ", "))
  ), config)
  words <- c(command, config, "--data", arguments[2], "--out", file.path(folder, name), "--quiet")
  seconds <- system.time(status <- system2(arguments[1], shQuote(c(words, flags)), stdout = FALSE))
  stopifnot(status == 0)
  cat(sprintf("passflow %s: %.0f CPU-s\n", command, seconds[["user.child"]] + seconds[["sys.child"]]))
  function(file) {
    path <- file.path(folder, name, "league", file)
    if (endsWith(file, ".json")) jsonlite::fromJSON(path) else read.csv(path, encoding = "UTF-8")
  }
}

timed <- function(name, fit) {
  seconds <- system.time(fit)
  cat(sprintf("%s: %.0f CPU-s\n", name, seconds[["user.self"]] + seconds[["sys.self"]]))
  fit
}

# One row of the table: how far the peer's estimates are from the posterior means, in posterior SDs.
report <- function(what, ours, estimate, error) {
  stopifnot(length(estimate) == nrow(ours), !anyNA(estimate))
  gaps <- (estimate - ours$mean) / ours$sd
  cat(sprintf(
    "| %s | %d | %.2f | %.2f | %.2f to %.2f |\n", what, nrow(ours), sqrt(mean(gaps^2)),
    max(abs(gaps)), min(error / ours$sd), max(error / ours$sd)
  ))
}
header <- "| Quantities | Count | RMS gap | Largest gap | Peer's SE over posterior SD |\n"

# The very rows that passflow fits.
columns <- c("air", "forward", "length", "x", "y", "end_x", "end_y")
rendered <- passflow("render", "rows", c(columns, "(1 | team)"))
data <- rendered("data.json")
keys <- rendered("keys.csv")
values <- matrix(0, data$n_passes, data$n_success_terms)
row <- rep(seq_len(data$n_passes), diff(data$success_x_start))
values[cbind(row, data$success_x_column)] <- data$success_x_value
passes <- setNames(data.frame(values[, -1], data$completed), c(columns, "completed"))
groups <- c("team", "opponent", "player", "match")
for (group in groups) {
  passes[[group]] <- factor(keys$name[keys$key == group][data[[paste0("success_", group)]]])
}
cat(nrow(passes), "passes\n")

terms <- c("air", "forward", "length", sprintf("(1 | %s)", groups))
ours <- passflow("fit", "crossed", terms, "--no-verify")
peer <- timed("glmmTMB", glmmTMB::glmmTMB(reformulate(terms, "completed"), passes, binomial))
summary <- ours("summary.csv")
cat(header)
fixed <- coef(summary(peer))$cond
slopes <- summary[match(c("intercept", rownames(fixed)[-1]), summary$term), ]
report("Coefficients", slopes, fixed[, 1], fixed[, 2])
log_sds <- summary(peer$sdr, "fixed")
log_sds <- log_sds[rownames(log_sds) == "theta", ]
sds <- summary[match(sprintf("sd[intercept|%s]", groups), summary$term), ]
report("SDs", sds, exp(log_sds[, 1]), exp(log_sds[, 1]) * log_sds[, 2])
levels <- ours("groups.csv")
modes <- as.data.frame(glmmTMB::ranef(peer))
for (group in groups) {
  own <- levels[levels$group == group, ]
  theirs <- modes[modes$grpvar == group, ]
  theirs <- theirs[match(own$level, theirs$grp), ]
  report(paste("Levels of", group), own, theirs$condval, theirs$condsd)
}

# passflow standardises a smooth's arguments, and mgcv takes them as they are.
surfaces <- list(c("x", "y"), c("end_x", "end_y"))
smooths <- sapply(surfaces, function(axes) sprintf("s(%s)", paste(axes, collapse = ",")))
ours <- passflow("fit", "surfaces", c("air", smooths, "(1 | team)"), "--no-verify")
scales <- sapply(passes[unlist(surfaces)], sd)
passes[names(scales)] <- Map(`/`, passes[names(scales)], scales)
formula <- reformulate(c("air", smooths, "s(team, bs = 're')"), "completed")
peer <- timed("bam", mgcv::bam(formula, binomial, passes, discrete = TRUE))
curves <- ours("curves.csv")
cat(header)
for (index in seq_along(surfaces)) {
  own <- curves[curves$term == smooths[index], ]
  grid <- passes[rep(1, nrow(own)), ]
  axes <- surfaces[[index]]
  grid[axes] <- Map(`/`, own[c("value", "value_2")], scales[axes])
  theirs <- predict(peer, grid, type = "terms", se.fit = TRUE, discrete = FALSE)
  fitted <- theirs$fit[, smooths[index]]
  report(smooths[index], own, fitted, theirs$se.fit[, smooths[index]])
  cat(sprintf(
    "  RMS difference %.3f log-odds, where the surface has an SD of %.3f; correlation %.4f\n",
    sqrt(mean((fitted - own$mean)^2)), sd(own$mean), cor(fitted, own$mean)
  ))
}
