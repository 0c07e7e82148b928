#include "core/sampler/target.h"

#include <cmath>
#include <utility>

#include "core/math/dense.h"

namespace trajmix::sampler {
namespace {

double squared_length(const TriangleRow& row, const Eigen::VectorXd& theta) {
  double sum = 0;
  for (const int i : row) sum += theta[i] * theta[i];
  return sum;
}

// The `point` arrives with the density of the row's cells, with the diagonal one logged.
void add_polar_jacobian(const TriangleRow& row, const Eigen::VectorXd& theta, Point& point) {
  const int last = row.back();
  const double diagonal = std::abs(theta[last]);
  const double squares = squared_length(row, theta);
  for (const int i : row) {
    if (i != last) point.gradient[last] += point.gradient[i] * theta[i] + 1;
  }
  for (const int i : row) {
    if (i == last) continue;
    const double slope = diagonal * std::cosh(point.position[i]);
    point.log_density += std::log(slope);
    point.gradient[i] = slope * (point.gradient[i] - point.gradient[last] * theta[i] / squares) +
                        std::tanh(point.position[i]);
  }
}

}  // namespace

Target::Target(const Model& model, const Layout& layout, const Prior& prior,
               std::vector<TriangleRow> rows)
    : likelihood_(model, layout, &prior),
      start_(layout.theta(layout.values())),
      logged_(prior.logged_parameters(layout)),
      rows_(std::move(rows)) {}

Point Target::at(Eigen::VectorXd position, Worker& worker) const {
  Evaluation found = likelihood_.evaluate(theta(position), false, worker);
  for (const int i : logged_) found.gradient[i] *= found.theta[i];
  Point point{std::move(position), found.log_likelihood, std::move(found.gradient)};
  for (const TriangleRow& row : rows_) add_polar_jacobian(row, found.theta, point);
  return point;
}

Eigen::VectorXd Target::theta(Eigen::VectorXd position) const {
  for (const int i : logged_) position[i] = std::copysign(std::exp(position[i]), start_[i]);
  for (const TriangleRow& row : rows_) {
    const double length = position[row.back()];
    for (const int i : row)
      position[i] = i == row.back() ? std::copysign(1, length) : std::sinh(position[i]);
    const double factor = std::abs(length) / std::sqrt(squared_length(row, position));
    for (const int i : row) position[i] *= factor;
  }
  return position;
}

Eigen::VectorXd Target::origin() const {
  Eigen::VectorXd position = start_;
  for (const int i : logged_) position[i] = std::log(std::abs(start_[i]));
  for (const TriangleRow& row : rows_) {
    for (const int i : row) position[i] = std::asinh(start_[i] / std::abs(start_[row.back()]));
    position[row.back()] = 0.5 * std::log(squared_length(row, start_));
  }
  return position;
}

Eigen::MatrixXd Target::covariance(const Eigen::MatrixXd& of_theta) const {
  Eigen::MatrixXd slopes = Eigen::MatrixXd::Identity(start_.size(), start_.size());
  for (const int i : logged_) slopes(i, i) = 1 / start_[i];
  for (const TriangleRow& row : rows_) {
    const int last = row.back();
    for (const int i : row) {
      slopes(last, i) = start_[i] / squared_length(row, start_);
      if (i == last) continue;
      slopes(i, i) = 1 / std::hypot(start_[i], start_[last]);
      slopes(i, last) = -slopes(i, i) * start_[i] / start_[last];
    }
  }
  return product(product(slopes, of_theta), slopes.transpose());
}

}  // namespace trajmix::sampler
