// Passes over long columns, for which R would allocate many more of the same length.
#include <Rcpp/Lightest>
#include <cstring>
#include <unordered_map>

#include "core/subjects.h"

namespace {

// Calls `action(values)` with R's own array of integers, logicals or doubles.
template <typename Action>
void with_numbers(SEXP vector, Action action) {
  if (TYPEOF(vector) == REALSXP) return action(REAL(vector));
  action(INTEGER(vector));
}

template <typename Action>
void with_values(SEXP vector, Action action) {
  if (TYPEOF(vector) == STRSXP) return action(STRING_PTR_RO(vector));
  with_numbers(vector, action);
}

bool is_missing(int value) { return value == NA_INTEGER; }
bool is_missing(double value) { return std::isnan(value); }
bool is_missing(SEXP value) { return value == NA_STRING; }

template <typename Value>
bool are_equal(Value a, Value b) {
  return a == b;
}
bool are_equal(SEXP a, SEXP b) {
  return a == b || std::strcmp(Rf_translateCharUTF8(a), Rf_translateCharUTF8(b)) == 0;
}

// Calls `action(unit, value, step)` with every value, and its distance from the next unit's.
template <typename Action>
void for_values(const Rcpp::List& matrices, int units, Action action) {
  for (SEXP matrix : matrices) {
    const R_xlen_t step = Rf_nrows(matrix) / units;
    with_numbers(matrix, [&](const auto* value) {
      for (const auto* end = value + Rf_xlength(matrix); value < end;) {
        for (int unit = 0; unit < units; ++unit) {
          for (R_xlen_t i = 0; i < step; ++i) action(unit, value++, step);
        }
      }
    });
  }
}

}  // namespace

// TRUE for the first element, and NA beside a missing one.
// [[Rcpp::export(rng = false)]]
Rcpp::LogicalVector differs_from_last(SEXP x) {
  const R_xlen_t size = Rf_xlength(x);
  Rcpp::LogicalVector result(Rcpp::no_init(size));
  if (size == 0) return result;
  int* const differs = result.begin();
  differs[0] = 1;
  with_values(x, [&](const auto* values) {
    for (R_xlen_t i = 1; i < size; ++i) {
      differs[i] = is_missing(values[i]) || is_missing(values[i - 1])
                       ? NA_LOGICAL
                       : static_cast<int>(!are_equal(values[i], values[i - 1]));
    }
  });
  return result;
}

// For each of the `subjects`, the `source` row of its value, or NA, and whether it `varies`.
// [[Rcpp::export(rng = false)]]
Rcpp::List subject_sources(SEXP column, const Rcpp::IntegerVector& rows,
                           const Rcpp::IntegerVector& subject, int subjects) {
  Rcpp::IntegerVector source(subjects, NA_INTEGER);
  Rcpp::LogicalVector varies(subjects);
  with_values(column, [&](const auto* values) {
    for (R_xlen_t i = 0; i < rows.size(); ++i) {
      if (is_missing(values[rows[i] - 1])) continue;
      int& known = source[subject[i] - 1];
      if (!is_missing(known) && !are_equal(values[known - 1], values[rows[i] - 1])) {
        varies[subject[i] - 1] = 1;
      }
      known = rows[i];
    }
  });
  return Rcpp::List::create(Rcpp::Named("source") = source, Rcpp::Named("varies") = varies);
}

// For each unit, the first that has the same values. Each of the `matrices` has equally many
// consecutive rows for every unit.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector first_alike(const Rcpp::List& matrices, int units) {
  if (units == 0) return {};
  std::vector<trajmix::DesignKey> keys(units);
  for_values(matrices, units,
             [&](int unit, const auto* value, R_xlen_t /*step*/) { keys[unit].add(*value); });
  std::unordered_map<std::uint64_t, int> firsts;
  std::vector<int> first(units);
  for (int unit = 0; unit < units; ++unit) {
    first[unit] = firsts.emplace(keys[unit].hash, unit).first->second;
  }
  // Equal hashes are no proof.
  for_values(matrices, units, [&](int unit, const auto* value, R_xlen_t step) {
    if (*value != value[(first[unit] - unit) * step]) first[unit] = unit;
  });
  for (int& number : first) ++number;
  return Rcpp::wrap(first);
}

// Weighted sums that tell one set of observations from another. Subject i has those from
// offsets[i] up to offsets[i + 1].
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector outcome_fingerprint(SEXP y, const Rcpp::IntegerVector& offsets,
                                        const Rcpp::NumericVector& weights,
                                        const Rcpp::NumericVector& counts) {
  std::array<double, 4> sums{};
  with_numbers(y, [&](const auto* values) {
    for (R_xlen_t subject = 0; subject < weights.size(); ++subject) {
      double total = 0;
      double squares = 0;
      for (int i = offsets[subject]; i < offsets[subject + 1]; ++i) {
        total += values[i];
        squares += static_cast<double>(values[i]) * values[i];
      }
      const double weight = weights[subject];
      const double visits = offsets[subject + 1] - offsets[subject];
      sums[0] += weight * total;
      sums[1] += weight * squares;
      sums[2] += weight * weight * squares / std::max(1.0, counts[subject]);
      sums[3] += weight * visits * visits;
    }
  });
  return {sums.begin(), sums.end()};
}
