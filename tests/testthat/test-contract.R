# A new model joins by calling test_contract(), here or in its own test file, and by a row in
# helper-grid-models.R.

data <- growth_data(n = 90, shares = c(5, 3, 2), visits = 6)[-c(2, 9, 10), ]
models <- list(
  `one class` = function() fit_growth(data, ng = 1),
  `mixed` = function() fit_growth(data, y ~ time + dose, ng = 3, mixture = ~time, classmb = ~x),
  `proportional` = function() fit_growth(data, covariance = "proportional", residual = "time"),
  `weighted, without random effects` = function() {
    fit_growth(transform(data, w = 1 + id %% 2), random = ~ -1, cor = "class_ar1", weights = "w")
  }
)

for (name in names(models)) test_contract(name, models[[name]](), data)

for (name in c("censored on both sides, by class", "ZIP, by class", "binomial", "ordinal probit", "nominal")) {
  data <- family_data(family_cases[[name]], n = 90, irregular = name == "nominal")[-c(2, 9, 10), ]
  test_contract(name, fit_case(family_cases[[name]], data), data)
}

data <- with_never_users(family_data(family_cases$binary, visits = 10))
test_contract("unequal orders", fit_case(family_cases$binary, data, ng = 3, order = c(1, -1, 2)), data)
