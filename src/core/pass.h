// What a part of a model reads and writes while one chunk of subjects is evaluated.
#ifndef TRAJMIX_PASS_H
#define TRAJMIX_PASS_H

#include <cstddef>

#include "core/math/chunk.h"

namespace trajmix {

// One part's rows of the parameter table, which has a column for each class.
struct Parameters {
  const double* first;
  int stride;
  int classes;

  const double* of(int k) const { return first + static_cast<std::ptrdiff_t>(k) * stride; }
};

struct Pass {
  int chunk;
  Parameters parameters;
  // The part's own, for the whole sweep.
  Row* scratch;
  // Scores, laid out like the table. They go subject by subject to `subject_scores` if it is set,
  // and otherwise into `scores`. A parameter that all classes share may be credited to any one.
  LaneSum* scores;
  Row* subject_scores;
  // The part's own sums for its information; null when that is not wanted.
  LaneSum* information;
  // Per class, the least variance of a measurement given the subject's earlier ones.
  LaneSum* least_variance;
};

}  // namespace trajmix

#endif
