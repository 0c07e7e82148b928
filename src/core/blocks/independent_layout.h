// Where the kernels of an outcome with independent observations find their data and scratch.
#ifndef TRAJMIX_BLOCKS_INDEPENDENT_LAYOUT_H
#define TRAJMIX_BLOCKS_INDEPENDENT_LAYOUT_H

#include <vector>

#include "core/families/family.h"

namespace trajmix {

// As many as keep their rows in the fastest cache.
constexpr int kVisitsAtOnce = 4;

// The rows of a visit that multiply some consecutive parameters.
struct Channel {
  int first;
  int size;
};

// A visit has a row that is 1 if it took place, the first predictor's offset if there is one, the
// family's data, and the design. A class's parameters are those of each channel in turn.
struct IndependentShape {
  const Family* family;
  int predictors;
  std::vector<Channel> channels;
  bool has_offset;
  // Added to the first predictor.
  double origin;
  int visit_rows;
  int width;
  // For each class: a triangle for each channel.
  int information_sums;

  static int observed() { return 0; }
  static int offset() { return 1; }
  int data() const { return has_offset ? 2 : 1; }
  int channel_count() const { return static_cast<int>(channels.size()); }
  int extras() const { return channel_count() - predictors; }

  // Scratch: predictors, slopes and curvatures for each of a few visits; then for each class the
  // product, and each subject's scores and information.
  int term_rows() const { return predictors + 2 * channel_count(); }
  int class_scratch(int k) const {
    return kVisitsAtOnce * term_rows() + k * (1 + width + information_sums);
  }
};

struct IndependentChunk {
  const Row* rows;
  int visits;
};

// Rows with the sums over each subject's normal observations, for a predictor of `size` columns.
struct NormalSums {
  int size;

  static int count() { return 0; }
  static int squares() { return 1; }
  // The outcome times column j, and after it minus column j times each column.
  int products(int j) const { return 2 + j * (size + 1); }
  int rows() const { return products(size); }
};

// Entries of a table (see Tally): for each vector of subjects, for each slot, one for each lane.
struct TallyChunk {
  const std::uint16_t* entries;
  int slots;
};

// The entry that is the sum of two others.
struct TallyPair {
  std::uint16_t sum;
  std::uint16_t left;
  std::uint16_t right;
};

// An entry has a value for each class, padded to whole vectors.
constexpr int tally_stride(int classes) {
  return (classes + kMaxLanes - 1) / kMaxLanes * kMaxLanes;
}

}  // namespace trajmix

#endif
