// One class for each subject, drawn from a multinomial logit.
#ifndef TRAJMIX_STRUCTURES_MIXTURE_H
#define TRAJMIX_STRUCTURES_MIXTURE_H

#include <vector>

#include "core/kernels/kernels.h"
#include "core/part.h"

namespace trajmix {

// Every class has coefficients; the Layout holds those of one class to identify the rest.
class Mixture final : public Structure {
 public:
  // `design` has a row for each subject, and orthogonal columns with a mean square of 1.
  Mixture(const MatrixView& design, const Subjects& subjects, const Kernels& kernels);

  int width() const override { return columns_; }
  int scratch_rows(int classes) const override { return 2 * classes + 1; }
  int information_sums(int classes) const override {
    return triangle(classes) * triangle(columns_);
  }
  void add_log_density(const Pass& pass, Row* log_density) const override;
  void add_scores(const Pass& pass, const Row* weight) const override;
  void add_information(const double* sums, int classes, const InformationSink& sink) const override;
  void reach(const double* parameters, double* distance) const override;
  void infer(const Pass& pass, Row* joint, Row& log_likelihood) const override;
  void set_shares(const std::vector<double>& shares, double* table, int stride) const override;

 private:
  const Kernels& kernels_;
  int columns_;
  Rows design_;
  std::vector<MembershipChunk> chunks_;
  // The coefficients that come closest to a logit of 1 for everyone.
  std::vector<double> constant_;
};

}  // namespace trajmix

#endif
