#include "core/clusters/density.h"

#include <algorithm>
#include <numeric>

namespace trajmix {

namespace {

// Sets of points that have been joined, each known by its first point.
class Components {
 public:
  explicit Components(int size) : parent_(size) { std::iota(parent_.begin(), parent_.end(), 0); }

  int first(int point) {
    while (parent_[point] != point) point = parent_[point] = parent_[parent_[point]];
    return point;
  }

  void join(int one, int other) {
    const int a = first(one);
    const int b = first(other);
    parent_[std::max(a, b)] = std::min(a, b);
  }

 private:
  std::vector<int> parent_;
};

// Calls `visit(i, j, level)` for each pair within a radius, with the first radius that holds it.
template <class Visit>
void for_close_pairs(const Distances& distances, const std::vector<double>& radii, Worker& worker,
                     Visit visit) {
  const double* next = distances.values;
  const double widest = radii.back();
  for (int i = 0; i < distances.size; ++i) {
    worker.checkpoint();
    for (int j = i + 1; j < distances.size; ++j, ++next) {
      if (*next > widest) continue;
      const auto is_short = [next](double radius) { return radius < *next; };
      visit(i, j, static_cast<int>(std::count_if(radii.begin(), radii.end(), is_short)));
    }
  }
}

// For each point, the first radius at which it is core, or their number.
std::vector<int> core_levels(const Distances& distances, const std::vector<double>& radii,
                             double least, Worker& worker) {
  const std::size_t count = radii.size();
  std::vector<double> gains(count * distances.size);
  for_close_pairs(distances, radii, worker, [&](int i, int j, int level) {
    gains[i * count + level] += distances.weights[j];
    gains[j * count + level] += distances.weights[i];
  });
  std::vector<int> levels(distances.size);
  for (int i = 0; i < distances.size; ++i) {
    double weight = distances.weights[i];
    for (std::size_t level = 0; level < count; ++level) {
      weight += gains[i * count + level];
      // A sample's weights may add up to `least` but for rounding.
      levels[i] += static_cast<int>(weight < least * (1 - 1e-12));
    }
  }
  return levels;
}

}  // namespace

void find_dense_cores(const Distances& distances, const std::vector<double>& radii, double least,
                      int* clusters, Worker& worker) {
  const auto count = static_cast<int>(radii.size());
  const std::vector<int> levels = core_levels(distances, radii, least, worker);
  std::vector<Components> joined(count, Components(distances.size));
  for_close_pairs(distances, radii, worker, [&](int i, int j, int level) {
    const int first = std::max({level, levels[i], levels[j]});
    if (first < count) joined[first].join(i, j);
  });
  // What one radius joins, every wider one joins too.
  Components all(distances.size);
  for (int level = 0; level < count; ++level, clusters += distances.size) {
    for (int i = 0; i < distances.size; ++i) all.join(i, joined[level].first(i));
    int found = 0;
    for (int i = 0; i < distances.size; ++i) {
      const int first = all.first(i);
      clusters[i] = levels[i] > level ? 0 : first == i ? ++found : clusters[first];
    }
  }
}

}  // namespace trajmix
