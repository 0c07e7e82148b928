// Runs a batch of starts against each other, and drops the losers early.
#ifndef TRAJMIX_SEARCH_RACE_H
#define TRAJMIX_SEARCH_RACE_H

#include <functional>
#include <vector>

#include "core/search/fate.h"

namespace trajmix {

struct Entry {
  const char* kind;
  std::function<Eigen::VectorXd(Worker&)> make;
};

struct Run {
  const char* kind = "";
  Eigen::VectorXd theta;
  double log_likelihood = 0;
  int iterations = 0;
  Fate fate = Fate::kFailed;
  // In increasing order.
  std::vector<double> class_sizes;

  // A better fate, or the same one and a likelihood that is higher by more than `margin`.
  bool beats(const Run& other, double margin = 0) const {
    return fate != other.fate ? fate < other.fate : log_likelihood > other.log_likelihood + margin;
  }
};

struct RaceRules {
  Bounds bounds;
  int max_iterations;
  // A start has converged when it expects to gain less than this.
  double tolerance;
  // How many starts run to the end whatever the others do.
  int finalists;
  // The best log-likelihood so far, or minus infinity.
  double record;
};

// What happens to a start depends on no other's timing, and so not on the threads.
std::vector<Run> race(const Likelihood& likelihood, const std::vector<Entry>& entries,
                      RaceRules rules, Worker& worker);

}  // namespace trajmix

#endif
