// Distances between state sequences, from and to R's memory.
#include <algorithm>

#include "core/sequences/distances.h"
#include "glue.h"

using namespace trajmix;
using namespace trajmix::sequences;

namespace {

Collection collection_of(const Rcpp::IntegerMatrix& codes) {
  return {codes.begin(), codes.nrow(), codes.ncol()};
}

// The costs are not copied, so they must already be doubles.
Measure measure_of(const Rcpp::List& measure, int longest, bool baseline) {
  SEXP substitution = measure["substitution"];
  SEXP indel = measure["indel"];
  const int states = Rf_length(indel);
  const std::ptrdiff_t square = static_cast<std::ptrdiff_t>(states) * states;
  const PairTable table{REAL(substitution), states, Rf_xlength(substitution) > square ? square : 0};
  const Rcpp::NumericVector period = measure["period_costs"];
  return {static_cast<Comparison>(Rcpp::as<int>(measure["comparison"])),
          {table, REAL(indel)},
          static_cast<Scaling>(Rcpp::as<int>(measure["scaling"])),
          {period[0], period[1], period[2]},
          longest,
          baseline ? baseline_sequence_kernels() : fastest_sequence_kernels()};
}

}  // namespace

// For each row, the place of its sequence among the distinct ones in dictionary order.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector engine_sequence_ranks(const Rcpp::IntegerMatrix& codes) {
  const Collection all = collection_of(codes);
  std::vector<int> rank(all.size());
  for (int place = 0; place < all.size(); ++place) rank[all.sorted()[place]] = place + 1;
  Rcpp::IntegerVector ranks(all.subjects());
  for (int i = 0; i < all.subjects(); ++i) ranks[i] = rank[all.distinct_of(i)];
  return ranks;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_distances_within(const Rcpp::IntegerMatrix& codes,
                                            const Rcpp::List& measure, int threads, bool baseline) {
  const R_xlen_t subjects = codes.nrow();
  Rcpp::NumericVector triangle(Rcpp::no_init(subjects * (subjects - 1) / 2));
  const Collection all = collection_of(codes);
  Workers workers(threads, glue::poll_interrupt);
  distances_within(all, measure_of(measure, all.longest(), baseline), triangle.begin(),
                   workers.main());
  return triangle;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix engine_distances_between(const Rcpp::IntegerMatrix& row_codes,
                                             const Rcpp::IntegerMatrix& column_codes,
                                             const Rcpp::List& measure, int threads,
                                             bool baseline) {
  Rcpp::NumericMatrix matrix(row_codes.nrow(), column_codes.nrow());
  const Collection rows = collection_of(row_codes);
  const Collection columns = collection_of(column_codes);
  const int longest = std::max(rows.longest(), columns.longest());
  Workers workers(threads, glue::poll_interrupt);
  distances_between(rows, columns, measure_of(measure, longest, baseline), matrix.begin(),
                    workers.main());
  return matrix;
}
