// Arithmetic on R's matrices that methods repeat for each direction of the delta method, or for
// each estimate of some draws. Rows count from 1 in R.
#include <algorithm>
#include <cmath>
#include <vector>

#include "core/math/normal_steps.h"
#include "glue.h"

namespace {

const double* column_of(const Rcpp::NumericMatrix& values, int column) {
  return values.begin() + static_cast<R_xlen_t>(column) * values.nrow();
}

// The values of a column that are not missing, in rising order.
void sort_column(const Rcpp::NumericMatrix& values, int column, std::vector<double>& sorted) {
  const double* own = column_of(values, column);
  sorted.assign(own, own + values.nrow());
  sorted.erase(std::remove_if(sorted.begin(), sorted.end(), [](double x) { return std::isnan(x); }),
               sorted.end());
  std::sort(sorted.begin(), sorted.end());
}

// Type 6 of quantile(). A position within rounding of a value's own gives that value.
double quantile_of(const std::vector<double>& sorted, double probability) {
  if (sorted.empty()) return NA_REAL;
  const auto size = static_cast<double>(sorted.size());
  const double position = std::clamp(probability * (size + 1), 1.0, size);
  const auto below = static_cast<std::size_t>(position + 1e-9);
  const double share = position - static_cast<double>(below);
  const double low = sorted[below - 1];
  return share < 1e-9 || low == sorted[below] ? low : (1 - share) * low + share * sorted[below];
}

void check_rows(const Rcpp::IntegerVector& rows, int count) {
  const auto is_outside = [count](int row) { return row < 1 || row > count; };
  if (std::any_of(rows.begin(), rows.end(), is_outside)) Rcpp::stop("There is no such row.");
}

}  // namespace

// Probabilities in proportion to the exponentials of each row.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix normalise_logs(const Rcpp::NumericMatrix& logs) {
  Rcpp::NumericMatrix result = Rcpp::clone(logs);
  const R_xlen_t rows = logs.nrow();
  const R_xlen_t size = logs.size();
  double* cells = result.begin();
  for (R_xlen_t row = 0; row < rows; ++row) {
    double top = -HUGE_VAL;
    double sum = 0;
    for (R_xlen_t i = row; i < size; i += rows) top = std::max(top, cells[i]);
    for (R_xlen_t i = row; i < size; i += rows) {
      cells[i] = std::exp(cells[i] - top);
      sum += cells[i];
    }
    for (R_xlen_t i = row; i < size; i += rows) cells[i] /= sum;
  }
  return result;
}

// For each pair of a `source` and a `unit`, the product of those rows of `values` and
// `probabilities`.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector mix_rows(const Rcpp::NumericMatrix& values,
                             const Rcpp::NumericMatrix& probabilities,
                             const Rcpp::IntegerVector& source, const Rcpp::IntegerVector& unit) {
  if (source.size() != unit.size() || values.ncol() != probabilities.ncol()) {
    Rcpp::stop("The values do not match the probabilities.");
  }
  check_rows(source, values.nrow());
  check_rows(unit, probabilities.nrow());
  const R_xlen_t size = unit.size();
  Rcpp::NumericVector result(size);
  double* sums = result.begin();
  const int* sources = source.begin();
  const int* units = unit.begin();
  for (int k = 0; k < values.ncol(); ++k) {
    const double* value = column_of(values, k);
    const double* probability = column_of(probabilities, k);
    for (R_xlen_t i = 0; i < size; ++i)
      sums[i] += value[sources[i] - 1] * probability[units[i] - 1];
  }
  return result;
}

// For each normal variable, the mean sum of the `steps` whose `cuts` it exceeds.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector normal_steps(const Rcpp::NumericVector& mean, const Rcpp::NumericVector& sd,
                                 const Rcpp::NumericVector& cuts,
                                 const Rcpp::NumericVector& steps) {
  Rcpp::NumericVector result(mean.size());
  trajmix::sum_normal_steps({mean.begin(), sd.begin(), static_cast<std::size_t>(mean.size())},
                            {cuts.begin(), steps.begin(), static_cast<int>(cuts.size())},
                            result.begin());
  return result;
}

// A row for each column of `values`, and a column for each of the `probabilities`.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix column_quantiles(const Rcpp::NumericMatrix& values,
                                     const std::vector<double>& probabilities) {
  Rcpp::NumericMatrix result(values.ncol(), static_cast<int>(probabilities.size()));
  std::vector<double> sorted;
  for (int j = 0; j < values.ncol(); ++j) {
    sort_column(values, j, sorted);
    for (int i = 0; i < result.ncol(); ++i) result(j, i) = quantile_of(sorted, probabilities[i]);
  }
  return result;
}

// For each row, the least over columns of its rank from either end. Ties take their highest rank.
// [[Rcpp::export(rng = false)]]
std::vector<int> row_depths(const Rcpp::NumericMatrix& values) {
  std::vector<int> depths(values.nrow(), values.nrow());
  std::vector<double> sorted;
  for (int j = 0; j < values.ncol(); ++j) {
    sort_column(values, j, sorted);
    const double* own = column_of(values, j);
    for (std::size_t i = 0; i < depths.size(); ++i) {
      const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), own[i]);
      depths[i] = std::min(depths[i],
                           static_cast<int>(std::min(last - sorted.begin(), sorted.end() - first)));
    }
  }
  return depths;
}
