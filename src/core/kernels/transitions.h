// Transition matrices from logits or from rates, and the way back for their derivatives.
#ifndef TRAJMIX_KERNELS_TRANSITIONS_H
#define TRAJMIX_KERNELS_TRANSITIONS_H

#include "core/kernels/exponential.h"

namespace trajmix {
namespace {

// The transitions of one type of movers into one wave. A matrix is a vector for each cell, origin
// by origin.
template <int Size>
class Transitions {
 public:
  Transitions(const ChainShape& shape, const WaveChunk& wave, const Pass& pass, int type, Vec* work)
      : shape_(shape),
        wave_(wave),
        pass_(pass),
        side_{pass.parameters.classes},
        set_(type * shape.sets + wave.set),
        work_(work) {}

  // For the subjects of vector v.
  void find(int v, Vec* matrix) const {
    if (shape_.continuous) {
      for_rates(v, [&](int a, int b, Vec rate) { matrix[a * side_ + b] = rate; });
      const Vec* value = Exponential<Size, false>(side_, work_).of(matrix, nullptr).value;
      for (int i = 0; i < side_ * side_; ++i) matrix[i] = max(value[i], Vec{});
      return;
    }
    for (int a = 0; a < side_; ++a) {
      Vec* const row = matrix + a * side_;
      Vec top = row[0] = predictor(a, 0, v);
      for (int b = 1; b < side_; ++b) top = max(top, row[b] = predictor(a, b, v));
      TRAJMIX_STATUSES(b) row[b] -= top;
    }
    // One loop over all cells, so that the processor overlaps them. `exp` would lose a NaN.
    for (int i = 0; i < side_ * side_; ++i) matrix[i] = exp(matrix[i]) + 0 * matrix[i];
    for (Vec* row = matrix; row < matrix + side_ * side_; row += side_) {
      Vec total{};
      TRAJMIX_STATUSES(b) total += row[b];
      const Vec inverse = 1 / total;
      TRAJMIX_STATUSES(b) row[b] *= inverse;
    }
  }

  // From the derivatives of the log-likelihood in that matrix.
  void add_scores(int v, const Vec* matrix, const Vec* slopes) const {
    if (shape_.continuous) return add_rate_scores(v, slopes);
    for (int a = 0; a < side_; ++a, matrix += side_, slopes += side_) {
      Vec leaving{};
      TRAJMIX_STATUSES(b) leaving += slopes[b] * matrix[b];
      for (int b = 0; b < side_; ++b)
        add(a, b, v, matrix[b] * (slopes[b] - leaving), matrix[b] * leaving);
    }
  }

 private:
  TRAJMIX_INLINE Vec predictor(int a, int b, int v) const {
    const double* cells = pass_.parameters.of(b);
    Vec sum{};
    for (int j = 0; j < shape_.columns(); ++j)
      sum += cells[shape_.row(set_, a, j)] * at(wave_.x[j], v);
    return sum;
  }

  // Each rate times the gap, the diagonal too.
  template <typename Action>
  TRAJMIX_INLINE void for_rates(int v, Action action) const {
    // Past this the chain has long forgotten its origin, and squaring would only lose digits.
    constexpr double kLargestLogRate = 12;
    for (int a = 0; a < side_; ++a) {
      Vec exit{};
      for (int b = 0; b < side_; ++b) {
        if (b == a) continue;
        const Vec rate = exp(min(predictor(a, b, v), all(kLargestLogRate))) * at(*wave_.gap, v);
        exit += rate;
        action(a, b, rate);
      }
      action(a, a, -exit);
    }
  }

  // The derivative of <G, exp(A)> in A is that of exp at A' in the direction G.
  void add_rate_scores(int v, const Vec* slopes) const {
    Vec* const rates = work_;
    for_rates(v, [&](int a, int b, Vec rate) { rates[b * side_ + a] = rate; });
    const Vec* slope =
        Exponential<Size, true>(side_, rates + side_ * side_).of(rates, slopes).slope;
    for (int a = 0; a < side_; ++a) {
      const Vec staying = slope[a * side_ + a];
      for (int b = 0; b < side_; ++b) {
        const Vec rate = rates[b * side_ + a];
        if (b != a) add(a, b, v, rate * (slope[a * side_ + b] - staying), rate * staying);
      }
    }
  }

  // The information is that of a Poisson count with this mean.
  TRAJMIX_INLINE void add(int a, int b, int v, Vec surplus, Vec expected) const {
    const Scores scores(pass_);
    const int columns = shape_.columns();
    for (int j = 0; j < columns; ++j)
      scores(shape_.row(set_, a, j), b, v) += surplus * at(wave_.x[j], v);
    if (pass_.information == nullptr) return;
    LaneSum* sum = pass_.information + shape_.first_sum(set_, side_.given) +
                   (a * side_ + b) * triangle(columns);
    for (int j = 0; j < columns; ++j) {
      for (int l = 0; l <= j; ++l) at(*sum++) += expected * at(wave_.x[j], v) * at(wave_.x[l], v);
    }
  }

  const ChainShape& shape_;
  const WaveChunk& wave_;
  const Pass& pass_;
  Side<Size> side_;
  int set_;
  Vec* work_;
};

}  // namespace
}  // namespace trajmix

#endif
