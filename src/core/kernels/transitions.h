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
      predict(a, v, row);
      Vec top = row[0];
      TRAJMIX_STATUSES(b) top = max(top, row[b]);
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
      add(
          a, v, [&](auto b) { return matrix[b] * (slopes[b] - leaving); },
          [&](auto b) { return matrix[b] * leaving; });
    }
  }

 private:
  // The logits or log rates of the moves from origin a.
  TRAJMIX_INLINE void predict(int a, int v, Vec* row) const {
    Vec sum[Side<Size>::kRoom];
    TRAJMIX_STATUSES(b) sum[b] = Vec{};
    for (int j = 0; j < shape_.columns(); ++j) {
      const double* cells = pass_.parameters.first + shape_.row(set_, a, j);
      TRAJMIX_STATUSES(b) sum[b] += cells[b * pass_.parameters.stride] * at(wave_.x[j], v);
    }
    TRAJMIX_STATUSES(b) row[b] = sum[b];
  }

  // Each rate times the gap, the diagonal too.
  template <typename Action>
  TRAJMIX_INLINE void for_rates(int v, Action action) const {
    // Past this the chain has long forgotten its origin, and squaring would only lose digits.
    constexpr double kLargestLogRate = 12;
    for (int a = 0; a < side_; ++a) {
      Vec logs[Side<Size>::kRoom];
      predict(a, v, logs);
      Vec exit{};
      for (int b = 0; b < side_; ++b) {
        if (b == a) continue;
        const Vec rate = exp(min(logs[b], all(kLargestLogRate))) * at(*wave_.gap, v);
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
      const auto rate = [&](auto b) { return b == a ? Vec{} : rates[b * side_ + a]; };
      add(
          a, v, [&](auto b) { return rate(b) * (slope[a * side_ + b] - staying); },
          [&](auto b) { return rate(b) * staying; });
    }
  }

  // For the moves from origin a. The information is that of a Poisson count with the expected mean.
  template <typename Surplus, typename Expected>
  TRAJMIX_INLINE void add(int a, int v, Surplus surplus, Expected expected) const {
    const Scores scores(pass_);
    const int columns = shape_.columns();
    Vec own[Side<Size>::kRoom];
    TRAJMIX_STATUSES(b) own[b] = surplus(b);
    for (int j = 0; j < columns; ++j) {
      const int row = shape_.row(set_, a, j);
      const Vec x = at(wave_.x[j], v);
      TRAJMIX_STATUSES(b) scores(row, static_cast<int>(b), v) += own[b] * x;
    }
    if (pass_.information == nullptr) return;
    LaneSum* sum =
        pass_.information + shape_.first_sum(set_, side_.given) + a * side_ * triangle(columns);
    for (int b = 0; b < side_; ++b) {
      for (int j = 0; j < columns; ++j) {
        const Vec scaled = expected(b) * at(wave_.x[j], v);
        for (int l = 0; l <= j; ++l) at(*sum++) += scaled * at(wave_.x[l], v);
      }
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
