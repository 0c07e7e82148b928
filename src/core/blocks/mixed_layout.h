// Where the kernels of a Gaussian mixed outcome find their parameters, data and scratch.
#ifndef TRAJMIX_BLOCKS_MIXED_LAYOUT_H
#define TRAJMIX_BLOCKS_MIXED_LAYOUT_H

#include "core/blocks/effects.h"

namespace trajmix {

enum class Process { kNone, kAutoregressive, kBrownian };

// A class's parameters, in order: fixed effects; those of the Effects; the standard deviation of
// the process; the square root of its rate of decay; the residual standard deviation at each
// occasion. Signs are free.
struct MixedShape {
  int fixed;
  // The leading fixed effects that differ between classes.
  int specific;
  int random;
  int occasions;
  Process process;
  // Whether every variance parameter is common, so that one factorisation serves all classes.
  bool shared;
  // As in Effects. Only the Kalman filter takes fewer than all.
  int scaled;
  // The last fixed effects, which belong to links (see LinkedMixed) and add nothing to the mean.
  int linked;

  Effects effects() const { return {random, scaled}; }
  int cholesky(int row, int column) const { return fixed + lower(row, column); }
  int scale() const { return fixed + triangle(random); }
  int process_sd() const { return scale() + 1; }
  int root_decay() const { return scale() + 2; }
  int residual_sd() const { return scale() + 3; }
  int width() const { return residual_sd() + occasions; }

  int group_size(int classes) const { return shared ? classes : 1; }
  int groups(int classes) const { return shared ? 1 : classes; }
  int states() const { return random + (process == Process::kNone ? 0 : 1); }

  // Information sums of a class: a triangle for the fixed effects, a triangle for the variance
  // parameters up to the first residual one, and a diagonal for the occasions.
  int joint_variances() const { return residual_sd() + 1 - fixed; }
  int variance_information() const { return triangle(fixed); }
  int occasion_information() const { return triangle(fixed) + triangle(joint_variances()); }
  int information_sums() const { return occasion_information() + occasions; }
};

struct MixedChunk {
  const Row* design;
  const Row* outcome;
  // The most visits, or pseudo-visits, that one of its subjects has.
  int visits;
  bool uniform;
};

// Rotating a subject's visits by the Q of [Z X y] = QR leaves a few pseudo-visits, of which only
// the first `random` load on the random effects. The outcome has a row for each pseudo-visit and
// then one for the sum of squares that no regressor reaches.
struct ReducedLayout {
  int random;
  int fixed;

  // Design rows: the real number of visits; Z, upper triangular; X.
  static int count() { return 0; }
  static int z(int visit, int effect) { return 1 + lower(effect, visit); }
  int x(int visit, int column) const { return 1 + triangle(random) + visit * fixed + column; }
  int design_rows(int visits) const { return x(visits, 0); }

  // Scratch for a group of classes with covariance V, where U V U' = D is diagonal:
  // U below its diagonal and 1 / D on it; U X; U y less the common fixed effects.
  static int factor(int row, int column) { return lower(row, column); }
  int whitened_x(int visit, int column) const { return triangle(random) + visit * fixed + column; }
  int whitened_y(int visit) const { return whitened_x(random, 0) + visit; }
  int constant(int visits) const { return whitened_y(visits); }
  int group_rows(int visits) const { return constant(visits) + 1; }
  // After all groups come each class's whitened residuals.
  int residuals(int groups, int k, int visits) const {
    return groups * group_rows(visits) + k * visits;
  }
};

// The Kalman filter's state is the random effects followed by the process.
struct FilterLayout {
  int random;
  int fixed;
  int states;

  // Design rows of a visit: 1 if the outcome is there; time since the last visit; occasion; Z; X.
  static int observed() { return 0; }
  static int gap() { return 1; }
  static int occasion() { return 2; }
  static int z(int effect) { return 3 + effect; }
  int x(int column) const { return 3 + random + column; }
  int design_rows() const { return x(fixed); }

  // Scratch for a visit of a group: 1 / the innovation variance; the correlation of the process
  // with the last visit; the variance of the predicted signal; the covariance of the state with the
  // outcome; the covariance of the state with the process after the last visit.
  static int precision() { return 0; }
  static int carried() { return 1; }
  static int signal_variance() { return 2; }
  static int gain(int state) { return 3 + state; }
  int lagged(int state) const { return 3 + states + state; }
  // Then for each of its classes, the innovation and the process's mean after the last visit.
  int innovation(int member) const { return 3 + 2 * states + 2 * member; }
  int lagged_mean(int member) const { return innovation(member) + 1; }
  int visit_rows(int members) const { return innovation(members); }

  // Scratch for all groups, which comes first: the state of each class; the state and innovation
  // of each column of X.
  int class_state(int member) const { return member * states; }
  int column_state(int members, int column) const {
    return class_state(members) + column * (states + 1);
  }
  int common_rows(int members) const { return column_state(members, fixed); }
  // A group has X' V^-1 X and then its visits.
  int group_rows(int members, int visits) const {
    return triangle(fixed) + visits * visit_rows(members);
  }
  int first_visit(int members, int group, int visits) const {
    return common_rows(members) + group * group_rows(members, visits) + triangle(fixed);
  }

  // Smoothed values of a class: mean and variance of each random effect, then of each visit.
  static int smoothed_effect(int effect) { return 2 * effect; }
  int smoothed_visit(int visit) const { return 2 * (random + visit); }
};

}  // namespace trajmix

#endif
