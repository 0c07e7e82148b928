// A mixed outcome of any variance structure, taken visit by visit through a Kalman filter.
#ifndef TRAJMIX_BLOCKS_FILTERED_MIXED_H
#define TRAJMIX_BLOCKS_FILTERED_MIXED_H

#include "core/blocks/mixed.h"

namespace trajmix {

// Conditional means and variances given a subject's outcomes, as column-major arrays.
struct Smoothed {
  // Of the outcome less its independent error: visits x classes.
  double* signal;
  double* signal_variance;
  // Of the outcome given the earlier ones alone, less a constant: visits x classes.
  double* log_density;
  // Subjects x random effects x classes.
  double* effects;
};

class FilteredMixed : public Mixed {
 public:
  FilteredMixed(const MixedData& data, const Subjects& subjects, const Kernels& kernels,
                Worker& worker);

  int scratch_rows(int classes) const override;
  void add_log_density(const Pass& pass, Row* log_density) const override;
  void add_scores(const Pass& pass, const Row* weight) const override;

  void smooth(const Parameters& parameters, const Subjects& subjects, const Smoothed& result,
              Worker& worker) const;

 protected:
  FilterLayout layout() const { return {shape().random, shape().fixed, shape().states()}; }
  // What the filter reads in a pass.
  virtual MixedChunk filtered(const Pass& pass) const { return chunk(pass.chunk); }

 private:
  PackedChunk arrange(const Subjects& subjects, int index) const;
  void copy_out(const Row* smoothed, const Subjects& subjects, int index, int k,
                const Smoothed& result) const;
  void copy_densities(const Pass& pass, const Subjects& subjects, double* log_density) const;
};

}  // namespace trajmix

#endif
