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

// One pass over a chunk's entries, for as many of the `classes` as fit in `Width` vectors.
template <int Width>
void gather_classes(const TallyChunk& chunk, const double* table, std::ptrdiff_t stride,
                    int classes, Row* sums) {
  const std::uint16_t* entry = chunk.entries;
  const int slots = chunk.slots;
  for (int v = 0; v < kVecs; ++v) {
    Vec total[Width][kLanes];
    TRAJMIX_UNROLL
    for (int lane = 0; lane < kLanes; ++lane) {
      TRAJMIX_UNROLL
      for (int i = 0; i < Width; ++i) total[i][lane] = Vec{};
    }
    for (int slot = 0; slot < slots; ++slot, entry += kLanes) {
      TRAJMIX_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) {
        const Vec* values = reinterpret_cast<const Vec*>(table + entry[lane] * stride);
        TRAJMIX_UNROLL
        for (int i = 0; i < Width; ++i) total[i][lane] += values[i];
      }
    }
    _Pragma("GCC unroll 8") for (int k = 0; k < Width * kLanes; ++k) {
      if (k < classes) at(sums[k], v) += across(total[k / kLanes], k % kLanes);
    }
  }
}

template <int Width>
void scatter_classes(const TallyChunk& chunk, double* table, std::ptrdiff_t stride, int classes,
                     const Row* weight) {
  const std::uint16_t* entry = chunk.entries;
  const int slots = chunk.slots;
  for (int v = 0; v < kVecs; ++v) {
    Vec by_subject[Width][kLanes];
    TRAJMIX_UNROLL
    for (int i = 0; i < Width; ++i) {
      Vec by_class[kLanes];
      // The counts past the last class are never read.
      TRAJMIX_UNROLL
      for (int k = 0; k < kLanes; ++k)
        by_class[k] = at(weight[std::min(i * kLanes + k, classes - 1)], v);
      TRAJMIX_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) by_subject[i][lane] = across(by_class, lane);
    }
    for (int slot = 0; slot < slots; ++slot, entry += kLanes) {
      TRAJMIX_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) {
        Vec* counts = reinterpret_cast<Vec*>(table + entry[lane] * stride);
        TRAJMIX_UNROLL
        for (int i = 0; i < Width; ++i) counts[i] += by_subject[i][lane];
      }
    }
  }
}

inline void tally_gather(const TallyChunk& chunk, const double* table, int classes, Row* sums) {
  for (int first = 0; first < classes; first += 2 * kLanes) {
    const auto pass = classes - first > kLanes ? gather_classes<2> : gather_classes<1>;
    pass(chunk, table + first, tally_stride(classes), classes - first, sums + first);
  }
}

inline void tally_scatter(const TallyChunk& chunk, const Row* weight, int classes, double* table) {
  for (int first = 0; first < classes; first += 2 * kLanes) {
    const auto pass = classes - first > kLanes ? scatter_classes<2> : scatter_classes<1>;
    pass(chunk, table + first, tally_stride(classes), classes - first, weight + first);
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
