#include "core/clusters/medoids.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace trajmix {

namespace {

constexpr double kFar = std::numeric_limits<double>::infinity();
// A relative gain below this is rounding, which could otherwise swap for ever.
constexpr double kLeastGain = 1e-11;

// Schubert and Rousseeuw's bookkeeping: with each point's two nearest medoids at hand, one pass
// over a candidate's distances prices its swap with every medoid.
class Swapper {
 public:
  Swapper(const Distances& distances, std::vector<int> start, DistanceRows& rows)
      : weights_(distances.weights),
        size_(distances.size),
        to_medoids_(start.size()),
        first_(size_),
        second_(size_),
        found_{std::move(start), std::vector<int>(size_)} {
    for (std::size_t m = 0; m < to_medoids_.size(); ++m) {
      const double* row = rows[found_.points[m]];
      to_medoids_[m].assign(row, row + size_);
    }
    assign();
  }

  // Makes the candidate's best swap, if that helps.
  bool offer(int candidate, const double* row) {
    if (found_.points[found_.nearest[candidate]] == candidate) return false;
    change_ = removal_;
    double shared = 0;
    for (int i = 0; i < size_; ++i) {
      const double distance = std::min(row[i], second_[i]);
      shared += weights_[i] * (std::min(distance, first_[i]) - first_[i]);
      change_[found_.nearest[i]] += weights_[i] * (std::max(distance, first_[i]) - second_[i]);
    }
    const auto best = std::min_element(change_.begin(), change_.end()) - change_.begin();
    if (found_.cost == 0 || change_[best] + shared >= -kLeastGain * found_.cost) return false;
    found_.points[best] = candidate;
    to_medoids_[best].assign(row, row + size_);
    assign();
    return true;
  }

  const Medoids& found() const { return found_; }

 private:
  void assign() {
    const auto count = static_cast<int>(to_medoids_.size());
    removal_.assign(count, 0);
    found_.cost = 0;
    for (int i = 0; i < size_; ++i) {
      first_[i] = second_[i] = kFar;
      for (int m = 0; m < count; ++m) {
        const double distance = to_medoids_[m][i];
        second_[i] = std::min(second_[i], std::max(first_[i], distance));
        if (distance < first_[i] || found_.points[m] == i) found_.nearest[i] = m;
        first_[i] = std::min(first_[i], distance);
      }
      found_.cost += weights_[i] * first_[i];
      removal_[found_.nearest[i]] += weights_[i] * (second_[i] - first_[i]);
    }
  }

  const double* weights_;
  int size_;
  std::vector<std::vector<double>> to_medoids_;
  std::vector<double> first_, second_;
  // By medoid: what the cost would gain without it, and with the candidate in its place.
  std::vector<double> removal_, change_;
  Medoids found_;
};

}  // namespace

std::vector<int> greedy_medoids(const Distances& distances, int count, Worker& worker) {
  DistanceRows rows(distances);
  std::vector<double> nearest(distances.size, kFar);
  std::vector<int> medoids;
  while (static_cast<int>(medoids.size()) < count) {
    int best = 0;
    double least = kFar;
    for (int candidate = 0; candidate < distances.size; ++candidate) {
      worker.checkpoint();
      if (std::find(medoids.begin(), medoids.end(), candidate) != medoids.end()) continue;
      const double* row = rows[candidate];
      double cost = 0;
      for (int i = 0; i < distances.size; ++i) {
        cost += distances.weights[i] * std::min(row[i], nearest[i]);
      }
      if (cost < least * (1 - kLeastGain)) {
        least = cost;
        best = candidate;
      }
    }
    medoids.push_back(best);
    const double* row = rows[best];
    for (int i = 0; i < distances.size; ++i) nearest[i] = std::min(row[i], nearest[i]);
  }
  return medoids;
}

Medoids swap_medoids(const Distances& distances, std::vector<int> start, Worker& worker) {
  DistanceRows rows(distances);
  Swapper swapper(distances, std::move(start), rows);
  int refused = 0;
  for (int candidate = 0; refused < distances.size; candidate = (candidate + 1) % distances.size) {
    worker.checkpoint();
    refused = swapper.offer(candidate, rows[candidate]) ? 0 : refused + 1;
  }
  return swapper.found();
}

}  // namespace trajmix
