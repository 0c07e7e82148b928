#include "core/sampler/target.h"

#include <cmath>
#include <utility>

namespace trajmix::sampler {

Target::Target(const Model& model, const Layout& layout, const Prior& prior)
    : likelihood_(model, layout, &prior),
      start_(layout.theta(layout.values())),
      logged_(prior.logged_parameters(layout)) {}

Point Target::at(Eigen::VectorXd position, Worker& worker) const {
  Evaluation found = likelihood_.evaluate(theta(position), false, worker);
  for (const int i : logged_) found.gradient[i] *= found.theta[i];
  return {std::move(position), found.log_likelihood, std::move(found.gradient)};
}

Eigen::VectorXd Target::theta(Eigen::VectorXd position) const {
  for (const int i : logged_) position[i] = std::copysign(std::exp(position[i]), start_[i]);
  return position;
}

Eigen::VectorXd Target::origin() const {
  Eigen::VectorXd position = start_;
  for (const int i : logged_) position[i] = std::log(std::abs(start_[i]));
  return position;
}

Eigen::MatrixXd Target::covariance(Eigen::MatrixXd of_theta) const {
  for (const int i : logged_) {
    of_theta.row(i) /= start_[i];
    of_theta.col(i) /= start_[i];
  }
  return of_theta;
}

}  // namespace trajmix::sampler
