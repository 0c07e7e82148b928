// exp(A) of a matrix of rates by scaling and squaring, with its derivative in a direction.
#ifndef TRAJMIX_KERNELS_EXPONENTIAL_H
#define TRAJMIX_KERNELS_EXPONENTIAL_H

#include "core/kernels/vec.h"

namespace trajmix {
namespace {

// The number of statuses: `Size` unless that is kAnySize, and then at most `kRoom`.
template <int Size>
struct Side {
  static constexpr int kRoom = Size > 0 ? Size : kMostStatuses;
  int given;

  TRAJMIX_INLINE operator std::ptrdiff_t() const { return Size > 0 ? Size : given; }
};

// g++ does not unroll a loop whose condition has a call.
#define TRAJMIX_STATUSES(k) \
  _Pragma("GCC unroll 6") for (std::ptrdiff_t k = 0, k##_end = side_; (k) < k##_end; ++(k))

template <int Size, bool WithSlope>
class Exponential {
 public:
  // A matrix, row by row, and right after it its derivative.
  struct Dual {
    Vec* value;
    Vec* slope;
  };

  // `work` has room for ten matrices.
  Exponential(Side<Size> side, Vec* work) : side_(side), work_(work) {}

  Dual of(const Vec* rates, const Vec* direction) const {
    const int squarings = count_squarings(rates);
    const double shrink = 1 / static_cast<double>(std::uint64_t{1} << squarings);
    const Dual first = matrix(0);
    for (int i = 0; i < side_ * side_; ++i) {
      first.value[i] = shrink * rates[i];
      if constexpr (WithSlope) first.slope[i] = shrink * direction[i];
    }
    multiply<false>(first, first, matrix(1));
    multiply<false>(first, matrix(1), matrix(2));
    // Taylor's series as a polynomial in the cube, which takes few products.
    Dual result = matrix(3);
    Dual next = matrix(4);
    set_terms(&kSeries[9], result);
    for (int degree = 6; degree >= 0; degree -= 3) {
      set_terms(&kSeries[degree], next);
      multiply<true>(matrix(2), result, next);
      std::swap(result, next);
    }
    for (int i = 0; i < squarings; ++i) {
      multiply<false>(result, result, next);
      std::swap(result, next);
    }
    return result;
  }

 private:
  static constexpr double kSeries[] = {
      1,         1,          1.0 / 2,     1.0 / 6,      1.0 / 24,      1.0 / 120,
      1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800};

  Dual matrix(int number) const {
    Vec* const value = work_ + 2 * side_ * side_ * number;
    return {value, value + side_ * side_};
  }

  int count_squarings(const Vec* rates) const {
    constexpr double kLargestExit = 0.25;
    constexpr int kMostSquarings = 63;
    Vec exits{};
    for (int a = 0; a < side_; ++a) exits = max(exits, -rates[a * side_ + a]);
    double exit = 0;
    for (int lane = 0; lane < kLanes; ++lane) exit = std::max(exit, exits[lane]);
    int squarings = 0;
    for (; exit > kLargestExit && squarings < kMostSquarings; exit /= 2) ++squarings;
    return squarings;
  }

  // Three terms of the series: in the identity, the scaled rates and their square.
  void set_terms(const double* terms, Dual to) const {
    const Vec* first = matrix(0).value;
    const Vec* second = matrix(1).value;
    const Vec linear = all(terms[1]);
    const Vec quadratic = all(terms[2]);
    const std::ptrdiff_t cells = (WithSlope ? 2 : 1) * side_ * side_;
    TRAJMIX_UNROLL
    for (int i = 0; i < cells; ++i) to.value[i] = linear * first[i] + quadratic * second[i];
    TRAJMIX_STATUSES(a) to.value[a * side_ + a] += terms[0];
  }

  template <bool Adds>
  void multiply(Dual left, Dual right, Dual to) const {
    for (std::ptrdiff_t row = 0; row < side_ * side_; row += side_) {
      Vec value[Side<Size>::kRoom];
      Vec slope[Side<Size>::kRoom];
      TRAJMIX_STATUSES(b) {
        value[b] = Adds ? to.value[row + b] : Vec{};
        slope[b] = Adds && WithSlope ? to.slope[row + b] : Vec{};
      }
      TRAJMIX_STATUSES(c) {
        TRAJMIX_STATUSES(b) {
          value[b] += left.value[row + c] * right.value[c * side_ + b];
          if constexpr (WithSlope) {
            slope[b] += left.slope[row + c] * right.value[c * side_ + b];
            slope[b] += left.value[row + c] * right.slope[c * side_ + b];
          }
        }
      }
      TRAJMIX_STATUSES(b) {
        to.value[row + b] = value[b];
        if constexpr (WithSlope) to.slope[row + b] = slope[b];
      }
    }
  }

  Side<Size> side_;
  Vec* work_;
};

}  // namespace
}  // namespace trajmix

#endif
