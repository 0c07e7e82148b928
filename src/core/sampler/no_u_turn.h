// One transition of the No-U-Turn sampler (Hoffman and Gelman 2014), with the multinomial choice
// among a path's points of Betancourt (2017).
#ifndef TRAJMIX_SAMPLER_NO_U_TURN_H
#define TRAJMIX_SAMPLER_NO_U_TURN_H

#include "core/math/random.h"
#include "core/sampler/target.h"

namespace trajmix::sampler {

struct Tuning {
  // root * root' is the inverse of the mass matrix.
  Eigen::MatrixXd root;
  double step;
  int max_depth;
};

struct Transition {
  // The mean over the path of the chance that a Metropolis step would accept each point.
  double acceptance = 0;
  double energy = 0;
  int depth = 0;
  int steps = 0;
  bool diverged = false;
};

Eigen::VectorXd standard_normal(Eigen::Index size, Random& random);

// Replaces `point` by the next of the chain.
Transition advance(const Target& target, const Tuning& tuning, Point& point, Random& random,
                   Worker& worker);

}  // namespace trajmix::sampler

#endif
