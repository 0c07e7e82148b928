// Unordered categories, with a logit against the first for each other. Data: the category, from 0.
#ifndef TRAJMIX_FAMILIES_NOMINAL_H
#define TRAJMIX_FAMILIES_NOMINAL_H

#include "core/families/cell.h"

namespace trajmix {
namespace {

class Nominal {
 public:
  TRAJMIX_INLINE explicit Nominal(const FamilyRows& rows) : logits_(rows.predictors) {}

  TRAJMIX_INLINE void operator()(const Cell& cell) const {
    const Vec y = cell.data(0);
    Vec top{};
    Vec chosen{};
    for (int c = 0; c < logits_; ++c) {
      top = max(top, cell.eta(c));
      chosen = y == c + 1 ? cell.eta(c) : chosen;
    }
    Vec odds[kMostCategories];
    Vec total = exp(-top);
    for (int c = 0; c < logits_; ++c) total += odds[c] = exp(cell.eta(c) - top);
    const Vec inverse = 1 / total;
    cell.density(chosen - top, inverse);
    for (int c = 0; c < logits_; ++c) {
      const Vec p = odds[c] * inverse;
      // With p (1 - p), steps for all the logits at once would overshoot.
      cell.slope(c, (y == c + 1 ? all(1) : Vec{}) - p, 1.5 * p * (1 - p));
    }
  }

  static double draw(const Draw& at, Random& random) {
    const double top = std::max(0.0, *std::max_element(at.eta, at.eta + at.predictors));
    return random.pick(at.predictors + 1,
                       [&](int c) { return std::exp((c == 0 ? 0 : at.eta[c - 1]) - top); });
  }

 private:
  int logits_;
};

}  // namespace
}  // namespace trajmix

#endif
