// The whole search for the best maximum.
#ifndef TRAJMIX_SEARCH_SEARCH_H
#define TRAJMIX_SEARCH_SEARCH_H

#include <atomic>
#include <cstdint>
#include <vector>

#include "core/search/race.h"

namespace trajmix {

// Log-likelihoods this close count as the same maximum.
constexpr double kSameMaximum = 0.01;

struct SearchOptions {
  // The least number of starts, besides those supplied. With none, only those are run.
  int starts;
  // The least instead, where other solutions are all far below the best, and where one is close.
  int clear_starts;
  int crowded_starts;
  int max_iterations;
  std::uint64_t seed;
  Bounds bounds;
  // Whether new starts only perturb the best of those supplied.
  bool is_nearby;
  // Null, or the penalty of the full model. Those with fewer classes, on the way to it, have none.
  const Prior* prior;
};

// Written by the search and read by the thread that reports on it.
struct Progress {
  std::atomic<int> started{0};
  std::atomic<int> planned{0};
};

// Returns every start of the model itself, in the order made. The values of `layout` are a rough
// guess for a model of one class.
std::vector<Run> search(const Model& model, const Layout& layout,
                        const std::vector<Table>& supplied, const SearchOptions& options,
                        Progress& progress, Worker& worker);

}  // namespace trajmix

#endif
