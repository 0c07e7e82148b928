// Weighted k-medoids: the points whose weighted distance to their nearest members is least.
#ifndef TRAJMIX_CLUSTERS_MEDOIDS_H
#define TRAJMIX_CLUSTERS_MEDOIDS_H

#include <vector>

#include "core/clusters/distances.h"

namespace trajmix {

struct Medoids {
  std::vector<int> points;
  // For each point, its place in `points`.
  std::vector<int> nearest;
  double cost = 0;
};

// Adds, one at a time, the medoid that lowers the cost most. Any first few are a start too.
std::vector<int> greedy_medoids(const Distances& distances, int count, Worker& worker);

// From each start of two or more distinct points, until no swap of a medoid for another point
// lowers the cost.
std::vector<Medoids> swap_medoids(const Distances& distances,
                                  const std::vector<std::vector<int>>& starts, Worker& worker);

}  // namespace trajmix

#endif
