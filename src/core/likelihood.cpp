#include "core/likelihood.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/prior.h"

namespace trajmix {

Evaluation Likelihood::evaluate(Eigen::VectorXd theta, bool with_information, Worker& worker,
                                const Assignment& assignment) const {
  const int classes = layout_->classes();
  const SweepPlan plan(*model_, classes, with_information, false);
  const Table table = layout_->table(theta);
  const Eigen::VectorXd totals = sum_over_subjects(plan, table, worker, assignment);

  Evaluation result;
  result.theta = std::move(theta);
  result.gradient.setZero(layout_->size());
  for (int cell = 0; cell < layout_->cells(); ++cell) {
    if (layout_->index(cell) >= 0) result.gradient[layout_->index(cell)] += totals[cell];
  }
  result.log_likelihood = totals[plan.log_likelihood_sum];
  if (with_information) result.information = information(plan, totals);
  if (prior_ != nullptr && !assignment) {
    result.log_likelihood += prior_->add(*layout_, table, result.gradient, result.information);
  }
  if (!std::isfinite(result.log_likelihood + result.gradient.sum())) {
    result.log_likelihood = -std::numeric_limits<double>::infinity();
  }
  result.class_sizes = totals.segment(plan.size_sums, classes);
  result.least_variance = totals.segment(plan.minima, plan.minima_end - plan.minima).minCoeff();
  int first = plan.minima;
  for (const Model::Member& member : model_->members()) {
    const auto variances =
        totals.segment(std::exchange(first, first + classes), member.margin.count(classes));
    if (!std::isfinite(variances.maxCoeff())) continue;
    result.variance_ratio =
        std::min(result.variance_ratio, variances.minCoeff() / variances.maxCoeff());
  }
  return result;
}

Eigen::VectorXd Likelihood::sum_over_subjects(const SweepPlan& plan, const Table& table,
                                              Worker& worker, const Assignment& assignment) const {
  const Subjects& subjects = model_->subjects();
  const Segments segments(*model_);
  Eigen::MatrixXd partial(plan.sums, segments.size());
  worker.for_each(segments.size(), [&](int segment, Worker& helper) {
    Sweep sweep(plan, table.data(), helper);
    for (int chunk = segments.begin(segment); chunk < segments.end(segment); ++chunk) {
      if (assignment) {
        sweep.assume(chunk, assignment);
      } else {
        sweep.posteriors(chunk);
      }
      sweep.add_scores(chunk, subjects.weight(chunk));
    }
    sweep.flush(partial.col(segment).data());
  });
  Eigen::VectorXd totals = partial.rowwise().sum();
  for (int i = plan.minima; i < plan.minima_end; ++i) totals[i] = partial.row(i).minCoeff();
  return totals;
}

Eigen::MatrixXd Likelihood::information(const SweepPlan& plan,
                                        const Eigen::VectorXd& totals) const {
  Eigen::MatrixXd result = Eigen::MatrixXd::Zero(layout_->size(), layout_->size());
  for (std::size_t i = 0; i < model_->members().size(); ++i) {
    const Model::Member& member = model_->members()[i];
    const auto sink = [&](int row_a, int class_a, int row_b, int class_b, double value) {
      const int a = layout_->index(member.first_row + row_a, class_a * member.margin.step);
      const int b = layout_->index(member.first_row + row_b, class_b * member.margin.step);
      if (a < 0 || b < 0) return;
      result(a, b) += value;
      if (row_a != row_b || class_a != class_b) result(b, a) += value;
    };
    member.part->add_information(totals.data() + plan.information_sums[i],
                                 member.margin.count(plan.classes), sink);
  }
  return result;
}

Eigen::VectorXd Likelihood::reach(const Eigen::VectorXd& theta) const {
  return layout_->theta(model_->reach(layout_->table(theta)));
}

}  // namespace trajmix
