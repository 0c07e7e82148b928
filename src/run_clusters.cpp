// Calls into the clustering of distances. Points and clusters count from 1 in R.
#include "core/clusters/medoids.h"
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

}  // namespace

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
  Rcpp::NumericVector costs(Rcpp::no_init(dist.size()));
  Workers workers(1, glue::poll_interrupt);
  ward_costs(distances_of(dist, weights), squared, costs.begin(), workers.main());
  costs.attr("Size") = static_cast<int>(weights.size());
  costs.attr("class") = "dist";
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
