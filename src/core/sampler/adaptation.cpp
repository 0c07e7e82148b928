#include "core/sampler/adaptation.h"

#include <algorithm>
#include <cmath>

#include "core/math/dense.h"

namespace trajmix::sampler {
namespace {

constexpr double kShrinkage = 0.05;
constexpr double kDelay = 10;
constexpr double kForgetting = 0.75;
// The last mass matrix counts as this many points.
constexpr double kPriorPoints = 10;
constexpr int kLeastWindow = 25;

// Of the columns, drawn towards the identity.
Eigen::MatrixXd shrunken_covariance(Eigen::MatrixXd columns) {
  const Eigen::VectorXd mean = columns.rowwise().mean();
  columns.colwise() -= mean;
  Eigen::MatrixXd sums = product(columns, columns.transpose());
  sums.diagonal().array() += kPriorPoints;
  return sums / (static_cast<double>(columns.cols()) + kPriorPoints);
}

Eigen::MatrixXd power(const Spectrum& spectrum, double exponent) {
  return product(spectrum.vectors * spectrum.values.array().pow(exponent).matrix().asDiagonal(),
                 spectrum.vectors.transpose());
}

}  // namespace

StepSearch::StepSearch(double step, double wanted)
    : wanted_(wanted), centre_(std::log(2 * step)), log_average_(std::log(step)) {}

double StepSearch::update(double acceptance) {
  ++count_;
  shortfall_ += (wanted_ - acceptance - shortfall_) / (count_ + kDelay);
  const double log_step = centre_ - std::sqrt(count_) / kShrinkage * shortfall_;
  log_average_ += (log_step - log_average_) * std::pow(count_, -kForgetting);
  return std::exp(log_step);
}

double StepSearch::settled() const { return std::exp(log_average_); }

// For a normal target, the covariance of the positions and the inverse of that of the gradients are
// the same, and their sampling errors are opposite. Their geometric mean therefore needs few
// points.
Eigen::MatrixXd adapted_root(const Eigen::MatrixXd& root, const std::vector<Point>& window) {
  const auto count = static_cast<Eigen::Index>(window.size());
  Eigen::MatrixXd positions(root.rows(), count);
  Eigen::MatrixXd gradients(root.rows(), count);
  for (Eigen::Index i = 0; i < count; ++i) {
    positions.col(i) = root.triangularView<Eigen::Lower>().solve(window[i].position);
    gradients.col(i) = window[i].gradient;
  }
  const Eigen::MatrixXd spread = shrunken_covariance(positions);
  const Spectrum steepness = spectrum_of(shrunken_covariance(cross_product(root, gradients)));
  const Eigen::MatrixXd half = power(steepness, 0.5);
  const Spectrum between = spectrum_of(product(product(half, spread), half));
  const Eigen::MatrixXd full = product(product(root, power(steepness, -0.5)), power(between, 0.25));
  const Cholesky factor(product(full, full.transpose()));
  return full.allFinite() && factor.exists() ? factor.lower() : root;
}

std::vector<int> window_ends(int warmup) {
  std::vector<int> ends;
  for (int end = warmup - warmup / 5; end >= 2 * kLeastWindow; end /= 2) ends.push_back(end);
  std::reverse(ends.begin(), ends.end());
  return ends;
}

}  // namespace trajmix::sampler
