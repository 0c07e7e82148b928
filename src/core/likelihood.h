// The log-likelihood of a model and its derivatives, as functions of the free parameters.
#ifndef TRAJMIX_LIKELIHOOD_H
#define TRAJMIX_LIKELIHOOD_H

#include <functional>
#include <vector>

#include "core/eigen.h"
#include "core/layout.h"
#include "core/sweep.h"

namespace trajmix {

class Prior;

struct Evaluation {
  Eigen::VectorXd theta;
  // Minus infinity where it or its gradient cannot be computed.
  double log_likelihood = 0;
  Eigen::VectorXd gradient;
  // As if classes were known (see Part::add_information); empty unless asked for.
  Eigen::MatrixXd information;
  // Weighted sums of the class probabilities.
  Eigen::VectorXd class_sizes;
  // Each block has a least variance in each class: these are the smallest of all, and the
  // smallest ratio between two classes of one block.
  double least_variance = 0;
  double variance_ratio = 1;
};

class Likelihood {
 public:
  // With a `prior`, what is evaluated is the log-likelihood plus its log density.
  Likelihood(const Model& model, const Layout& layout, const Prior* prior = nullptr)
      : model_(&model), layout_(&layout), prior_(prior) {}

  const Model& model() const { return *model_; }
  const Layout& layout() const { return *layout_; }

  // With an `assignment` the derivatives are those of an M step, and the log-likelihood is zero.
  Evaluation evaluate(Eigen::VectorXd theta, bool with_information, Worker& worker,
                      const Assignment& assignment = nullptr) const;
  // Part::reach for the free parameters.
  Eigen::VectorXd reach(const Eigen::VectorXd& theta) const;

 private:
  Eigen::VectorXd sum_over_subjects(const SweepPlan& plan, const Table& table, Worker& worker,
                                    const Assignment& assignment) const;
  Eigen::MatrixXd information(const SweepPlan& plan, const Eigen::VectorXd& totals) const;

  const Model* model_;
  const Layout* layout_;
  const Prior* prior_;
};

}  // namespace trajmix

#endif
