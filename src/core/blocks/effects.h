// Normal random effects with covariance (w L)(w L)': what their rows of the table mean to any
// block.
#ifndef TRAJMIX_BLOCKS_EFFECTS_H
#define TRAJMIX_BLOCKS_EFFECTS_H

#include <array>

#include "core/math/chunk.h"
#include "core/math/random.h"

namespace trajmix {

constexpr int kMostRandomEffects = 12;

// The rows are the lower triangle of L, and then w. Signs are free, which makes a variance of zero
// an ordinary stationary point.
struct Effects {
  int size;
  // The leading effects that w multiplies. They are uncorrelated with the others.
  int scaled;

  int scale() const { return triangle(size); }
  int width() const { return scale() + 1; }
  double factor(const double* rows, int effect) const {
    return effect < scaled ? rows[scale()] : 1;
  }
  // An entry of w L.
  double root(const double* rows, int i, int j) const {
    return j > i ? 0 : factor(rows, i) * rows[lower(i, j)];
  }

  // As in Part. `noise` is the size of the errors beside the effects.
  void reach(const double* rows, double* distance) const;
  void revive(double noise, double* rows) const;
  std::array<double, kMostRandomEffects> draw(const double* rows, Random& random) const;
};

// A standard deviation this far below its neighbours' counts as stuck at zero.
constexpr double kStuck = 0.05;

void lift(double& value, double least);

}  // namespace trajmix

#endif
