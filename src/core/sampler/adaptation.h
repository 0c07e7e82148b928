// What a chain learns while it warms up.
#ifndef TRAJMIX_SAMPLER_ADAPTATION_H
#define TRAJMIX_SAMPLER_ADAPTATION_H

#include <vector>

#include "core/sampler/target.h"

namespace trajmix::sampler {

// The dual averaging of Hoffman and Gelman (2014), which steers to a `wanted` acceptance.
class StepSearch {
 public:
  StepSearch(double step, double wanted);

  // The step to try next.
  double update(double acceptance);
  double settled() const;

 private:
  double wanted_;
  double centre_;
  double log_average_;
  double shortfall_ = 0;
  int count_ = 0;
};

// A lower triangular root of the inverse mass matrix, from the last one and a window's points.
Eigen::MatrixXd adapted_root(const Eigen::MatrixXd& root, const std::vector<Point>& window);

// The numbers of iterations after which the mass matrix is renewed. Each window is twice as long as
// the last, and the final fifth of the warm-up only tunes the step.
std::vector<int> window_ends(int warmup);

}  // namespace trajmix::sampler

#endif
