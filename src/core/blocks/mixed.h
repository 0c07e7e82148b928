// A Gaussian outcome with random effects and serial correlation: what both of its kernels share.
#ifndef TRAJMIX_BLOCKS_MIXED_H
#define TRAJMIX_BLOCKS_MIXED_H

#include <functional>
#include <vector>

#include "core/kernels/kernels.h"
#include "core/part.h"
#include "core/workers.h"

namespace trajmix {

// Visits ordered by subject and time, in memory that the caller keeps alive. The outcome and the
// designs are scaled to a mean square of 1, and time to a typical gap of 1.
struct MixedData {
  MixedShape shape;
  // Subject i has the visits from offsets[i] up to offsets[i + 1].
  const int* offsets;
  // NaN at a visit that is only to be predicted.
  const double* y;
  MatrixView x;
  MatrixView z;
  // Null unless there is a process, or several occasions.
  const double* time;
  const int* occasion;

  int visits(int subject) const { return offsets[subject + 1] - offsets[subject]; }
  // Time since the subject's last visit; for the first, since time zero.
  double gap(int subject, int visit) const {
    return time[visit] - (visit == offsets[subject] ? 0 : time[visit - 1]);
  }
  void describe(int subject, DesignKey& key) const;
};

class Mixed : public Block {
 public:
  int width() const override { return shape().width(); }
  int information_sums(int classes) const override { return classes * shape().information_sums(); }
  void add_information(const double* sums, int classes, const InformationSink& sink) const override;
  void reach(const double* parameters, double* distance) const override;
  bool is_spread(int row) const override { return row >= shape().fixed; }
  void revive(double* parameters) const override;
  int measurements() const override { return static_cast<int>(data_.x.rows); }
  void simulate(const double* parameters, int subject, Random& random,
                double* values) const override;

 protected:
  Mixed(const MixedData& data, const Kernels& kernels) : data_(data), kernels_(kernels) {}

  struct PackedChunk {
    // The design and then the outcome.
    Rows rows;
    int design_rows = 0;
    int visits = 0;
  };
  void pack(const Subjects& subjects, Worker& worker, const std::function<PackedChunk(int)>& build);

  const MixedData& data() const { return data_; }
  const MixedShape& shape() const { return data_.shape; }
  const Kernels& kernels() const { return kernels_; }
  const MixedChunk& chunk(int index) const { return chunks_[index]; }
  // The kernels stride through a chunk, which the processor does not foresee.
  void prefetch(int index) const;
  int most_visits() const { return most_visits_; }

 private:
  MixedData data_;
  const Kernels& kernels_;
  std::vector<Rows> storage_;
  std::vector<MixedChunk> chunks_;
  int most_visits_ = 0;
};

}  // namespace trajmix

#endif
