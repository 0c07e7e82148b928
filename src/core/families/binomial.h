// Successes, with a logit link. Data: their number and, unless it is always 1, that of the trials.
#ifndef TRAJMIX_FAMILIES_BINOMIAL_H
#define TRAJMIX_FAMILIES_BINOMIAL_H

#include "core/families/cell.h"

namespace trajmix {
namespace {

struct Bernoulli {
  TRAJMIX_INLINE explicit Bernoulli(const FamilyRows& /*rows*/) {}

  TRAJMIX_INLINE static Vec prepare(const Cell& cell) {
    return Logistic::smaller_odds(cell.eta(0));
  }

  TRAJMIX_INLINE void operator()(const Cell& cell, Vec odds) const {
    const Logistic chance(cell.eta(0), odds);
    cell.density(cell.data(0) * cell.eta(0) - chance.excess, chance.larger);
    cell.slope(0, cell.data(0) - chance.p, chance.p * chance.q);
  }

  static double draw(const Draw& at, Random& random) {
    return random.logistic() < at.eta[0] ? 1 : 0;
  }
};

struct Binomial {
  TRAJMIX_INLINE explicit Binomial(const FamilyRows& /*rows*/) {}

  TRAJMIX_INLINE void operator()(const Cell& cell) const {
    const Logistic chance(cell.eta(0));
    const Vec trials = cell.data(1);
    cell.density(cell.data(0) * cell.eta(0) + trials * (log(chance.larger) - chance.excess),
                 all(1));
    cell.slope(0, cell.data(0) - trials * chance.p, trials * chance.p * chance.q);
  }

  static double draw(const Draw& at, Random& random) {
    return random.binomial(at.data[1], 1 / (1 + std::exp(-at.eta[0])));
  }
};

}  // namespace
}  // namespace trajmix

#endif
