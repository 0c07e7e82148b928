#include "core/search/newton.h"

#include <cmath>
#include <limits>
#include <utility>

#include "core/math/dense.h"
#include "core/search/ascent.h"

namespace trajmix {
namespace {

// Differences are taken over this fraction of the uncertainty that one subject would leave.
constexpr double kRelativeStep = 1e-5;
// A direction is flat with this fraction of the curvature of the parameters that it combines, or
// of kLeastCurvature. That is a standard error of 100 where parameters are scaled to about 1.
constexpr double kFlat = 1e-6;
constexpr double kLeastCurvature = 100;
// Upward curvature must exceed what stopping a little short of a flat ridge can cause.
constexpr double kUpward = 1e-4;
constexpr int kMostNewtonSteps = 25;

// Central differences of the analytic gradient.
Eigen::MatrixXd observed_information(const Likelihood& likelihood, const Evaluation& at,
                                     Worker& worker) {
  const Eigen::Index size = at.theta.size();
  const Eigen::ArrayXd per_subject =
      at.information.diagonal().array() / likelihood.model().subjects().total_weight();
  const Eigen::ArrayXd steps = kRelativeStep * per_subject.max(1).rsqrt();
  Eigen::MatrixXd result(size, size);
  worker.for_each(static_cast<int>(size), [&](int j, Worker& helper) {
    const Eigen::VectorXd shift = steps[j] * Eigen::VectorXd::Unit(size, j);
    result.col(j) = likelihood.evaluate(at.theta - shift, false, helper).gradient;
    result.col(j) -= likelihood.evaluate(at.theta + shift, false, helper).gradient;
    result.col(j) /= 2 * steps[j];
  });
  return 0.5 * (result + result.transpose());
}

Curvature decompose(const Eigen::MatrixXd& information) {
  const Eigen::Index size = information.rows();
  if (!information.allFinite()) {
    return {Eigen::MatrixXd(size, 0), Eigen::MatrixXd::Identity(size, size), 1};
  }
  const Eigen::VectorXd scale = (information.diagonal().array().abs() + kLeastCurvature).rsqrt();
  const Spectrum spectrum = spectrum_of(scale.asDiagonal() * information * scale.asDiagonal());
  const Eigen::MatrixXd directions = scale.asDiagonal() * spectrum.vectors;
  const Eigen::Index curved = (spectrum.values.array() > kFlat).count();
  return {directions.rightCols(curved) *
              spectrum.values.tail(curved).array().rsqrt().matrix().asDiagonal(),
          directions.leftCols(size - curved).colwise().normalized(),
          static_cast<int>((spectrum.values.array() < -kUpward).count())};
}

void assess(const Likelihood& likelihood, double tolerance, Finish& state, Worker& worker) {
  if (state.at.information.size() == 0) {
    state.at = likelihood.evaluate(state.at.theta, true, worker);
  }
  state.curvature = decompose(observed_information(likelihood, state.at, worker));
  const Curvature& curvature = state.curvature;
  // A slope along a flat direction is charged as if that direction had the least curvature.
  state.promised_gain = 0.5 * cross_product(curvature.root, state.at.gradient).squaredNorm() +
                        0.5 *
                            cross_product(curvature.undetermined, state.at.gradient).squaredNorm() /
                            (kLeastCurvature * kUpward);
  state.converged = std::isfinite(state.at.log_likelihood) && curvature.upward == 0 &&
                    state.promised_gain < tolerance;
}

bool newton_step(const Likelihood& likelihood, Finish& state, Worker& worker) {
  const Curvature& curvature = state.curvature;
  if (curvature.upward > 0) {
    const Eigen::VectorXd out = curvature.undetermined.col(0);
    const double length = std::copysign(0.3, out.dot(state.at.gradient));
    if (search_line(likelihood, length * out, false, state.at, worker)) return true;
  }
  const Eigen::VectorXd step =
      product(curvature.root, cross_product(curvature.root, state.at.gradient));
  return search_line(likelihood, step, false, state.at, worker);
}

}  // namespace

Finish finish(const Likelihood& likelihood, Eigen::VectorXd theta, int max_iterations,
              double tolerance, Worker& worker) {
  Finish state;
  state.at.theta = std::move(theta);
  for (int round = 0;; ++round) {
    // A Hessian costs two passes for each parameter, so quasi-Newton steps do all that they can.
    Ascent ascent(likelihood, state.at.theta, worker);
    while (state.iterations < max_iterations && ascent.step(1e-3 * tolerance, worker)) {
      ++state.iterations;
    }
    state.at = ascent.at();
    assess(likelihood, tolerance, state, worker);
    if (state.converged || state.iterations >= max_iterations || round == kMostNewtonSteps ||
        !newton_step(likelihood, state, worker)) {
      return state;
    }
    ++state.iterations;
  }
}

}  // namespace trajmix
