// Responses of any Family that share normal random effects, which quadrature integrates out.
#ifndef TRAJMIX_BLOCKS_INTEGRATED_H
#define TRAJMIX_BLOCKS_INTEGRATED_H

#include <vector>

#include "core/blocks/response.h"
#include "core/workers.h"

namespace trajmix {

struct IntegratedData {
  struct Member {
    IndependentData observations;
    int first_row;
    // Their columns are those of the observations' `x`.
    std::vector<Loading> loadings;
  };

  std::vector<Member> members;
  Effects effects;
  int effects_row;
  int width;
  Rule rule;

  void describe(int subject, DesignKey& key) const;
};

// The distribution of the random effects given a subject's data, as column-major arrays whose first
// index is the subject and whose last is the class.
struct EffectPosteriors {
  // By effect, and by pair of effects.
  double* mean;
  double* covariance;
  // By node, the central one first; and by node and effect. Both may be null.
  double* weights;
  double* nodes;
};

class Integrated final : public Block {
 public:
  Integrated(const IntegratedData& data, const Subjects& subjects, const Kernels& kernels,
             Worker& worker);

  int width() const override { return shape_.width; }
  int scratch_rows(int classes) const override;
  int information_sums(int classes) const override { return classes * shape_.information_sums(); }
  int least_segment_chunks() const override { return 1; }
  void begin(const Pass& pass) const override;
  void add_log_density(const Pass& pass, Row* log_density) const override;
  void add_scores(const Pass& pass, const Row* weight) const override;
  void add_information(const double* sums, int classes, const InformationSink& sink) const override;
  void reach(const double* parameters, double* distance) const override;
  bool is_spread(int row) const override;
  void revive(double* parameters) const override;
  // The observations of each response, and then each subject's random effects.
  int measurements() const override;
  void simulate(const double* parameters, int subject, Random& random,
                double* values) const override;

  int effects() const { return shape_.effects.size; }
  int rule_size() const { return 1 + shape_.rule.size(); }
  void find_posteriors(const Parameters& parameters, const Subjects& subjects,
                       const EffectPosteriors& result, Worker& worker) const;

 private:
  int first_row(std::size_t response) const { return shape_.responses[response].first_row; }
  const IndependentChunk* chunks(int index) const { return &chunks_[index * responses_.size()]; }
  void place(const IntegratedData& data);
  void copy_out(const Pass& pass, const Row* node_weights, const Subjects& subjects, int k,
                const EffectPosteriors& result) const;

  const Kernels& kernels_;
  int subjects_;
  std::vector<Response> responses_;
  IntegratedShape shape_;
  // For each chunk of subjects, each response.
  std::vector<Rows> storage_;
  std::vector<IndependentChunk> chunks_;
  int most_work_ = 0;
};

}  // namespace trajmix

#endif
