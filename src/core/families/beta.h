// A proportion, with a logit link and precision exp(-2 * extra). Data: log(y) and log(1 - y).
#ifndef TRAJMIX_FAMILIES_BETA_H
#define TRAJMIX_FAMILIES_BETA_H

#include "core/families/cell.h"

namespace trajmix {
namespace {

class Beta {
 public:
  TRAJMIX_INLINE explicit Beta(const FamilyRows& rows)
      : precision_(std::exp(-2 * rows.extra[0])), whole_(all(precision_)) {}

  TRAJMIX_INLINE void operator()(const Cell& cell) const {
    const Logistic mean(cell.eta(0));
    const Vec a = precision_ * mean.p;
    const Vec b = precision_ * mean.q;
    const LogGamma of_a(a);
    const LogGamma of_b(b);
    const Vec a_slope = cell.data(0) - of_a.slope;
    const Vec b_slope = cell.data(1) - of_b.slope;
    cell.density(whole_.value - of_a.value - of_b.value + a * cell.data(0) + b * cell.data(1),
                 all(1));
    // x^2 trigamma(x) is close to 1 + x^2 / (x + 0.5).
    cell.slope(
        0, a * mean.q * (a_slope - b_slope),
        mean.q * mean.q * (1 + a * a / (a + 0.5)) + mean.p * mean.p * (1 + b * b / (b + 0.5)));
    cell.slope(1, -2 * (precision_ * whole_.slope + a * a_slope + b * b_slope), all(3));
  }

  static double draw(const Draw& at, Random& random) {
    const double precision = std::exp(-2 * at.extra[0]);
    return random.beta(precision / (1 + std::exp(-at.eta[0])),
                       precision / (1 + std::exp(at.eta[0])));
  }

 private:
  double precision_;
  LogGamma whole_;
};

}  // namespace
}  // namespace trajmix

#endif
