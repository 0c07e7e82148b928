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

// The free parameters in a row of the triangular root of a covariance. The diagonal one is last.
using TriangleRow = std::vector<int>;

// A position has the free parameters, but the log of the size of each that the prior logs. The
// signs of those mean nothing, and stay as they are in the layout's values. A row of a triangle has
// the log of its length, and the asinh of each ratio to its diagonal: a variance near zero would
// otherwise squeeze the whole row into a funnel.
class Target {
 public:
  Target(const Model& model, const Layout& layout, const Prior& prior,
         std::vector<TriangleRow> rows);

  Point at(Eigen::VectorXd position, Worker& worker) const;
  Eigen::VectorXd theta(Eigen::VectorXd position) const;
  // The position of the layout's values.
  Eigen::VectorXd origin() const;
  // A covariance of the free parameters there, as one of positions.
  Eigen::MatrixXd covariance(const Eigen::MatrixXd& of_theta) const;

 private:
  Likelihood likelihood_;
  Eigen::VectorXd start_;
  std::vector<int> logged_;
  std::vector<TriangleRow> rows_;
};

}  // namespace trajmix::sampler

#endif
