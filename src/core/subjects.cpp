#include "core/subjects.h"

#include <cstring>
#include <tuple>

#include "core/math/random.h"

namespace trajmix {

void DesignKey::add(double value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  hash = scramble(hash + bits + 1);
}

Subjects::Subjects(const std::vector<DesignKey>& keys, const double* weights)
    : order_(keys.size()), weight_((keys.size() + kChunk - 1) / kChunk) {
  std::vector<std::tuple<int, std::uint64_t, int, int, int>> sorted(keys.size());
  for (int i = 0; i < size(); ++i) {
    sorted[i] = {-keys[i].visits, keys[i].hash, -keys[i].singles, -keys[i].cells, i};
  }
  std::sort(sorted.begin(), sorted.end());
  for (int i = 0; i < size(); ++i) {
    order_[i] = std::get<4>(sorted[i]);
    weight_[i / kChunk][i % kChunk] = weights[order_[i]];
    total_weight_ += weights[order_[i]];
  }
}

}  // namespace trajmix
