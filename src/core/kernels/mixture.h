// Posterior probabilities, and the multinomial logit for class membership.
#ifndef TRAJMIX_KERNELS_MIXTURE_H
#define TRAJMIX_KERNELS_MIXTURE_H

#include "core/kernels/vec.h"

namespace trajmix {
namespace {

inline void clear(Row* rows, int count) {
  for (int i = 0; i < count; ++i) {
    TRAJMIX_UNROLL
    for (int v = 0; v < kVecs; ++v) at(rows[i], v) = Vec{};
  }
}

inline void add(const Row& row, Row& to) {
  TRAJMIX_UNROLL
  for (int v = 0; v < kVecs; ++v) at(to, v) += at(row, v);
}

inline void exponentiate(const Row* rows, int count, Row* to) {
  for (int i = 0; i < count; ++i) {
    TRAJMIX_UNROLL
    for (int v = 0; v < kVecs; ++v) at(to[i], v) = exp(at(rows[i], v));
  }
}

inline void weigh(const Row& weight, Row* rows, int count, LaneSum* sums) {
  for (int i = 0; i < count; ++i) {
    Vec total{};
    TRAJMIX_UNROLL
    for (int v = 0; v < kVecs; ++v) total += at(rows[i], v) *= at(weight, v);
    at(sums[i]) += total;
  }
}

// Each step runs over all vectors before the next, so that the processor overlaps them.
template <int Vecs>
TRAJMIX_INLINE void softmax_of(Row* rows, int count, Row& log_total) {
  Vec top[Vecs];
  Vec total[Vecs];
  for (int v = 0; v < Vecs; ++v) {
    top[v] = at(rows[0], v);
    total[v] = Vec{};
    for (int k = 1; k < count; ++k) top[v] = max(top[v], at(rows[k], v));
  }
  for (int k = 0; k < count; ++k) {
    for (int v = 0; v < Vecs; ++v) {
      const Vec below = at(rows[k], v) - top[v];
      // `exp` would lose a NaN.
      top[v] = below <= 0 ? top[v] : below;
      total[v] += at(rows[k], v) = exp(below);
    }
  }
  for (int v = 0; v < Vecs; ++v) at(log_total, v) = top[v] + log(total[v]);
  for (int v = 0; v < Vecs; ++v) {
    const Vec inverse = 1 / total[v];
    for (int k = 0; k < count; ++k) at(rows[k], v) *= inverse;
  }
}

inline void softmax(Row* rows, int count, Row& log_total) {
  if (count > 1) return softmax_of<kVecs>(rows, count, log_total);
  log_total = rows[0];
  for (int v = 0; v < kVecs; ++v) at(rows[0], v) = all(1);
}

// Scratch: the probability of each class, then its logit, then the log of their normaliser.
template <int Run>
void membership_density_of(const MembershipChunk& chunk, const Pass& pass, Row* log_density) {
  constexpr int kDesigns = kVecs / Run;
  const int classes = pass.parameters.classes;
  Row* const probability = pass.scratch;
  Row* const logit = probability + classes;
  Row& log_total = logit[classes];
  for (int k = 0; k < classes; ++k) {
    const double* coefficients = pass.parameters.of(k);
    for (int d = 0; d < kDesigns; ++d) {
      Vec sum{};
      for (int j = 0; j < chunk.columns; ++j) sum += coefficients[j] * at(chunk.design[j], d);
      at(probability[k], d) = at(logit[k], d) = sum;
    }
  }
  softmax_of<kDesigns>(probability, classes, log_total);
  for (int k = 0; k < classes; ++k) {
    TRAJMIX_UNROLL
    for (int v = 0; v < kVecs; ++v) {
      at(log_density[k], v) += at(logit[k], v / Run) - at(log_total, v / Run);
    }
  }
}

inline void membership_density(const MembershipChunk& chunk, const Pass& pass, Row* log_density) {
  if (pass.parameters.classes == 1) return;
  if (chunk.uniform) return membership_density_of<kVecs>(chunk, pass, log_density);
  membership_density_of<1>(chunk, pass, log_density);
}

// For each pair of classes l <= k, a triangle over the columns of the design.
TRAJMIX_INLINE void add_membership_information(const MembershipChunk& chunk, const Pass& pass,
                                               int d, Vec weight) {
  LaneSum* sum = pass.information;
  for (int k = 0; k < pass.parameters.classes; ++k) {
    for (int l = 0; l <= k; ++l) {
      const Vec covariance =
          weight * at(pass.scratch[k], d) * ((k == l ? 1.0 : 0.0) - at(pass.scratch[l], d));
      for (int a = 0; a < chunk.columns; ++a) {
        const Vec scaled = covariance * at(chunk.design[a], d);
        for (int b = 0; b <= a; ++b) at(*sum++) += scaled * at(chunk.design[b], d);
      }
    }
  }
}

template <int Run>
void membership_scores_of(const MembershipChunk& chunk, const Pass& pass, const Row* weight) {
  const int classes = pass.parameters.classes;
  const Scores scores(pass);
  Row* const size = pass.scratch + classes;
  for (int first = 0; first < kVecs; first += Run) {
    const int d = chunk.uniform ? 0 : first;
    Vec total{};
    for (int k = 0; k < classes; ++k) {
      Vec sum{};
      TRAJMIX_UNROLL
      for (int v = first; v < first + Run; ++v) sum += at(weight[k], v);
      total += at(size[k], 0) = sum;
    }
    for (int k = 0; k < classes; ++k) {
      const Vec surplus = at(size[k], 0) - total * at(pass.scratch[k], d);
      for (int j = 0; j < chunk.columns; ++j)
        scores(j, k, first) += surplus * at(chunk.design[j], d);
    }
    if (pass.information != nullptr) add_membership_information(chunk, pass, d, total);
  }
}

inline void membership_scores(const MembershipChunk& chunk, const Pass& pass, const Row* weight) {
  if (pass.parameters.classes == 1) return;
  if (chunk.uniform && pass.subject_scores == nullptr) {
    return membership_scores_of<kVecs>(chunk, pass, weight);
  }
  membership_scores_of<1>(chunk, pass, weight);
}

}  // namespace
}  // namespace trajmix

#endif
