// Counts with a log link, plain or with extra zeros. Data: the count.
#ifndef TRAJMIX_FAMILIES_COUNTS_H
#define TRAJMIX_FAMILIES_COUNTS_H

#include "core/families/cell.h"

namespace trajmix {
namespace {

// A log density, with its derivatives in the log mean and in the extra parameter if there is one.
struct CountTerm {
  Vec log_density;
  Vec slope;
  Vec curvature;
  Vec extra_slope;
};

struct Poisson {
  static constexpr bool kHasExtra = false;

  TRAJMIX_INLINE explicit Poisson(const FamilyRows& /*rows*/) {}

  TRAJMIX_INLINE CountTerm operator()(Vec y, Vec eta) const {
    const Vec mean = capped_exp(eta);
    return {y * eta - mean, y - mean, mean, Vec{}};
  }

  static double draw(const Draw& at, Random& random) { return random.poisson(std::exp(at.eta[0])); }
};

// The variance is mean + alpha * mean^2, and the extra is the root of alpha. Every form is stable
// as alpha goes to zero, where this is the Poisson distribution.
class NegativeBinomial {
 public:
  static constexpr bool kHasExtra = true;

  TRAJMIX_INLINE explicit NegativeBinomial(const FamilyRows& rows)
      : root_(rows.extra[0]), alpha_(root_ * root_) {}

  TRAJMIX_INLINE CountTerm operator()(Vec y, Vec eta) const {
    const Vec mean = capped_exp(eta);
    const LogOnePlus spread(alpha_ * mean);
    Vec log_density = y * (eta - spread.value) - mean * spread.ratio;
    Vec alpha_slope = -mean * (y * spread.inverse + mean * spread.ratio_slope);
    add_first_factors(y, log_density, alpha_slope);
    const Vec rest = max(y - kStirlingShift, Vec{});
    if (any_nonzero(rest)) add_later_factors(rest, log_density, alpha_slope);
    return {log_density, (y - mean) * spread.inverse, mean * spread.inverse,
            2 * root_ * alpha_slope};
  }

  static double draw(const Draw& at, Random& random) {
    const double alpha = std::max(at.extra[0] * at.extra[0], 1e-12);
    return random.poisson(std::exp(at.eta[0]) * alpha * random.gamma(1 / alpha));
  }

 private:
  // The density has a factor 1 + j * alpha for each j below y.
  TRAJMIX_INLINE void add_first_factors(Vec y, Vec& value, Vec& slope) const {
    Vec product = all(1);
    Vec product_slope{};
    _Pragma("GCC unroll 7") for (int j = 1; j < kStirlingShift; ++j) {
      const Vec step = y > j ? all(j) : Vec{};
      product_slope = product_slope * (1 + alpha_ * step) + product * step;
      product *= 1 + alpha_ * step;
    }
    value += log(product);
    slope += product_slope / product;
  }

  // The `rest` of the factors are a ratio of gamma functions, in the reach of Stirling's series.
  TRAJMIX_INLINE void add_later_factors(Vec rest, Vec& value, Vec& slope) const {
    const LogOnePlus shift(all(kStirlingShift * alpha_));
    const Vec shifted = alpha_ * shift.inverse;
    const LogOnePlus growth(rest * shifted);
    const StirlingRest first(shifted);
    const StirlingRest last(shifted * growth.inverse);
    value += rest * (shift.value + growth.ratio - 1) + (rest - 0.5) * growth.value + last.value -
             first.value;
    const Vec in_shifted = rest * (rest * growth.ratio_slope + (rest - 0.5) * growth.inverse) +
                           last.slope * growth.inverse * growth.inverse - first.slope;
    slope += (kStirlingShift * rest + in_shifted * shift.inverse) * shift.inverse;
  }

  double root_;
  double alpha_;
};

template <typename Count>
class Plain {
 public:
  TRAJMIX_INLINE explicit Plain(const FamilyRows& rows) : count_(rows) {}

  TRAJMIX_INLINE void operator()(const Cell& cell) const {
    const CountTerm term = count_(cell.data(0), cell.eta(0));
    cell.density(term.log_density, all(1));
    cell.slope(0, term.slope, term.curvature);
    if (Count::kHasExtra) cell.slope(1, term.extra_slope, term.extra_slope * term.extra_slope);
  }

  static double draw(const Draw& at, Random& random) { return Count::draw(at, random); }

 private:
  Count count_;
};

// The second predictor is the logit of an extra zero.
template <typename Count>
class Inflated {
 public:
  TRAJMIX_INLINE explicit Inflated(const FamilyRows& rows) : count_(rows) {}

  struct Prepared {
    CountTerm term;
    Vec inflation_odds;
  };

  TRAJMIX_INLINE Prepared prepare(const Cell& cell) const {
    return {count_(cell.data(0), cell.eta(0)), Logistic::smaller_odds(cell.eta(1))};
  }

  TRAJMIX_INLINE void operator()(const Cell& cell, const Prepared& prepared) const {
    const CountTerm& term = prepared.term;
    const Logistic inflation(cell.eta(1), prepared.inflation_odds);
    // Whether the observation is an extra zero, given its value.
    const Vec logit = cell.data(0) == 0 ? cell.eta(1) - term.log_density : all(-1e3);
    const Vec odds = Logistic::smaller_odds(logit);
    const Logistic is_extra(logit, odds);
    cell.density((logit > 0 ? cell.eta(1) : term.log_density) - inflation.excess,
                 inflation.larger * (1 + odds));
    cell.slope(0, is_extra.q * term.slope, is_extra.q * term.curvature);
    cell.slope(1, is_extra.p - inflation.p, inflation.p * inflation.q);
    if (Count::kHasExtra) {
      cell.slope(2, is_extra.q * term.extra_slope,
                 is_extra.q * term.extra_slope * term.extra_slope);
    }
  }

  static double draw(const Draw& at, Random& random) {
    return random.logistic() < at.eta[1] ? 0 : Count::draw(at, random);
  }

 private:
  Count count_;
};

}  // namespace
}  // namespace trajmix

#endif
