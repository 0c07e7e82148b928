// Independent observations, and which of them recur often enough to be the cells of a Tally.
#ifndef TRAJMIX_BLOCKS_OBSERVATIONS_H
#define TRAJMIX_BLOCKS_OBSERVATIONS_H

#include <memory>
#include <vector>

#include "core/blocks/independent_layout.h"
#include "core/math/frequent.h"
#include "core/subjects.h"

namespace trajmix {

// Observations ordered by subject, in memory that the caller keeps alive.
struct IndependentData {
  const char* family;
  // Subject i has the observations from offsets[i] up to offsets[i + 1].
  const int* offsets;
  // What the family reads, the outcome first.
  MatrixView data;
  MatrixView x;
  // Columns of `x`, orthogonal and with a mean square of 1, for each linear predictor.
  std::vector<Channel> predictors;
  int extras;
  // Of the first predictor. `offset` may be null.
  const double* offset;
  double origin;

  int size() const { return static_cast<int>(x.rows); }
  // The columns that make up an observation, in the order of IndependentShape.
  std::vector<const double*> columns() const;
};

class Observations {
 public:
  Observations(IndependentData data, int subjects);

  const IndependentData& data() const { return data_; }
  // Each observation's cell, or -1 for a single; and an observation of each cell.
  const Frequent& cells() const { return *cells_; }
  // Whether a single is normal, and is better taken with its subject's others, as NormalSums.
  bool is_summed(int observation) const {
    return sums_normals_ && cells_->number[observation] < 0 && data_.data(observation, 1) == 0;
  }
  // See Part::least_segment_chunks.
  int least_segment_chunks() const { return least_segment_chunks_; }
  void describe(int subject, DesignKey& key) const;

 private:
  IndependentData data_;
  std::shared_ptr<const Frequent> cells_;
  int least_segment_chunks_;
  bool sums_normals_ = false;
};

}  // namespace trajmix

#endif
