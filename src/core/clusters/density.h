// The core points of DBSCAN and their clusters, for many radii at once.
#ifndef TRAJMIX_CLUSTERS_DENSITY_H
#define TRAJMIX_CLUSTERS_DENSITY_H

#include <vector>

#include "core/clusters/distances.h"

namespace trajmix {

// A point is core if a weight of `least` lies within the radius, its own included, and core points
// within the radius of each other share a cluster. `radii` rise. `clusters` gets a column for each:
// 0 for a point that is not core, and otherwise a number from 1, in order of first appearance.
void find_dense_cores(const Distances& distances, const std::vector<double>& radii, double least,
                      int* clusters, Worker& worker);

}  // namespace trajmix

#endif
