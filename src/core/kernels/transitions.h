// Transition matrices from logits or from rates, and the way back for their derivatives.
#ifndef TRAJMIX_KERNELS_TRANSITIONS_H
#define TRAJMIX_KERNELS_TRANSITIONS_H

#include "core/kernels/mixture.h"
#include "core/kernels/special.h"

namespace trajmix {
namespace {

// exp(A) of a matrix of rates by scaling and squaring, with its derivative in a direction.
class Exponential {
 public:
  // `work` has room for six matrices.
  Exponential(int side, Vec* work)
      : side_(side),
        size_(side * side),
        rates(work),
        direction(rates + size_),
        value(direction + size_),
        slope(value + size_),
        next_value_(slope + size_),
        next_slope_(next_value_ + size_) {}

  void find(bool with_slope) {
    constexpr int kTerms = 10;
    const int squarings = count_squarings();
    const double shrink = std::ldexp(1.0, -squarings);
    for (int i = 0; i < size_; ++i) {
      value[i] = all(i % (side_ + 1) == 0 ? 1 : 0);
      slope[i] = Vec{};
    }
    for (int n = kTerms; n > 0; --n) {
      multiply(rates, direction, shrink / n, with_slope);
      for (int a = 0; a < side_; ++a) value[a * side_ + a] += 1;
    }
    for (int i = 0; i < squarings; ++i) multiply(value, slope, 1, with_slope);
  }

 private:
  int count_squarings() const {
    constexpr double kLargestExit = 0.2;
    double exit = 0;
    for (int a = 0; a < side_; ++a) {
      for (int lane = 0; lane < kLanes; ++lane) exit = std::max(exit, -rates[a * side_ + a][lane]);
    }
    return exit > kLargestExit ? std::min(std::ilogb(exit / kLargestExit) + 1, 200) : 0;
  }

  // Multiplies the value from the left, and the slope by the product rule.
  void multiply(const Vec* left, const Vec* left_slope, double factor, bool with_slope) {
    for (int a = 0; a < side_; ++a) {
      for (int b = 0; b < side_; ++b) {
        Vec sum{};
        Vec slope_sum{};
        for (int c = 0; c < side_; ++c) sum += left[a * side_ + c] * value[c * side_ + b];
        for (int c = 0; with_slope && c < side_; ++c) {
          slope_sum += left_slope[a * side_ + c] * value[c * side_ + b] +
                       left[a * side_ + c] * slope[c * side_ + b];
        }
        next_value_[a * side_ + b] = factor * sum;
        next_slope_[a * side_ + b] = factor * slope_sum;
      }
    }
    std::swap(value, next_value_);
    std::swap(slope, next_slope_);
  }

  int side_;
  int size_;

 public:
  Vec* rates;
  Vec* direction;
  Vec* value;
  Vec* slope;

 private:
  Vec* next_value_;
  Vec* next_slope_;
};

// The transitions of one type of movers into one wave.
class Transitions {
 public:
  Transitions(const ChainShape& shape, const ChainChunk& chunk, const Pass& pass, int type,
              int wave)
      : shape_(shape),
        wave_(chunk.wave[wave]),
        pass_(pass),
        side_(pass.parameters.classes),
        set_(shape.set(type, wave)),
        matrix_(ChainScratch(shape, side_, pass.scratch).transitions(type, wave)),
        work_(ChainScratch(shape, side_, pass.scratch).work()) {}

  void find() const {
    const int vectors = wave_.uniform ? 1 : kVecs;
    for (int v = 0; shape_.continuous && v < vectors; ++v) {
      Exponential exponential(side_, &at(*work_, 0));
      for_rates(v, [&](int a, int b, Vec rate) { exponential.rates[a * side_ + b] = rate; });
      exponential.find(false);
      for (int i = 0; i < side_ * side_; ++i) at(matrix_[i], v) = max(exponential.value[i], Vec{});
    }
    for (int a = 0; !shape_.continuous && a < side_; ++a) {
      Row* const row = matrix_ + a * side_;
      for (int b = 0; b < side_; ++b) {
        for (int v = 0; v < vectors; ++v) at(row[b], v) = predictor(a, b, v);
      }
      wave_.uniform ? softmax_of<1>(row, side_, *work_) : softmax_of<kVecs>(row, side_, *work_);
    }
  }

  // From the derivatives of the log-likelihood in the matrix, for the subjects of vector v. They
  // must not lie in the first square of the work rows.
  void add_scores(const Row* slopes, int v) const {
    const int d = wave_.uniform ? 0 : v;
    if (shape_.continuous) return add_rate_scores(slopes, v, d);
    for (int a = 0; a < side_; ++a) {
      Vec leaving{};
      for (int i = a * side_; i < (a + 1) * side_; ++i)
        leaving += at(slopes[i], v) * at(matrix_[i], d);
      for (int b = 0; b < side_; ++b) {
        const Vec probability = at(matrix_[a * side_ + b], d);
        add(a, b, v, probability * (at(slopes[a * side_ + b], v) - leaving), probability * leaving);
      }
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
  void add_rate_scores(const Row* slopes, int v, int d) const {
    Exponential exponential(side_, &at(*work_, 0));
    for_rates(d, [&](int a, int b, Vec rate) { exponential.rates[b * side_ + a] = rate; });
    for (int i = 0; i < side_ * side_; ++i) exponential.direction[i] = at(slopes[i], v);
    exponential.find(true);
    for (int a = 0; a < side_; ++a) {
      const Vec staying = exponential.slope[a * side_ + a];
      for (int b = 0; b < side_; ++b) {
        const Vec rate = exponential.rates[b * side_ + a];
        if (b != a)
          add(a, b, v, rate * (exponential.slope[a * side_ + b] - staying), rate * staying);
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
    LaneSum* sum =
        pass_.information + shape_.first_sum(set_, side_) + (a * side_ + b) * triangle(columns);
    for (int j = 0; j < columns; ++j) {
      for (int l = 0; l <= j; ++l) at(*sum++) += expected * at(wave_.x[j], v) * at(wave_.x[l], v);
    }
  }

  const ChainShape& shape_;
  const WaveChunk& wave_;
  const Pass& pass_;
  std::ptrdiff_t side_;
  int set_;
  Row* matrix_;
  Row* work_;
};

}  // namespace
}  // namespace trajmix

#endif
