// The mean of a step function of a normal variable, for many variables at once.
#ifndef TRAJMIX_MATH_NORMAL_STEPS_H
#define TRAJMIX_MATH_NORMAL_STEPS_H

#include <cstddef>

namespace trajmix {

struct Normals {
  const double* mean;
  const double* sd;
  std::size_t count;
};

struct Steps {
  const double* cuts;
  const double* heights;
  int count;
};

// For each variable, the mean sum of the steps whose cuts it exceeds. That is smooth in its mean
// and deviation, so where variables are many it is interpolated on a grid of those.
void sum_normal_steps(const Normals& normals, const Steps& steps, double* out);

}  // namespace trajmix

#endif
