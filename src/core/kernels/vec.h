// A vector of TRAJMIX_LANES doubles, one for each of as many subjects, with exp and log.
#ifndef TRAJMIX_KERNELS_VEC_H
#define TRAJMIX_KERNELS_VEC_H

#include "core/kernels/kernels.h"

// At -O2 compilers neither unroll nor inline enough to keep small matrices in registers.
#define TRAJMIX_UNROLL _Pragma("GCC unroll 4")
#define TRAJMIX_INLINE inline __attribute__((always_inline))

namespace trajmix {
namespace {

inline constexpr int kLanes = TRAJMIX_LANES;
inline constexpr int kVecs = kChunk / kLanes;
inline constexpr double kLogTwoPi = 1.8378770664093453;

using Vec = double __attribute__((vector_size(kLanes * sizeof(double))));
using Bits = std::uint64_t __attribute__((vector_size(kLanes * sizeof(double))));

TRAJMIX_INLINE Vec& at(Row& row, int v) { return reinterpret_cast<Vec*>(&row)[v]; }
TRAJMIX_INLINE Vec at(const Row& row, int v) { return reinterpret_cast<const Vec*>(&row)[v]; }
TRAJMIX_INLINE Vec& at(LaneSum& sum) { return *reinterpret_cast<Vec*>(&sum); }

TRAJMIX_INLINE Vec all(double value) { return value - Vec{}; }
TRAJMIX_INLINE Vec max(Vec a, Vec b) { return a > b ? a : b; }
TRAJMIX_INLINE Vec min(Vec a, Vec b) { return a < b ? a : b; }

// Adding this to a small number leaves its nearest integer in the low bits.
inline constexpr double kRounder = 0x1.8p52;
inline constexpr double kLogTwoHigh = 0x1.62e42feep-1;
inline constexpr double kLogTwoLow = 0x1.a39ef35793c76p-33;

// For x below 709. Zero below -600, which keeps later products clear of slow subnormal numbers.
TRAJMIX_INLINE Vec exp(Vec x) {
  const Vec shifted = x * 1.4426950408889634 + kRounder;
  const Vec twos = shifted - kRounder;
  const Vec r = (x - twos * kLogTwoHigh) - twos * kLogTwoLow;
  const Vec r2 = r * r;
  // Taylor's series to degree 11, in two independent chains.
  Vec even = r2 * (1.0 / 3628800) + 1.0 / 40320;
  Vec odd = r2 * (1.0 / 39916800) + 1.0 / 362880;
  even = (((even * r2 + 1.0 / 720) * r2 + 1.0 / 24) * r2 + 0.5) * r2 + 1;
  odd = (((odd * r2 + 1.0 / 5040) * r2 + 1.0 / 120) * r2 + 1.0 / 6) * r2 + 1;
  const Bits scaled =
      reinterpret_cast<Bits>(odd * r + even) + (reinterpret_cast<Bits>(shifted) << 52);
  return x < -600 ? Vec{} : reinterpret_cast<Vec>(scaled);
}

// NaN unless x is positive, normal and finite.
TRAJMIX_INLINE Vec log(Vec x) {
  // x = 2^twos * m, with m between sqrt(1/2) and sqrt(2).
  const Bits biased = (reinterpret_cast<Bits>(x) + 0x00095f619980c433ULL) >> 52;
  const Vec twos = reinterpret_cast<Vec>(biased | 0x4330000000000000ULL) - (0x1p52 + 1023);
  const Vec m = reinterpret_cast<Vec>(reinterpret_cast<Bits>(x) - ((biased - 1023) << 52));
  const Vec s = (m - 1) / (m + 1);
  const Vec s2 = s * s;
  const Vec s4 = s2 * s2;
  // The series of 2 atanh(s), in two independent chains.
  const Vec even = (((s4 * (2.0 / 17) + 2.0 / 13) * s4 + 2.0 / 9) * s4 + 2.0 / 5) * s4 + 2;
  const Vec odd = (((s4 * (2.0 / 19) + 2.0 / 15) * s4 + 2.0 / 11) * s4 + 2.0 / 7) * s4 + 2.0 / 3;
  const Vec result = (odd * s2 + even) * s + twos * (kLogTwoHigh + kLogTwoLow);
  return x >= 0x1p-1022 ? result + 0 * x : all(std::numeric_limits<double>::quiet_NaN());
}

// Adds to the score of the parameter in `row` for class k, from the subjects of vector v.
class Scores {
 public:
  TRAJMIX_INLINE explicit Scores(const Pass& pass)
      : by_subject_(pass.subject_scores != nullptr),
        first_(by_subject_ ? reinterpret_cast<Vec*>(pass.subject_scores)
                           : reinterpret_cast<Vec*>(pass.scores)),
        row_step_(by_subject_ ? kVecs : kMaxLanes / kLanes),
        class_step_(row_step_ * pass.parameters.stride) {}

  TRAJMIX_INLINE Vec& operator()(int row, int k, int v) const {
    return first_[k * class_step_ + row * row_step_ + (by_subject_ ? v : 0)];
  }

 private:
  bool by_subject_;
  Vec* first_;
  std::ptrdiff_t row_step_;
  std::ptrdiff_t class_step_;
};

template <int Value>
using Constant = std::integral_constant<int, Value>;

// A size that is known only at run time.
inline constexpr int kAnySize = -1;

// Calls kernel(size, run) with both as compile-time constants. A run is the vectors that share one
// design, and with it all the algebra that does not involve the outcome.
template <int Largest, typename Kernel>
TRAJMIX_INLINE void specialise(int size, bool shared, Kernel kernel) {
  if constexpr (Largest > 0) {
    if (size != Largest) return specialise<Largest - 1>(size, shared, kernel);
  }
  constexpr Constant<(Largest > 0 ? Largest : kAnySize)> kSize;
  if (shared) return kernel(kSize, Constant<kVecs>{});
  kernel(kSize, Constant<1>{});
}

}  // namespace
}  // namespace trajmix

#endif
