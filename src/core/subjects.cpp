#include "core/subjects.h"

#include <cstring>
#include <numeric>
#include <tuple>

#include "core/math/random.h"

namespace trajmix {

void DesignKey::add(double value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  hash = scramble(hash + bits + 1);
}

Subjects::Subjects(const std::vector<DesignKey>& keys, const double* weights)
    : size_(static_cast<int>(keys.size())) {
  std::vector<std::tuple<int, std::uint64_t, int, int, int>> sorted(keys.size());
  for (int i = 0; i < size(); ++i) {
    sorted[i] = {-keys[i].visits, keys[i].hash, -keys[i].singles, -keys[i].cells, i};
  }
  std::sort(sorted.begin(), sorted.end());
  std::array<int, kChunk> numbers{};
  Row own{};
  for (int first = 0; first < size(); first += kChunk) {
    const int count = std::min(kChunk, size() - first);
    for (int lane = 0; lane < count; ++lane) {
      numbers[lane] = std::get<4>(sorted[first + lane]);
      own[lane] = weights[numbers[lane]];
    }
    add_chunk(numbers.data(), own.data(), count);
  }
}

Subjects::Subjects(const Subjects& subjects, const int* offsets)
    : size_(offsets[subjects.size()]), first_wave_{0} {
  std::array<int, kChunk> numbers{};
  for (int chunk = 0; chunk < subjects.chunks(); ++chunk) {
    for (int wave = 0;; ++wave) {
      int count = 0;
      for (; count < subjects.filled(chunk); ++count) {
        const int subject = subjects.at(chunk, count);
        numbers[count] = offsets[subject] + wave;
        if (numbers[count] >= offsets[subject + 1]) break;
      }
      if (count == 0) break;
      add_chunk(numbers.data(), subjects.weight(chunk).data(), count);
    }
    first_wave_.push_back(chunks());
  }
}

void Subjects::add_chunk(const int* numbers, const double* weights, int count) {
  order_.insert(order_.end(), numbers, numbers + count);
  order_.insert(order_.end(), kChunk - count, numbers[count - 1]);
  filled_.push_back(count);
  std::copy_n(weights, count, weight_.emplace_back().begin());
  total_weight_ = std::accumulate(weights, weights + count, total_weight_);
}

}  // namespace trajmix
