// The distribution of one observation, given its linear predictors.
#ifndef TRAJMIX_FAMILIES_FAMILY_H
#define TRAJMIX_FAMILIES_FAMILY_H

#include <algorithm>
#include <cstdint>

#include "core/math/chunk.h"
#include "core/math/random.h"

namespace trajmix {

constexpr int kMostCategories = 50;
// The family whose observations are normal where their second datum is 0.
constexpr const char* kCensoredNormal = "censored_normal";

// What a family's parameters beside the linear predictors are. A root has a free sign, which makes
// zero an ordinary stationary point of its square. A width is like a standard deviation, but all
// above 1 count as equally far from degenerate. A BetaLink has its own three.
enum class Extra : std::uint8_t { kLogSd, kLogWidth, kRoot, kLog, kBetaLink };

// As a shape of a beta link goes to zero, the link stops changing.
inline void revive_beta_link(double* logs) {
  for (int j = 1; j <= 2; ++j) logs[j] = std::max(logs[j], -1.5);
}

// A few observations of each subject of a chunk, in one class. A channel is a linear predictor or,
// after those, an extra parameter.
struct FamilyRows {
  int predictors;
  int extras;
  const double* extra;
  const Row* observed;
  const Row* data;
  const Row* eta;
  // The density is exp(log_density) * product: one log then serves many observations.
  Row* log_density;
  Row* product;
  // For each channel, the derivative of the log density and a guess at its curvature.
  Row* slope;
  Row* curvature;
  // Those of the next visit follow so many rows on: the data, and the predictors and their terms.
  int visits;
  int data_step;
  int term_step;
};

// One observation that is to be simulated.
struct Draw {
  int predictors;
  int extras;
  const double* extra;
  const double* data;
  const double* eta;
};

struct Family {
  const char* name;
  Extra extra;
  void (*terms)(const FamilyRows&);
  double (*draw)(const Draw&, Random&);
};

}  // namespace trajmix

#endif
