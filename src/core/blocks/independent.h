// An outcome whose observations are independent within a class, from any Family.
#ifndef TRAJMIX_BLOCKS_INDEPENDENT_H
#define TRAJMIX_BLOCKS_INDEPENDENT_H

#include <vector>

#include "core/blocks/response.h"
#include "core/blocks/tally.h"
#include "core/part.h"
#include "core/workers.h"

namespace trajmix {

// Observations that recur with the same design are evaluated once for a segment of subjects, as
// cells of a Tally. The same kernels evaluate the rest one by one, except that normal ones are
// summed.
class Independent final : public Block {
 public:
  Independent(const Observations& observations, const Subjects& subjects, const Kernels& kernels,
              Worker& worker);

  int width() const override { return shape_.width; }
  int scratch_rows(int classes) const override;
  int information_sums(int classes) const override { return classes * shape_.information_sums; }
  int least_segment_chunks() const override { return least_segment_chunks_; }
  void begin(const Pass& pass) const override;
  void add_log_density(const Pass& pass, Row* log_density) const override;
  void add_scores(const Pass& pass, const Row* weight) const override;
  void end(const Pass& pass) const override;
  void add_information(const double* sums, int classes, const InformationSink& sink) const override;
  void reach(const double* parameters, double* distance) const override {
    response_.reach(parameters, distance);
  }
  bool is_spread(int row) const override { return response_.is_spread(row); }
  void revive(double* parameters) const override { response_.revive(parameters); }
  int measurements() const override { return response_.data().size(); }
  void simulate(const double* parameters, int subject, Random& random,
                double* values) const override;

 private:
  // Scratch: that of the subjects' chunk, that of each chunk of cells, a row a class, the Tally's.
  Pass cell_pass(const Pass& pass, int index) const;
  Row* class_rows(const Pass& pass) const {
    return cell_pass(pass, static_cast<int>(cells_.size())).scratch;
  }
  Row* tables(const Pass& pass) const { return class_rows(pass) + pass.parameters.classes; }
  int cells_in(int index) const { return std::min(kChunk, cell_count_ - index * kChunk); }
  void add_subject_scores(const Pass& pass, const Row* weight) const;

  Response response_;
  const Kernels& kernels_;
  const IndependentShape& shape_;
  int least_segment_chunks_;
  int cell_count_;
  // Cells in the lanes of chunks of one visit.
  std::vector<Rows> cells_;
  Tally tally_;
  // For each chunk of subjects, the observations that are no cells, and any NormalSums.
  std::vector<Rows> singles_;
  std::vector<Rows> normals_;
};

}  // namespace trajmix

#endif
