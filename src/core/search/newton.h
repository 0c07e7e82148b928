// The last steps to a maximum, the test that it is one, and the observed information there.
#ifndef TRAJMIX_SEARCH_NEWTON_H
#define TRAJMIX_SEARCH_NEWTON_H

#include "core/eigen.h"
#include "core/likelihood.h"

namespace trajmix {

// The observed information, split by its eigenvalues.
struct Curvature {
  // root * root' inverts the information in the directions in which the likelihood curves down.
  Eigen::MatrixXd root;
  // The other directions, of unit length: first any in which it curves up, then the flat ones.
  Eigen::MatrixXd undetermined;
  int upward = 0;
};

struct Finish {
  Evaluation at;
  Curvature curvature;
  int iterations = 0;
  // The rise in log-likelihood that a further Newton step promises.
  double promised_gain = 0;
  bool converged = false;
};

// Converged means a promised gain below `tolerance` and no direction that curves up.
Finish finish(const Likelihood& likelihood, Eigen::VectorXd theta, int max_iterations,
              double tolerance, Worker& worker);

}  // namespace trajmix

#endif
