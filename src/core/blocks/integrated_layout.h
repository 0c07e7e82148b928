// Where the kernels of adaptive quadrature find their parameters, data and scratch.
#ifndef TRAJMIX_BLOCKS_INTEGRATED_LAYOUT_H
#define TRAJMIX_BLOCKS_INTEGRATED_LAYOUT_H

#include <vector>

#include "core/blocks/effects.h"
#include "core/blocks/independent_layout.h"

namespace trajmix {

constexpr int kMostIntegratedEffects = 6;

// Adds strength * (x'b + z'u) to a linear predictor, where u are the random effects, and b the
// leading parameters of the block.
struct Loading {
  int predictor;
  // A row of the table, or -1 for a strength of 1.
  int strength;
  // The columns of x, which may be none. Those of z follow them.
  Channel x;

  int z() const { return x.first + x.size; }
};

// One of the responses that share the random effects.
struct ResponseShape {
  const IndependentShape* own;
  int first_row;
  // Their columns are rows of a visit.
  std::vector<Loading> loadings;
  // The leading predictors that they reach. Only a nominal outcome has more than one.
  int moved;
};

// A rule for a standard normal vector. Each weight is divided by exp(-x'x / 2).
struct Rule {
  // At the origin, which is none of the `nodes`. It may be 0.
  double central_weight;
  // One after another.
  std::vector<double> nodes;
  std::vector<double> weights;
  // How near the mode it must stand, in posterior standard deviations.
  double tolerance;

  int size() const { return static_cast<int>(weights.size()); }
};

struct IntegratedShape {
  Effects effects;
  int effects_row;
  int width;
  std::vector<ResponseShape> responses;
  Rule rule;
  // Information sums of a class: a triangle for each predictor, and one for the `other_rows`.
  int predictor_sums;
  std::vector<int> other_rows;

  int information_sums() const {
    return predictor_sums + triangle(static_cast<int>(other_rows.size()));
  }
  // Scratch: for each class, each subject's scores and the predictors' information.
  int class_scratch(int k) const { return k * (width + predictor_sums); }
};

// Scratch for the subjects in one class, after that of all classes. Effects are in standard units,
// with a prior N(0, I), and a node x stands at mode + spread * x.
struct SubjectWork {
  int effects;

  static int mode(int i) { return i; }
  // Upper triangular.
  int spread(int i, int j) const { return effects + lower(j, i); }
  // Posterior means of x and of x x'.
  int mean(int i) const { return effects + triangle(effects) + i; }
  int product(int i, int j) const { return mean(effects) + (i > j ? lower(i, j) : lower(j, i)); }
  // The sum of the weights that the nodes have.
  int total() const { return mean(effects) + triangle(effects); }
  int rows() const { return total() + 1; }
};

// Then scratch for each observation. It starts with what FamilyRows points to.
struct ObservationWork {
  int predictors;
  int channels;
  int moved;
  int effects;

  ObservationWork(const ResponseShape& response, int effects)
      : predictors(response.own->predictors),
        channels(response.own->channel_count()),
        moved(response.moved),
        effects(effects) {}

  int slope(int channel) const { return predictors + channel; }
  int curvature(int channel) const { return slope(channels) + channel; }
  // Predictor p is base + load'u.
  int base(int p) const { return curvature(channels) + p * (1 + effects); }
  int load(int p) const { return base(p) + 1; }
  // Derivatives of the log of the integral: in each channel, and in the loads.
  int pull(int channel) const { return base(moved) + channel; }
  int load_pull(int p) const { return pull(channels) + p * effects; }
  // At the mode: each slope, minus its derivative in predictor p, and its second one in p and r.
  int central(int channel) const { return load_pull(moved) + channel; }
  int bend(int p, int channel) const { return central(channels) + p * channels + channel; }
  int twist(int p, int r, int channel) const {
    return bend(moved, 0) + (p > r ? lower(p, r) : lower(r, p)) * channels + channel;
  }
  int rows() const { return twist(moved, 0, 0); }
};

}  // namespace trajmix

#endif
