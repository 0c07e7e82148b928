// Distances between points whose values may be missing.
#ifndef TRAJMIX_CLUSTERS_METRICS_H
#define TRAJMIX_CLUSTERS_METRICS_H

#include <cstddef>
#include <string>

#include "core/workers.h"

namespace trajmix {

// Each point's values lie together. NaN is missing.
struct Points {
  const double* values;
  int width;
  int count;

  const double* operator[](int point) const {
    return values + static_cast<std::size_t>(point) * width;
  }
};

// Two points are compared on the values that both have, and are infinitely far apart without any.
// "minkowski" scales the sum up to all values. "chord" is half the squared Euclidean distance: for
// unit vectors, one minus their cosine. "gower" is the mean of differences capped at 1, so whole
// numbers act as labels. "jaccard" is for 0 and 1.
struct Metric {
  std::string name;
  double power;
};

// Into the lower triangle, by columns.
void distances_among(const Metric& metric, const Points& points, double* out, Worker& worker);
// Into a matrix with a column for each point of `to`.
void distances_between(const Metric& metric, const Points& from, const Points& to, double* out,
                       Worker& worker);

}  // namespace trajmix

#endif
