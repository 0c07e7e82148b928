// A mixed outcome with independent errors of one variance. Each subject is reduced once, and a
// pass then costs the same however many visits there were.
#ifndef TRAJMIX_BLOCKS_REDUCED_MIXED_H
#define TRAJMIX_BLOCKS_REDUCED_MIXED_H

#include <vector>

#include "core/blocks/mixed.h"

namespace trajmix {

class ReducedMixed final : public Mixed {
 public:
  ReducedMixed(const MixedData& data, const Subjects& subjects, const Kernels& kernels,
               Worker& worker);

  int scratch_rows(int classes) const override;
  void add_log_density(const Pass& pass, Row* log_density) const override;
  void add_scores(const Pass& pass, const Row* weight) const override;

 private:
  ReducedLayout layout() const { return {shape().random, shape().fixed}; }
  void decompose(int subject, std::vector<double>& columns, double* factor) const;
  PackedChunk reduce(const Subjects& subjects, int index) const;
};

}  // namespace trajmix

#endif
