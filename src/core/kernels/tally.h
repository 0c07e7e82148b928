// Table look-ups for a Tally. Lanes run across classes here, so that none needs a gather.
#ifndef TRAJMIX_KERNELS_TALLY_H
#define TRAJMIX_KERNELS_TALLY_H

#include "core/kernels/vec.h"

namespace trajmix {
namespace {

// Swaps between a vector for each subject and a vector for each class.
TRAJMIX_INLINE Vec across(const Vec (&vectors)[kLanes], int lane) {
#if TRAJMIX_LANES == 4
  return Vec{vectors[0][lane], vectors[1][lane], vectors[2][lane], vectors[3][lane]};
#else
  return Vec{vectors[0][lane], vectors[1][lane]};
#endif
}

inline void tally_gather(const TallyChunk& chunk, const double* table, int classes, Row* sums) {
  const std::ptrdiff_t stride = tally_stride(classes) / kLanes;
  for (int first = 0; first < classes; first += kLanes) {
    const Vec* values = reinterpret_cast<const Vec*>(table + first);
    const std::uint16_t* entry = chunk.entries;
    for (int v = 0; v < kVecs; ++v) {
      Vec total[kLanes]{};
      for (int slot = 0; slot < chunk.slots; ++slot, entry += kLanes) {
        TRAJMIX_UNROLL
        for (int lane = 0; lane < kLanes; ++lane) total[lane] += values[entry[lane] * stride];
      }
      TRAJMIX_UNROLL
      for (int k = 0; k < kLanes; ++k) {
        if (first + k < classes) at(sums[first + k], v) += across(total, k);
      }
    }
  }
}

inline void tally_scatter(const TallyChunk& chunk, const Row* weight, int classes, double* table) {
  const std::ptrdiff_t stride = tally_stride(classes) / kLanes;
  for (int first = 0; first < classes; first += kLanes) {
    Vec* counts = reinterpret_cast<Vec*>(table + first);
    const std::uint16_t* entry = chunk.entries;
    for (int v = 0; v < kVecs; ++v) {
      Vec by_class[kLanes];
      Vec by_subject[kLanes];
      TRAJMIX_UNROLL
      for (int k = 0; k < kLanes; ++k)
        by_class[k] = first + k < classes ? at(weight[first + k], v) : Vec{};
      TRAJMIX_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) by_subject[lane] = across(by_class, lane);
      for (int slot = 0; slot < chunk.slots; ++slot, entry += kLanes) {
        TRAJMIX_UNROLL
        for (int lane = 0; lane < kLanes; ++lane) counts[entry[lane] * stride] += by_subject[lane];
      }
    }
  }
}

inline void tally_combine(const std::vector<TallyPair>& pairs, int classes, double* table) {
  const std::ptrdiff_t stride = tally_stride(classes) / kLanes;
  for (int i = 0; i < stride; ++i) {
    Vec* values = reinterpret_cast<Vec*>(table) + i;
    for (const TallyPair& pair : pairs)
      values[pair.sum * stride] = values[pair.left * stride] + values[pair.right * stride];
  }
}

inline void tally_spread(const std::vector<TallyPair>& pairs, int classes, double* table) {
  const std::ptrdiff_t stride = tally_stride(classes) / kLanes;
  for (int i = 0; i < stride; ++i) {
    Vec* counts = reinterpret_cast<Vec*>(table) + i;
    for (auto pair = pairs.rbegin(); pair != pairs.rend(); ++pair) {
      counts[pair->left * stride] += counts[pair->sum * stride];
      counts[pair->right * stride] += counts[pair->sum * stride];
    }
  }
}

}  // namespace
}  // namespace trajmix

#endif
