// What the two kernels for Gaussian mixed outcomes share.
#ifndef TRAJMIX_KERNELS_MIXED_COMMON_H
#define TRAJMIX_KERNELS_MIXED_COMMON_H

#include "core/kernels/vec.h"

// A loop over a side of a small matrix.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TRAJMIX_FOR(index, begin, end) \
  TRAJMIX_UNROLL for (int index = (begin), index##_end = (end); index < index##_end; ++index)
// NOLINTEND(bugprone-macro-parentheses)

namespace trajmix {
namespace {

constexpr int capacity(int size) { return size == kAnySize ? kMostRandomEffects + 1 : size; }

// Classes that have the same variance parameters.
struct Group {
  int index;
  int first;
  int size;
  const double* parameters;
};

TRAJMIX_INLINE Group group_of(const MixedShape& shape, const Pass& pass, int index) {
  return {index, index, shape.group_size(pass.parameters.classes), pass.parameters.of(index)};
}

// Scores of a group's variance parameters, in table order from L to the first residual one.
template <int Size>
class VarianceScores {
 public:
  // `slope` is twice the derivative with respect to the covariance of the `random` effects.
  TRAJMIX_INLINE VarianceScores(int random, int scaled, const double* cholesky,
                                const Vec (&slope)[capacity(Size)][capacity(Size)])
      : random_(random) {
    const double scale = cholesky[triangle(random)];
    Vec along{};
    TRAJMIX_FOR(i, 0, random) {
      TRAJMIX_FOR(j, 0, i + 1) {
        Vec sum{};
        TRAJMIX_FOR(l, j, random) sum += slope[i][l] * cholesky[lower(l, j)];
        if (i < scaled) along += sum * cholesky[lower(i, j)];
        values_[lower(i, j)] = i < scaled ? sum * (scale * scale) : sum;
      }
    }
    values_[triangle(random)] = along * scale;
  }

  TRAJMIX_INLINE void add(const MixedShape& shape, const Pass& pass, const Group& group, int v,
                          Vec weight, Vec process_sd, Vec root_decay, Vec residual_sd) {
    const int count = triangle(random_) + 4;
    values_[count - 3] = process_sd;
    values_[count - 2] = root_decay;
    values_[count - 1] = residual_sd;
    const Scores scores(pass);
    _Pragma("GCC unroll 14") for (int a = 0; a < count; ++a) {
      scores(shape.fixed + a, group.first, v) += values_[a];
    }
    if (pass.information == nullptr) return;
    // The outer product of the scores, which carry the weight once each.
    LaneSum* sum =
        pass.information + group.first * shape.information_sums() + shape.variance_information();
    const Vec inverse = 1 / max(weight, all(1e-100));
    for (int a = 0; a < count; ++a) {
      const Vec scaled = values_[a] * inverse;
      for (int b = 0; b <= a; ++b) at(*sum++) += scaled * values_[b];
    }
  }

 private:
  int random_;
  Vec values_[triangle(capacity(Size)) + 4];
};

// Adds one entry of X' V^-1 X, weighted, for every class of a group.
TRAJMIX_INLINE void add_fixed_information(const MixedShape& shape, const Pass& pass,
                                          const Group& group, const Row* weight, int v, int entry,
                                          Vec value) {
  for (int k = group.first; k < group.first + group.size; ++k) {
    at(pass.information[k * shape.information_sums() + entry]) += at(weight[k], v) * value;
  }
}

// Scores and the variance information are per subject, so only plain sums can pool a design.
TRAJMIX_INLINE bool pools_scores(const MixedChunk& chunk, const Pass& pass) {
  return chunk.uniform && pass.subject_scores == nullptr && pass.information == nullptr;
}

}  // namespace
}  // namespace trajmix

#endif
