// Outcomes that are Gaussian once each has passed through a link, whose parameters are estimated.
#ifndef TRAJMIX_BLOCKS_LINKED_MIXED_H
#define TRAJMIX_BLOCKS_LINKED_MIXED_H

#include <vector>

#include "core/blocks/filtered_mixed.h"

namespace trajmix {

struct LinkedData {
  // Its `y` only marks what is measured, and its `x` has zeros for the links' parameters.
  MixedData mixed;
  std::vector<LinkShape> links;
  // What each visit's link reads.
  MatrixView values;

  void describe(int subject, DesignKey& key) const { key.visits += mixed.visits(subject); }
};

// Each pass gives the filter H(y) as its outcome, and minus the derivatives of H as columns of X.
// The filter's scores and information for those columns are then those of the link.
class LinkedMixed final : public FilteredMixed {
 public:
  LinkedMixed(const LinkedData& data, const Subjects& subjects, const Kernels& kernels,
              Worker& worker);

  int scratch_rows(int classes) const override;
  void add_log_density(const Pass& pass, Row* log_density) const override;
  void add_scores(const Pass& pass, const Row* weight) const override;
  void reach(const double* parameters, double* distance) const override;
  void revive(double* parameters) const override;

 private:
  MixedChunk filtered(const Pass& pass) const override;
  LinkedChunk linked(const Pass& pass) const;

  std::vector<LinkShape> links_;
  int value_rows_;
  std::vector<Rows> values_;
};

}  // namespace trajmix

#endif
