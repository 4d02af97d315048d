# A league's `success` model, by passflow beside glmmTMB and mgcv.
# The speed benchmark runs it: peers.R PASSFLOW SEASON.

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
  cat(sprintf("passflow %s, %s, files to report: %.1f CPU-s\n", command, name, seconds[["user.child"]] + seconds[["sys.child"]]))
  function(file) {
    path <- file.path(folder, name, "league", file)
    if (endsWith(file, ".json")) jsonlite::fromJSON(path) else read.csv(path, encoding = "UTF-8")
  }
}

timed <- function(name, fit) {
  seconds <- system.time(fit)
  cat(sprintf("%s: %.1f CPU-s\n", name, seconds[["user.self"]] + seconds[["sys.self"]]))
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
random <- sprintf("s(%s, bs = 're')", groups)
ours <- passflow("fit", "crossed", terms, "--no-verify")
peer <- timed("glmmTMB", glmmTMB::glmmTMB(reformulate(terms, "completed"), passes, binomial))
formula <- reformulate(c(terms[1:3], random), "completed")
invisible(timed("bam", mgcv::bam(formula, binomial, passes, discrete = TRUE)))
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
sized <- function(k) sub(")", sprintf(",k=%d)", k), smooths, fixed = TRUE)
curves <- passflow("fit", "surfaces", c("air", smooths, sprintf("(1 | %s)", groups)), "--no-verify")("curves.csv")
scales <- sapply(passes[unlist(surfaces)], sd)
passes[names(scales)] <- Map(`/`, passes[names(scales)], scales)
bam <- function(k) {
  formula <- reformulate(c("air", sized(k), random), "completed")
  timed(paste("bam, k =", k), mgcv::bam(formula, binomial, passes, discrete = TRUE))
}
# The larger basis shows how much of a gap comes from cutting a basis down to 30 functions.
peers <- lapply(c(30, 100), bam)
cat("| Surface | Its SD | RMS gap | Correlation | Peer's SE over posterior SD |",
  "RMS gap to k = 100: passflow, bam |\n")
for (index in seq_along(surfaces)) {
  own <- curves[curves$term == smooths[index], ]
  grid <- passes[rep(1, nrow(own)), ]
  axes <- surfaces[[index]]
  grid[axes] <- Map(`/`, own[c("value", "value_2")], scales[axes])
  theirs <- lapply(peers, predict, grid, type = "terms", se.fit = TRUE, discrete = FALSE)
  fitted <- lapply(theirs, function(terms) terms$fit[, smooths[index]])
  # A surface's level is arbitrary, so gaps are taken about their mean.
  cat(sprintf(
    "| %s | %.2f | %.3f | %.4f | %.2f | %.3f, %.3f |\n", smooths[index], sd(own$mean),
    sd(own$mean - fitted[[1]]), cor(own$mean, fitted[[1]]),
    median(theirs[[1]]$se.fit[, smooths[index]] / own$sd),
    sd(own$mean - fitted[[2]]), sd(fitted[[1]] - fitted[[2]])
  ))
}
