// Whether a solution may win, however high its likelihood.
#ifndef TRAJMIX_SEARCH_FATE_H
#define TRAJMIX_SEARCH_FATE_H

#include <cstdint>

#include "core/likelihood.h"

namespace trajmix {

// In order of preference.
enum class Fate : std::uint8_t {
  kConverged,
  kUnfinished,
  kDuplicateClass,
  kEmptyClass,
  kSmallClass,
  kDropped,
  kDegenerate,
  kFailed
};

const char* name_of(Fate fate);

// Both are free of units.
struct Bounds {
  // Between the least variances of two classes (see Evaluation).
  double variance_ratio;
  // The subjects that a class with its own variances needs beyond one for each of its parameters.
  double spare_subjects;
};

// Whether a variance is on its way to a pole of the likelihood.
bool is_degenerate(const Evaluation& at, const Bounds& bounds);

// The fate of a start that ends here: `otherwise`, unless something is wrong with the solution.
Fate judge(const Likelihood& likelihood, const Evaluation& at, const Bounds& bounds, Fate otherwise,
           Worker& worker);

}  // namespace trajmix

#endif
