// A class, or status, for each wave of a subject, from a Markov chain. The first is the
// Structure's.
#ifndef TRAJMIX_STRUCTURES_CHAIN_H
#define TRAJMIX_STRUCTURES_CHAIN_H

#include <vector>

#include "core/kernels/kernels.h"
#include "core/part.h"

namespace trajmix {

// A row for each wave of each subject, in memory that the caller keeps alive.
struct ChainData {
  ChainShape shape;
  // Subject i has the waves from offsets[i] up to offsets[i + 1], and at least one.
  const int* offsets;
  // Of the transition into each wave. The first column is 1. `gap` is null in discrete time.
  MatrixView x;
  const double* gap;

  void describe(int subject, DesignKey& key) const;
};

class Chain final : public Part {
 public:
  // `subjects` are in order of decreasing waves.
  Chain(const ChainData& data, const Subjects& subjects, const Kernels& kernels);

  // Every wave of every subject. The blocks take these for their subjects.
  const Subjects& units() const { return units_; }
  const ChainShape& shape() const { return shape_; }

  int width() const override { return shape_.width(); }
  int scratch_rows(int classes) const override {
    return ChainScratch(shape_, classes, nullptr).size();
  }
  int information_sums(int classes) const override {
    return shape_.first_sum(shape_.movers * shape_.sets, classes);
  }
  void begin(const Pass& pass) const override;
  void end(const Pass& pass) const override;
  // Turns log densities into posterior probabilities. `joint` has a row for each wave, node and
  // status, and those of the first wave include the log prior. After `log_waves` they are plain
  // densities.
  void infer(const Pass& pass, int log_waves, Row* joint, Row& log_likelihood) const;
  // `weight` is one row: that of the subjects.
  void add_scores(const Pass& pass, const Row* weight) const override;
  void add_information(const double* sums, int classes, const InformationSink& sink) const override;
  void reach(const double* parameters, double* distance) const override;
  void revive(double* parameters) const override;
  // Sets its rows of a table so that subjects mostly stay, and otherwise move by these shares.
  void set_shares(const std::vector<double>& shares, double* table, int stride) const;

  // After `infer`.
  double transition(const Pass& pass, int type, int wave, int from, int to, int lane) const;
  double type_probability(const Pass& pass, int type, int status) const;
  const Row* components(const Pass& pass) const { return scratch(pass).components(); }

 private:
  void find_patterns(int chunks);
  ChainScratch scratch(const Pass& pass) const {
    return {shape_, pass.parameters.classes, pass.scratch};
  }
  ChainChunk chunk(int index) const {
    return {&waves_[units_.first_wave(index)], units_.waves(index)};
  }

  const Kernels& kernels_;
  ChainShape shape_;
  Subjects units_;
  Rows rows_;
  std::vector<WaveChunk> waves_;
  // The first wave of each pattern.
  std::vector<WaveChunk> patterns_;
};

}  // namespace trajmix

#endif
