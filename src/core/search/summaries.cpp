#include "core/search/summaries.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/by_subject.h"
#include "core/math/dense.h"
#include "core/search/ascent.h"

namespace trajmix {
namespace {

constexpr Eigen::Index kMostLevels = 8;
constexpr Eigen::Index kMostSpreads = 2;

struct Components {
  Eigen::MatrixXd values;
  Eigen::VectorXd deviations;
};

Components principal(const Eigen::MatrixXd& values, Eigen::Index most) {
  if (values.cols() == 0) return {values, {}};
  const Eigen::MatrixXd centred = values.rowwise() - values.colwise().mean();
  const Spectrum spectrum = spectrum_of(cross_product(centred, centred));
  const double largest = spectrum.values.maxCoeff();
  const Eigen::Index kept = std::min(most, (spectrum.values.array() > 1e-8 * largest).count());
  const Eigen::VectorXd lengths = spectrum.values.tail(kept).cwiseSqrt();
  const Eigen::MatrixXd rotation = spectrum.vectors.rightCols(kept) *
                                   lengths.cwiseInverse().asDiagonal() *
                                   std::sqrt(static_cast<double>(values.rows()));
  return {product(centred, rotation), lengths / std::sqrt(largest)};
}

// The scores of the chosen parameters, solved against their information.
Eigen::MatrixXd influence(const Eigen::MatrixXd& scores, const Eigen::MatrixXd& information,
                          const std::vector<int>& chosen) {
  const int count = static_cast<int>(chosen.size());
  Eigen::MatrixXd own(count, count);
  for (int j = 0; j < count; ++j) {
    for (int i = 0; i < count; ++i) own(i, j) = information(chosen[i], chosen[j]);
  }
  const Cholesky factor(own);
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Zero(scores.cols(), count);
  for (int j = 0; j < count; ++j) {
    inverse.row(chosen[j]) = factor.solve(Eigen::VectorXd::Unit(count, j));
  }
  return product(scores, inverse);
}

}  // namespace

Summaries::Summaries(const Likelihood& one_class, const Eigen::VectorXd& theta,
                     const Layout& layout, Worker& worker) {
  const Model& model = one_class.model();
  const Subjects& subjects = model.units();
  Eigen::MatrixXd scores = Eigen::MatrixXd::Zero(subjects.size(), theta.size());
  SubjectResults wanted;
  (model.chain() == nullptr ? wanted.scores : wanted.wave_scores) = scores.data();
  evaluate_subjects(model, one_class.layout(), one_class.layout().table(theta), wanted, worker);
  const Eigen::MatrixXd information =
      damped_information(one_class, one_class.evaluate(theta, true, worker));

  std::vector<int> level_parameters;
  std::vector<int> spread_parameters;
  const int end = model.width() - (model.chain() == nullptr ? 0 : model.chain()->width());
  for (int row = model.structure().width(); row < end; ++row) {
    const int parameter = one_class.layout().index(row);
    if (parameter < 0 || !layout.is_specific(row)) continue;
    std::vector<int>& chosen = model.is_spread(row) ? spread_parameters : level_parameters;
    if (std::find(chosen.begin(), chosen.end(), parameter) == chosen.end())
      chosen.push_back(parameter);
  }
  const Components levels =
      principal(influence(scores, information, level_parameters), kMostLevels);
  // Scores of variances are like squares, with a long tail.
  const Components spreads =
      principal(influence(scores, information, spread_parameters).unaryExpr([](double value) {
        return std::copysign(std::sqrt(std::abs(value)), value);
      }),
                kMostSpreads);

  levels_ = levels.values.cols();
  deviations_.resize(levels_ + spreads.values.cols());
  values_.resize(static_cast<Eigen::Index>(subjects.chunks()) * kChunk, deviations_.size());
  for (Eigen::Index j = 0; j < values_.cols(); ++j) {
    const Components& from = j < levels_ ? levels : spreads;
    const Eigen::Index column = j < levels_ ? j : j - levels_;
    deviations_[j] = from.deviations[column];
    for (int i = 0; i < values_.rows(); ++i) {
      values_(i, j) = static_cast<float>(from.values(subjects.at(i / kChunk, i % kChunk), column));
    }
  }
}

Eigen::VectorXf Summaries::draw_metric(Random& random) const {
  const double power = random.uniform();
  const double of_spreads = std::exp(random.normal() - 1);
  Eigen::VectorXf metric(deviations_.size());
  for (Eigen::Index j = 0; j < metric.size(); ++j) {
    const double scale = std::pow(deviations_[j], power) * std::exp(0.4 * random.normal()) *
                         (j < levels_ ? 1 : of_spreads);
    metric[j] = static_cast<float>(scale * scale);
  }
  return metric;
}

}  // namespace trajmix
