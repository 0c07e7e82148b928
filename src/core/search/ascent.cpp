#include "core/search/ascent.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace trajmix {
namespace {

constexpr int kEmSteps = 2;
constexpr int kIterationsPerMetric = 6;
constexpr std::size_t kSecantsKept = 20;
constexpr int kMostBacktracks = 12;
constexpr double kSufficientRise = 1e-4;
// A small fraction of one subject's information, for directions that have none.
constexpr double kRidge = 1e-2;
constexpr double kLeastReach = 1e-12;

}  // namespace

Eigen::MatrixXd damped_information(const Likelihood& likelihood, const Evaluation& at) {
  Eigen::MatrixXd damped = at.information;
  damped.diagonal().array() +=
      at.gradient.array().abs() / likelihood.reach(at.theta).array().max(kLeastReach) +
      1e-6 * at.information.diagonal().array().abs() + kRidge;
  return damped;
}

bool search_line(const Likelihood& likelihood, const Eigen::VectorXd& direction,
                 bool with_information, Evaluation& at, Worker& worker) {
  const double slope = at.gradient.dot(direction);
  double length = 1;
  for (int tries = 0; tries < kMostBacktracks; ++tries) {
    Evaluation trial = likelihood.evaluate(at.theta + length * direction, with_information, worker);
    const double rise = trial.log_likelihood - at.log_likelihood;
    if (rise > kSufficientRise * length * slope) {
      at = std::move(trial);
      return true;
    }
    // The top of the parabola through what is known.
    const double shortfall = length * slope - rise;
    length *= shortfall > 0 ? std::clamp(0.5 * length * slope / shortfall, 0.1, 0.5) : 0.5;
  }
  return false;
}

Ascent::Ascent(const Likelihood& likelihood, Eigen::VectorXd theta, Worker& worker)
    : likelihood_(likelihood),
      at_(likelihood.evaluate(std::move(theta), true, worker)),
      path_{at_.log_likelihood} {}

Eigen::VectorXd Ascent::direction() const {
  Eigen::VectorXd result = at_.gradient;
  std::vector<double> along(secants_.size());
  for (std::size_t i = secants_.size(); i-- > 0;) {
    along[i] = secants_[i].inverse_product * secants_[i].step.dot(result);
    result -= along[i] * secants_[i].fall;
  }
  result = metric_.solve(result);
  for (std::size_t i = 0; i < secants_.size(); ++i) {
    const Secant& secant = secants_[i];
    result += (along[i] - secant.inverse_product * secant.fall.dot(result)) * secant.step;
  }
  return result;
}

bool Ascent::step(double tolerance, Worker& worker) {
  if (!std::isfinite(at_.log_likelihood) || at_.theta.size() == 0) return false;
  if (at_.information.size() > 0) {
    metric_ = Cholesky(damped_information(likelihood_, at_));
    at_.information.resize(0, 0);
  }
  Eigen::VectorXd towards = direction();
  const double expected = at_.gradient.dot(towards);
  if (!(expected > 1e-3 * tolerance)) return false;
  if (expected < tolerance && recent_gain(3) < 10 * tolerance) return false;
  if (climb(stride_ * towards, worker)) return true;
  if (secants_.empty()) return false;
  secants_.clear();
  stride_ = 1;
  return climb(direction(), worker);
}

bool Ascent::climb(Eigen::VectorXd direction, Worker& worker) {
  const double overreach =
      (direction.array().abs() / likelihood_.reach(at_.theta).array().max(0.1)).maxCoeff();
  if (overreach > 1) direction /= overreach;
  const int next = iterations() + 1;
  const bool renews_metric = next <= kEmSteps || (next - kEmSteps) % kIterationsPerMetric == 0;
  Secant secant{-at_.theta, at_.gradient, 0};
  const double slope = at_.gradient.dot(direction);
  if (!search_line(likelihood_, direction, renews_metric, at_, worker)) return false;
  path_.push_back(at_.log_likelihood);
  if (next < kEmSteps) return true;

  secant.step += at_.theta;
  secant.fall -= at_.gradient;
  const double curvature = secant.step.dot(secant.fall);
  const bool curves_down = curvature > 1e-3 * std::min(slope, recent_gain(1));
  stride_ = curves_down ? 1 : 3 * stride_;
  if (curves_down) {
    secant.inverse_product = 1 / curvature;
    if (secants_.size() == kSecantsKept) secants_.pop_front();
    secants_.push_back(std::move(secant));
  }
  return true;
}

double Ascent::recent_gain(int span) const {
  return path_.back() - path_[std::max(0, iterations() - span)];
}

}  // namespace trajmix
