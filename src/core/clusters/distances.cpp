#include "core/clusters/distances.h"

#include <algorithm>

namespace trajmix {

DistanceRows::DistanceRows(const Distances& distances)
    : distances_(distances), rows_(static_cast<std::size_t>(kBlock) * distances.size) {}

const double* DistanceRows::operator[](int point) {
  const int first = point - point % kBlock;
  if (first != first_) gather(first);
  return rows_.data() + static_cast<std::size_t>(point - first) * distances_.size;
}

void DistanceRows::gather(int first) {
  const auto size = static_cast<std::size_t>(distances_.size);
  const int end = std::min(first + kBlock, distances_.size);
  for (int other = 0; other < end; ++other) {
    const double* later = distances_.values + distances_.offset(other);
    for (int point = std::max(first, other + 1); point < end; ++point) {
      rows_[(point - first) * size + other] = later[point - other - 1];
    }
  }
  for (int point = first; point < end; ++point) {
    double* own = rows_.data() + (point - first) * size + point;
    *own = 0;
    std::copy_n(distances_.values + distances_.offset(point), size - point - 1, own + 1);
  }
  first_ = first;
}

void add_cluster_sums(const Distances& distances, const int* cluster, int clusters, bool squared,
                      double* sums, Worker& worker) {
  const auto size = static_cast<std::size_t>(distances.size);
  const double* next = distances.values;
  std::vector<double> banks;
  for (std::size_t i = 0; i < size; ++i) {
    worker.checkpoint();
    double* to_own = sums + cluster[i] * size;
    const double weight = distances.weights[i];
    banks.assign(static_cast<std::size_t>(clusters) * kBanks, 0);
    for (std::size_t j = i + 1; j < size; ++j, ++next) {
      const double distance = squared ? *next * *next : *next;
      to_own[j] += weight * distance;
      banks[static_cast<std::size_t>(cluster[j]) * kBanks + j % kBanks] +=
          distances.weights[j] * distance;
    }
    for (std::size_t bank = 0; bank < banks.size(); ++bank)
      sums[bank / kBanks * size + i] += banks[bank];
  }
}

void ward_costs(const Distances& distances, bool squared, double* costs, Worker& worker) {
  const double* weights = distances.weights;
  const double* next = distances.values;
  for (int i = 0; i < distances.size; ++i) {
    worker.checkpoint();
    for (int j = i + 1; j < distances.size; ++j, ++next) {
      const double distance = squared ? *next * *next : *next;
      *costs++ = distance * (2 * weights[i] * weights[j] / (weights[i] + weights[j]));
    }
  }
}

}  // namespace trajmix
