# Reference values for the clinical validation statistics. Sourced after tests/oracle.R.

query_pima <- function() {
  predict_risk <- function(formula) {
    unname(predict(glm(formula, binomial, MASS::Pima.tr), MASS::Pima.te, type = "response"))
  }
  data.frame(
    MASS::Pima.te[c("type", "glu", "bmi")],
    risk = predict_risk(type ~ .),
    old_risk = predict_risk(type ~ npreg + bp + bmi + ped + age)
  )
}

fit_logistic <- function(formula, ...) glm(formula, binomial, ..., control = list(epsilon = 1e-14, maxit = 100))

query_calibration_statistics <- function(scores, labels) {
  rows <- data.frame(y = labels, logit = qlogis(scores))
  wald <- function(fit, index) unname(c(coef(fit)[index], confint.default(fit)[index, ]))
  intercept <- fit_logistic(y ~ offset(logit), data = rows)
  sandwich_variance <- sandwich::sandwich(intercept)[1]
  statistics <- rms::val.prob(scores, labels, pl = FALSE)
  list(
    calibration_slope = wald(fit_logistic(y ~ logit, data = rows), 2),
    calibration_intercept = wald(intercept, 1),
    sandwich_intercept = unname(coef(intercept)) + c(0, -1, 1) * qnorm(0.975) * sqrt(sandwich_variance),
    variance_ratio = unbox(sandwich_variance / vcov(intercept)[1]),
    val_prob = unname(statistics[c("Eavg", "E90", "Emax", "S:z", "Brier")]),
    spiegelhalter_pvalue = unbox(unname(statistics["S:p"])),
    scaled_brier = unbox(DescTools::BrierScore(labels, scores, scaled = TRUE))
  )
}

query_lowess <- function(scores, labels) {
  curve <- lowess(scores, labels, iter = 0)
  is_distinct <- !duplicated(curve$x)
  list(x = curve$x[is_distinct], y = curve$y[is_distinct])
}

# Each measure's estimate and standard error under a design.
query_survey_calibration <- function(scores, labels, weights, clusters, strata, cutoff) {
  rows <- data.frame(p = scores, y = labels, logit = qlogis(scores), weights, clusters, strata)
  rows$squared_error <- (rows$y - rows$p)^2
  rows$benefit <- (rows$p >= cutoff) * (rows$y - (1 - rows$y) * cutoff / (1 - cutoff))
  design <- survey::svydesign(~clusters, strata = ~strata, weights = ~weights, data = rows, nest = TRUE)
  summarize <- function(fit, index = 1) unname(c(coef(fit)[index], survey::SE(fit)[index]))
  fit <- function(formula) {
    survey::svyglm(formula, design, family = quasibinomial(), control = list(epsilon = 1e-14, maxit = 100))
  }
  means <- survey::svymean(~ squared_error + y, design)
  list(
    calibration_slope = summarize(fit(y ~ logit), 2),
    calibration_intercept = summarize(fit(y ~ offset(logit))),
    observed_expected_ratio = summarize(survey::svyratio(~y, ~p, design)),
    scaled_brier = summarize(survey::svycontrast(means, quote(1 - squared_error / (y * (1 - y))))),
    net_benefit = summarize(survey::svymean(~benefit, design))
  )
}

query_operating_points <- function(scores, labels, rates, direction) {
  curve <- pROC::roc(labels, scores, levels = 0:1, direction = direction, quiet = TRUE)
  list(
    sensitivity = pROC::coords(curve, rates, "specificity")$sensitivity,
    specificity = pROC::coords(curve, rates, "sensitivity")$specificity
  )
}

query_binormal <- function(scores, labels) {
  smoothed <- pROC::smooth(pROC::roc(labels, scores, levels = 0:1, direction = "<", quiet = TRUE), n = 20000)
  list(coefficients = unname(coef(smoothed$model)), auc = unbox(as.numeric(pROC::auc(smoothed))))
}

query_sample_size <- function(auc, power, ratio, level, alternative) {
  size <- pROC::power.roc.test(auc = auc, power = power, kappa = ratio, sig.level = level, alternative = alternative)
  achieved <- pROC::power.roc.test(
    auc = auc, ncases = 30, ncontrols = 30 * ratio, sig.level = level, alternative = alternative
  )
  c(size$ncases, size$ncontrols, achieved$power)
}

# The p-value of McNemar's test within each class.
query_paired_classifiers <- function(a, b, reference) {
  sapply(1:0, function(class) {
    cells <- table(factor(a, 0:1)[reference == class], factor(b, 0:1)[reference == class])
    discordant <- c(cells[1, 2], cells[2, 1])
    if (sum(discordant) == 0) 1 else if (sum(discordant) < 25) binom.test(discordant)$p.value else mcnemar.test(cells)$p.value
  })
}

# The differences in sensitivity, specificity, PPV and NPV under a design, each with its standard error.
query_survey_paired_classifiers <- function(a, b, reference, weights, clusters, strata) {
  design <- survey::svydesign(
    ~clusters, strata = ~strata, weights = ~weights, nest = TRUE,
    data = data.frame(a, b, y = reference, ay = a * reference, by = b * reference, weights, clusters, strata)
  )
  differences <- survey::svycontrast(survey::svymean(~ a + b + y + ay + by, design), list(
    quote((ay - by) / y),
    quote((b - by - a + ay) / (1 - y)),
    quote(ay / a - by / b),
    quote((1 - a - y + ay) / (1 - a) - (1 - b - y + by) / (1 - b))
  ))
  list(estimates = unname(coef(differences)), standard_errors = unname(survey::SE(differences)))
}
