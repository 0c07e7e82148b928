#include "core/clusters/medoids.h"

#include <algorithm>
#include <cmath>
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
        banks_of_(size_),
        found_{std::move(start), std::vector<int>(size_)} {
    for (std::size_t m = 0; m < to_medoids_.size(); ++m) {
      const double* row = rows[found_.points[m]];
      to_medoids_[m].assign(row, row + size_);
    }
    assign();
  }

  // Makes the candidate's best swap, if that helps.
  void offer(int candidate, const double* row) {
    ++refused_;
    if (found_.points[found_.nearest[candidate]] == candidate) return;
    price(row);
    const auto best = std::min_element(change_.begin(), change_.end()) - change_.begin();
    if (found_.cost == 0 || change_[best] >= -kLeastGain * found_.cost) return;
    found_.points[best] = candidate;
    to_medoids_[best].assign(row, row + size_);
    assign();
    refused_ = 0;
  }

  bool is_settled() const { return refused_ >= size_; }
  const Medoids& found() const { return found_; }

 private:
  // A point that is nearer to the candidate gains whichever medoid goes. Any other loses only if
  // its own does, and then moves to the candidate or to its second.
  void price(const double* row) {
    banks_.assign(to_medoids_.size() * kBanks, 0);
    double shared = 0;
    for (int i = 0; i < size_; ++i) {
      const double step = std::min(row[i], second_[i]) - first_[i];
      // The larger of it and zero, without a branch that could not be predicted.
      const double loss = (step + std::abs(step)) / 2;
      shared += weights_[i] * (step - loss);
      banks_[banks_of_[i]] += weights_[i] * loss;
    }
    change_.assign(to_medoids_.size(), shared);
    for (std::size_t bank = 0; bank < banks_.size(); ++bank) change_[bank / kBanks] += banks_[bank];
  }

  void assign() {
    const auto count = static_cast<int>(to_medoids_.size());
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
      banks_of_[i] = found_.nearest[i] * kBanks + i % kBanks;
    }
  }

  const double* weights_;
  int size_;
  std::vector<std::vector<double>> to_medoids_;
  std::vector<double> first_, second_;
  std::vector<int> banks_of_;
  // By medoid: what the cost would gain with the candidate in its place.
  std::vector<double> change_, banks_;
  int refused_ = 0;
  Medoids found_;
};

// What the cost would be with each point as a further medoid.
std::vector<double> costs_with(const Distances& distances, const std::vector<double>& nearest,
                               Worker& worker) {
  std::vector<double> costs(distances.size);
  const double* next = distances.values;
  for (int i = 0; i < distances.size; ++i) {
    worker.checkpoint();
    const double weight = distances.weights[i];
    const double own = nearest[i];
    double cost = 0;
    for (int j = i + 1; j < distances.size; ++j, ++next) {
      cost += distances.weights[j] * std::min(*next, nearest[j]);
      costs[j] += weight * std::min(*next, own);
    }
    costs[i] += cost;
  }
  return costs;
}

// So many starts share each pass over the distances.
constexpr int kTogether = 6;

}  // namespace

std::vector<int> greedy_medoids(const Distances& distances, int count, Worker& worker) {
  DistanceRows rows(distances);
  std::vector<double> nearest(distances.size, kFar);
  std::vector<int> medoids;
  while (static_cast<int>(medoids.size()) < count) {
    std::vector<double> costs = costs_with(distances, nearest, worker);
    for (const int medoid : medoids) costs[medoid] = kFar;
    int best = 0;
    for (int candidate = 1; candidate < distances.size; ++candidate) {
      if (costs[candidate] < costs[best] * (1 - kLeastGain)) best = candidate;
    }
    medoids.push_back(best);
    const double* row = rows[best];
    for (int i = 0; i < distances.size; ++i) nearest[i] = std::min(row[i], nearest[i]);
  }
  return medoids;
}

std::vector<Medoids> swap_medoids(const Distances& distances,
                                  const std::vector<std::vector<int>>& starts, Worker& worker) {
  const auto count = static_cast<int>(starts.size());
  const int groups = (count + kTogether - 1) / kTogether;
  std::vector<Medoids> found(count);
  worker.for_each(groups, [&](int group, Worker& own) {
    DistanceRows rows(distances);
    std::vector<Swapper> swappers;
    for (int i = group; i < count; i += groups) swappers.emplace_back(distances, starts[i], rows);
    const auto is_settled = [](const Swapper& swapper) { return swapper.is_settled(); };
    for (int candidate = 0; !std::all_of(swappers.begin(), swappers.end(), is_settled);
         candidate = (candidate + 1) % distances.size) {
      own.checkpoint();
      for (Swapper& swapper : swappers) {
        if (!swapper.is_settled()) swapper.offer(candidate, rows[candidate]);
      }
    }
    for (int i = group; i < count; i += groups) found[i] = swappers[i / groups].found();
  });
  return found;
}

}  // namespace trajmix
