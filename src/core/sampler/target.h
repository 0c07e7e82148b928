// The posterior density, in coordinates that have no bounds.
#ifndef TRAJMIX_SAMPLER_TARGET_H
#define TRAJMIX_SAMPLER_TARGET_H

#include <vector>

#include "core/likelihood.h"
#include "core/prior.h"

namespace trajmix::sampler {

struct Point {
  Eigen::VectorXd position;
  // Minus infinity where it cannot be computed.
  double log_density = 0;
  Eigen::VectorXd gradient;
};

// A position has the free parameters, but the log of the size of each that the prior logs. The
// signs of those mean nothing, and stay as they are in the layout's values.
class Target {
 public:
  Target(const Model& model, const Layout& layout, const Prior& prior);

  Point at(Eigen::VectorXd position, Worker& worker) const;
  Eigen::VectorXd theta(Eigen::VectorXd position) const;
  // The position of the layout's values.
  Eigen::VectorXd origin() const;
  // A covariance of the free parameters there, as one of positions.
  Eigen::MatrixXd covariance(Eigen::MatrixXd of_theta) const;

 private:
  Likelihood likelihood_;
  Eigen::VectorXd start_;
  std::vector<int> logged_;
};

}  // namespace trajmix::sampler

#endif
