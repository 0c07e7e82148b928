// Calls into the clustering of distances. Points and clusters count from 1 in R.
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
  add_cluster_sums(distances, shifted(cluster, -1).data(), squared, sums.begin(), workers.main());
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
  std::vector<Medoids> found(starts.size());
  {
    Workers workers(threads, glue::poll_interrupt);
    workers.main().for_each(static_cast<int>(starts.size()), [&](int i, Worker& worker) {
      found[i] = swap_medoids(distances, shifted(starts[i], -1), worker);
    });
  }
  Rcpp::List results;
  for (const Medoids& medoids : found) {
    results.push_back(Rcpp::List::create(Named("medoids") = shifted(medoids.points, 1),
                                         Named("cost") = medoids.cost));
  }
  return results;
}
