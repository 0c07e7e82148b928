// Special functions on vectors, with the derivatives that families need.
#ifndef TRAJMIX_KERNELS_SPECIAL_H
#define TRAJMIX_KERNELS_SPECIAL_H

#include "core/kernels/vec.h"

namespace trajmix {
namespace {

TRAJMIX_INLINE Vec abs(Vec x) { return max(x, -x); }

TRAJMIX_INLINE Vec sqrt(Vec x) {
#if TRAJMIX_LANES == 4
  return __builtin_ia32_sqrtpd256(x);
#else
  return Vec{std::sqrt(x[0]), std::sqrt(x[1])};
#endif
}

// Keeps a wild trial step finite, at a likelihood that is sure to lose.
TRAJMIX_INLINE Vec capped_exp(Vec x) { return exp(min(x, all(100))); }

TRAJMIX_INLINE bool any_nonzero(Vec x) {
  const auto found = x != 0;
#if TRAJMIX_LANES == 4
  return __builtin_ia32_movmskpd256(reinterpret_cast<Vec>(found)) != 0;
#else
  return (found[0] | found[1]) != 0;
#endif
}

// p = 1 / (1 + exp(-x)) and q = 1 - p. Then q = exp(-excess) * larger and p = exp(x) * q.
struct Logistic {
  TRAJMIX_INLINE static Vec smaller_odds(Vec x) { return exp(-abs(x)); }

  TRAJMIX_INLINE explicit Logistic(Vec x) : Logistic(x, smaller_odds(x)) {}
  TRAJMIX_INLINE Logistic(Vec x, Vec odds) : excess(max(x, Vec{})), larger(1 / (1 + odds)) {
    p = x > 0 ? larger : odds * larger;
    q = x > 0 ? odds * larger : larger;
  }

  Vec excess;
  Vec larger;
  Vec p;
  Vec q;
};

// (1 - Phi(x)) / phi(x) for x >= 0, to 2e-14: a Chebyshev fit in (x - 5) / (x + 5).
TRAJMIX_INLINE Vec mills_ratio(Vec x) {
  static constexpr double kFit[20] = {
      1.928081047153132,      -1.6678665951889629,     1.2415470615789994,
      -0.7859110755459684,    0.413644715562569,       -0.17325473410635983,
      0.05212550460742409,    -0.00750328257196217,    -0.001999976427470707,
      0.0013658575171905446,  -0.00014877804374425365, -0.00012472937184281066,
      4.168586352905171e-05,  9.959981685827277e-06,   -6.755485103651344e-06,
      -8.141217989868119e-07, 9.19524359704162e-07,    7.637977846326943e-08,
      -8.104496593199832e-08, -6.260512634736184e-09};
  const Vec inverse = 1 / (x + 5);
  const Vec t = (x - 5) * inverse;
  const Vec t2 = t * t;
  Vec even = all(kFit[18]);
  Vec odd = all(kFit[19]);
  _Pragma("GCC unroll 9") for (int i = 16; i >= 0; i -= 2) {
    even = even * t2 + kFit[i];
    odd = odd * t2 + kFit[i + 1];
  }
  return (odd * t + even) * inverse;
}

TRAJMIX_INLINE Vec normal_log_density(Vec z) { return -0.5 * (z * z + kLogTwoPi); }

// Phi(z) = exp(log_part) * factor, however far into the tail, and slope = phi(z) / Phi(z).
struct NormalTail {
  TRAJMIX_INLINE explicit NormalTail(Vec z) {
    const Vec ratio = mills_ratio(abs(z));
    const Vec density = exp(normal_log_density(z));
    log_part = z < 0 ? normal_log_density(z) : Vec{};
    factor = z < 0 ? ratio : 1 - density * ratio;
    slope = (z < 0 ? all(1) : density) / factor;
  }

  Vec log_part;
  Vec factor;
  Vec slope;
};

// For u >= 0: value = log(1 + u), ratio = value / u, and the slope of that ratio.
struct LogOnePlus {
  TRAJMIX_INLINE explicit LogOnePlus(Vec u) : inverse(1 / (1 + u)) {
    // (log(1 + u) - u) / u^2, where the direct forms would cancel.
    Vec series = all(1.0 / 9);
    _Pragma("GCC unroll 7") for (int i = 8; i >= 2; --i) series = 1.0 / i - u * series;
    const Vec over = 1 / max(u, all(0.01));
    ratio = u < 0.01 ? 1 - u * series : log(1 + u) * over;
    ratio_slope = u < 0.01 ? series - inverse : (inverse - ratio) * over;
    value = u * ratio;
  }

  Vec inverse;
  Vec value;
  Vec ratio;
  Vec ratio_slope;
};

// Stirling's series is exact to rounding from here on.
inline constexpr int kStirlingShift = 8;

// What lgamma(1 / r) has beyond Stirling's formula, and its slope in r.
struct StirlingRest {
  TRAJMIX_INLINE explicit StirlingRest(Vec r) {
    static constexpr double kSeries[6] = {1.0 / 12,    -1.0 / 360, 1.0 / 1260,
                                          -1.0 / 1680, 1.0 / 1188, -691.0 / 360360};
    _Pragma("GCC unroll 6") for (int i = 5; i >= 0; --i) {
      value = value * (r * r) + kSeries[i];
      slope = slope * (r * r) + (2 * i + 1) * kSeries[i];
    }
    value *= r;
  }

  Vec value{};
  Vec slope{};
};

// lgamma(x) and digamma(x), for x > 0.
struct LogGamma {
  TRAJMIX_INLINE explicit LogGamma(Vec x) {
    Vec product = all(1);
    Vec product_slope{};
    _Pragma("GCC unroll 8") for (int j = 0; j < kStirlingShift; ++j) {
      product_slope = product_slope * x + product;
      product *= x;
      x += 1;
    }
    const Vec r = 1 / x;
    const Vec log_x = log(x);
    const StirlingRest rest(r);
    value = (x - 0.5) * log_x - x + 0.5 * kLogTwoPi + rest.value - log(product);
    slope = log_x - 0.5 * r - rest.slope * r * r - product_slope / product;
  }

  Vec value;
  Vec slope;
};

}  // namespace
}  // namespace trajmix

#endif
