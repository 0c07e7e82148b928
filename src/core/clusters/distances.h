// Distances between weighted points, held as R's `dist` holds them, and sums over them.
#ifndef TRAJMIX_CLUSTERS_DISTANCES_H
#define TRAJMIX_CLUSTERS_DISTANCES_H

#include <cstddef>
#include <vector>

#include "core/workers.h"

namespace trajmix {

struct Distances {
  // Each point's distances to all later ones, point after point.
  const double* values;
  const double* weights;
  int size;

  // Where the distance between `point` and `point + 1` is held.
  std::size_t offset(int point) const {
    const auto i = static_cast<std::size_t>(point);
    return i * (2 * static_cast<std::size_t>(size) - i - 1) / 2;
  }
};

// Whole rows of the square matrix. Half of a row is scattered over the triangle, but those of
// successive points lie side by side, so they are gathered together.
class DistanceRows {
 public:
  explicit DistanceRows(const Distances& distances);
  // Valid until the next call.
  const double* operator[](int point);

 private:
  static constexpr int kBlock = 32;
  void gather(int first);

  const Distances& distances_;
  std::vector<double> rows_;
  int first_ = -1;
};

// A sum that is split over so many accumulators need not wait for each addition in turn.
constexpr int kBanks = 4;

// Adds to `sums`, which has a column for each cluster, every point's weighted sum of distances (or
// of their squares) to the cluster's members. Clusters count from 0.
void add_cluster_sums(const Distances& distances, const int* cluster, int clusters, bool squared,
                      double* sums, Worker& worker);

// Twice what joining each pair would add to the discrepancy, which is where Ward's recurrence must
// start if a point of weight w is to act as w equal points.
void ward_costs(const Distances& distances, bool squared, double* costs, Worker& worker);

}  // namespace trajmix

#endif
