# The queries of the tests. Each function takes the fields of one JSON query and returns plain lists.
suppressPackageStartupMessages({
  library(caret)
  library(jsonlite)
})
for (locale in c("en_US.UTF-8", "C.UTF-8")) suppressWarnings(Sys.setlocale("LC_CTYPE", locale))

described <- function(cm, digits, width) {
  before <- options(width = width)
  on.exit(options(before))
  list(
    text = unbox(paste(capture.output(print(cm, digits = digits)), collapse = "\n")),
    overall = unname(cm$overall),
    by_class = unname(cm$byClass)
  )
}

query_table <- function(cells, levels = NULL, positive = NULL, dnn = c("Prediction", "Reference"),
                      prevalence = NULL, mode = "sens_spec", digits = 4, width = 80) {
  if (!is.null(levels)) cells <- as.table(structure(cells, dimnames = setNames(list(levels, levels), dnn)))
  cm <- confusionMatrix(cells, positive = positive, prevalence = unlist(prevalence), mode = mode)
  described(cm, digits, width)
}

query_labels <- function(data, reference, levels, positive = NULL, mode = "sens_spec", digits = 4) {
  cm <- confusionMatrix(factor(data, levels), factor(reference, levels), positive = positive, mode = mode)
  described(cm, digits, 80)
}

query_performance <- function(scores, labels, measures) {
  pred <- ROCR::prediction(scores, labels)
  lapply(measures, function(arguments) {
    perf <- tryCatch(do.call(ROCR::performance, c(list(pred), as.list(arguments))), error = function(e) NULL)
    if (!is.null(perf)) list(x = unlist(perf@x.values), y = unname(unlist(perf@y.values)))
  })
}

# ROCR averages only while it plots, so the curve is taken from its call to draw.
query_average <- function(scores, labels, measure, x_measure, method) {
  as_runs <- function(runs) if (is.matrix(runs)) asplit(runs, 1) else runs
  pred <- ROCR::prediction(lapply(as_runs(scores), c), lapply(as_runs(labels), c))
  drawn <- new.env()
  suppressMessages(trace("plot.xy", bquote(assign("xy", xy, .(drawn))), print = FALSE, where = asNamespace("ROCR")))
  pdf(NULL)
  on.exit({
    dev.off()
    suppressMessages(untrace("plot.xy", where = asNamespace("ROCR")))
  })
  ROCR::plot(ROCR::performance(pred, measure, x_measure), avg = method)
  list(x = drawn$xy$x, y = drawn$xy$y)
}

curve_of <- function(scores, labels) pROC::roc(labels, scores, levels = c(0, 1), direction = "<", quiet = TRUE)

query_delong <- function(a, b, labels, other, other_labels, level) {
  first <- curve_of(a, labels)
  paired <- pROC::roc.test(first, curve_of(b, labels), paired = TRUE, method = "delong", conf.level = level)
  unpaired <- pROC::roc.test(first, curve_of(other, other_labels), paired = FALSE, method = "delong")
  list(
    interval = c(pROC::ci.auc(first, conf.level = level, method = "delong")),
    paired = unname(c(paired$statistic, paired$p.value)),
    paired_interval = c(paired$conf.int),
    unpaired = unname(c(unpaired$statistic, unpaired$p.value, unpaired$parameter))
  )
}

query_partial_auc <- function(scores, labels, range, focus) {
  curve <- curve_of(scores, labels)
  sapply(c(FALSE, TRUE), function(corrected) {
    c(pROC::auc(curve, partial.auc = range, partial.auc.focus = focus, partial.auc.correct = corrected))
  })
}

query_proportion <- function(successes, trials, level) {
  list(
    exact = c(binom.test(successes, trials, conf.level = level)$conf.int),
    wilson = c(prop.test(successes, trials, conf.level = level, correct = FALSE)$conf.int)
  )
}

query_mcnemar <- function(cells) {
  test <- mcnemar.test(cells)
  exact <- binom.test(cells[1, 2], cells[1, 2] + cells[2, 1])
  unname(c(test$statistic, test$p.value, exact$p.value))
}

query_kappa <- function(cells, level) {
  limits <- function(power) psych::cohen.kappa(cells, alpha = 1 - level, w.exp = power)$confid
  unname(rbind(limits(2)[1, ], limits(1)[2, ], limits(2)[2, ]))
}

# Design-based results from survey. The AUC's influence values come from all pairs of rows.
query_survey <- function(a, b, labels, weights, cutoff, level, clusters = NULL, strata = NULL) {
  rows <- data.frame(y = labels, w = weights, p = a, hit = 1 * (a >= cutoff))
  rows$id <- if (is.null(clusters)) seq_along(a) else clusters
  rows$h <- if (is.null(strata)) 1 else strata
  auc_influence <- function(scores) {
    wins <- outer(scores[labels == 1], scores[labels == 0], function(x, y) (x > y) + (x == y) / 2)
    cases <- weights[labels == 1]
    controls <- weights[labels == 0]
    area <- c(cases %*% wins %*% controls) / sum(cases) / sum(controls)
    influence <- numeric(length(scores))
    influence[labels == 1] <- (wins %*% controls / sum(controls) - area) / sum(cases)
    influence[labels == 0] <- (cases %*% wins / sum(cases) - area) / sum(controls)
    influence
  }
  rows <- transform(rows, u = auc_influence(a), v = auc_influence(b), correct = 1 * (hit == y),
                    tp = hit * y, fp = hit * (1 - y), fn = (1 - hit) * y, tn = (1 - hit) * (1 - y))
  rows$gain <- rows$correct - ((b >= cutoff) == labels)
  design <- survey::svydesign(~id, strata = ~h, weights = ~w, data = rows, nest = TRUE)
  limits <- function(formula, domain) c(confint(survey::svyciprop(formula, domain, method = "beta", level = level)))
  errors <- survey::SE(survey::svycontrast(survey::svymean(~ tp + fp + fn + tn, design), list(
    quote(2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))),
    quote(2 * tp / (2 * tp + fp + fn)),
    quote(tp / (tp + fn) / (fp / (fp + tn))),
    quote(sqrt(tp / (tp + fn) * tn / (fp + tn)))
  )))
  list(
    auc_covariance = unname(vcov(survey::svytotal(~ u + v, design))),
    proportions = rbind(limits(~correct, design), limits(~hit, subset(design, y == 1)), limits(~y, subset(design, hit == 1))),
    errors = unname(c(errors, survey::SE(survey::svymean(~ I((p - y)^2), design)))),
    gain = unname(c(survey::svyttest(gain ~ 0, design)$statistic, survey::degf(design))),
    asymmetry = unname(survey::svyttest(I(fp - fn) ~ 0, design)$statistic)
  )
}

query_roc_variance <- function(a, b, labels) {
  curves <- list(curve_of(a, labels), curve_of(b, labels))
  list(
    moments = c(pROC::var(curves[[1]]), pROC::var(curves[[2]]), pROC::cov(curves[[1]], curves[[2]])),
    pvalues = sapply(c("greater", "less"), USE.NAMES = FALSE, function(side) {
      pROC::roc.test(curves[[1]], curves[[2]], method = "delong", alternative = side)$p.value
    })
  )
}

query_ratios <- function(cells, level) {
  sizes <- colSums(cells)
  unname(t(sapply(1:2, function(row) {
    DescTools::BinomRatioCI(cells[row, 1], sizes[1], cells[row, 2], sizes[2], level, method = "koopman")[2:3]
  })))
}

query_design_examples <- function() {
  survey_rows <- na.omit(query_data("nhanes", "survey"))
  model <- glm(HI_CHOL ~ agecat + factor(race) + factor(RIAGENDR), binomial, survey_rows)
  list(
    pbcseq = survival::pbcseq[c("id", "bili", "status")],
    nhanes = cbind(survey_rows[c("SDMVSTRA", "SDMVPSU", "WTMEC2YR", "HI_CHOL")], score = signif(fitted(model), 6))
  )
}

query_calibration <- function(scores, labels, bins) {
  truth <- factor(labels, c(1, 0))
  unname(as.matrix(calibration(truth ~ scores, cuts = bins)$data[c("Count", "Percent", "Lower", "Upper")]))
}

query_lift <- function(scores, labels) {
  truth <- factor(labels, c(1, 0))
  unname(as.matrix(lift(truth ~ scores)$data[c("cuts", "events", "n", "Sn", "Sp", "lift")]))
}

# `values` has a row for each model and a column for each fold.
query_differences <- function(values) {
  models <- paste0("model", seq_len(nrow(values)))
  columns <- setNames(as.data.frame(t(values)), paste0(models, "~Accuracy"))
  folds <- cbind(Resample = paste0("Fold", seq_len(ncol(values))), columns)
  compared <- structure(list(values = folds, models = models, metrics = "Accuracy"), class = "resamples")
  differences <- diff(compared)
  adjusted <- summary(differences, digits = 15)$table$Accuracy
  list(
    summary = unname(summary(compared)$statistics$Accuracy),
    tests = unname(t(sapply(differences$statistics$Accuracy, function(test) {
      c(test$estimate, test$conf.int, test$statistic, test$parameter)
    }))),
    pvalues = as.numeric(adjusted[lower.tri(adjusted)])
  )
}

query_data <- function(name, package) get(data(list = name, package = package, envir = environment()))

query_versions <- function(packages) {
  lapply(setNames(nm = packages), function(package) unbox(as.character(packageVersion(package))))
}

run_query <- function(topic, query) {
  fields <- fromJSON(query, simplifyDataFrame = FALSE)
  result <- suppressWarnings(do.call(paste0("query_", topic), fields))
  as.character(toJSON(result, digits = I(17), na = "string", null = "null", dataframe = "columns"))
}
