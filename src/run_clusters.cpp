// Calls into the clustering of distances. Points and clusters count from 1 in R.
#include <algorithm>
#include <cmath>

#include "core/clusters/density.h"
#include "core/clusters/medoids.h"
#include "core/clusters/metrics.h"
#include "glue.h"

using namespace trajmix;
using Rcpp::Named;

namespace {

Distances distances_of(const Rcpp::NumericVector& dist, const Rcpp::NumericVector& weights) {
  const R_xlen_t size = weights.size();
  if (dist.size() != size * (size - 1) / 2) Rcpp::stop("The distances do not match the weights.");
  return {dist.begin(), weights.begin(), static_cast<int>(size)};
}

std::vector<int> shifted(std::vector<int> numbers, int by) {
  for (int& number : numbers) number += by;
  return numbers;
}

Metric metric_of(const Rcpp::List& metric) {
  return {Rcpp::as<std::string>(metric["name"]), metric["power"]};
}

Points points_of(const Rcpp::NumericMatrix& columns) {
  return {columns.begin(), columns.nrow(), columns.ncol()};
}

Rcpp::NumericVector new_dist(R_xlen_t size) {
  Rcpp::NumericVector dist(Rcpp::no_init(size * (size - 1) / 2));
  dist.attr("Size") = static_cast<int>(size);
  dist.attr("Diag") = false;
  dist.attr("Upper") = false;
  dist.attr("class") = "dist";
  return dist;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector metric_among(const Rcpp::List& metric, const Rcpp::NumericMatrix& points,
                                 int threads) {
  Rcpp::NumericVector dist = new_dist(points.ncol());
  Workers workers(threads, glue::poll_interrupt);
  distances_among(metric_of(metric), points_of(points), dist.begin(), workers.main());
  return dist;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix metric_between(const Rcpp::List& metric, const Rcpp::NumericMatrix& from,
                                   const Rcpp::NumericMatrix& to, int threads) {
  Rcpp::NumericMatrix distances(Rcpp::no_init(from.ncol(), to.ncol()));
  Workers workers(threads, glue::poll_interrupt);
  distances_between(metric_of(metric), points_of(from), points_of(to), distances.begin(),
                    workers.main());
  return distances;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix dist_cluster_sums(const Rcpp::NumericVector& dist,
                                      const Rcpp::NumericVector& weights,
                                      const std::vector<int>& cluster, int clusters, bool squared) {
  const Distances distances = distances_of(dist, weights);
  Rcpp::NumericMatrix sums(distances.size, clusters);
  Workers workers(1, glue::poll_interrupt);
  add_cluster_sums(distances, shifted(cluster, -1).data(), clusters, squared, sums.begin(),
                   workers.main());
  return sums;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector dist_ward_costs(const Rcpp::NumericVector& dist,
                                    const Rcpp::NumericVector& weights, bool squared) {
  Rcpp::NumericVector costs = new_dist(weights.size());
  Workers workers(1, glue::poll_interrupt);
  ward_costs(distances_of(dist, weights), squared, costs.begin(), workers.main());
  return costs;
}

// [[Rcpp::export(rng = false)]]
std::vector<int> dist_greedy_medoids(const Rcpp::NumericVector& dist,
                                     const Rcpp::NumericVector& weights, int count) {
  Workers workers(1, glue::poll_interrupt);
  return shifted(greedy_medoids(distances_of(dist, weights), count, workers.main()), 1);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List dist_swap_medoids(const Rcpp::NumericVector& dist, const Rcpp::NumericVector& weights,
                             const std::vector<std::vector<int>>& starts, int threads) {
  const Distances distances = distances_of(dist, weights);
  std::vector<std::vector<int>> own(starts.size());
  for (std::size_t i = 0; i < own.size(); ++i) own[i] = shifted(starts[i], -1);
  const std::vector<Medoids> found =
      swap_medoids(distances, own, Workers(threads, glue::poll_interrupt).main());
  Rcpp::List results;
  for (const Medoids& medoids : found) {
    results.push_back(Rcpp::List::create(Named("medoids") = shifted(medoids.points, 1),
                                         Named("cost") = medoids.cost));
  }
  return results;
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerMatrix dist_dense_cores(const Rcpp::NumericVector& dist,
                                     const Rcpp::NumericVector& weights,
                                     const std::vector<double>& radii, double least) {
  const Distances distances = distances_of(dist, weights);
  Rcpp::IntegerMatrix clusters(distances.size, static_cast<int>(radii.size()));
  Workers workers(1, glue::poll_interrupt);
  find_dense_cores(distances, radii, least, clusters.begin(), workers.main());
  return clusters;
}

// For each row of `x`, the first of the nearest rows of `centres`.
// [[Rcpp::export(rng = false)]]
std::vector<int> nearest_centres(const Rcpp::NumericMatrix& x, const Rcpp::NumericMatrix& centres) {
  if (x.ncol() != centres.ncol()) Rcpp::stop("The points do not match the centres.");
  const int width = x.ncol();
  const int count = centres.nrow();
  std::vector<int> nearest(x.nrow());
  std::vector<double> squares(count);
  for (int i = 0; i < x.nrow(); ++i) {
    std::fill(squares.begin(), squares.end(), 0);
    for (int j = 0; j < width; ++j) {
      const double value = x.begin()[i + static_cast<R_xlen_t>(j) * x.nrow()];
      const double* centre = centres.begin() + static_cast<R_xlen_t>(j) * count;
      for (int k = 0; k < count; ++k) squares[k] += (value - centre[k]) * (value - centre[k]);
    }
    const auto least = std::min_element(squares.begin(), squares.end());
    nearest[i] = std::isnan(*least) ? NA_INTEGER : 1 + static_cast<int>(least - squares.begin());
  }
  return nearest;
}
