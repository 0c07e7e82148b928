// A normal outcome between limits. Data: the value; -1 at the floor, 1 at the ceiling, else 0.
#ifndef TRAJMIX_FAMILIES_CENSORED_NORMAL_H
#define TRAJMIX_FAMILIES_CENSORED_NORMAL_H

#include "core/families/cell.h"

namespace trajmix {
namespace {

class CensoredNormal {
 public:
  TRAJMIX_INLINE explicit CensoredNormal(const FamilyRows& rows)
      : log_sd_(rows.extra[0]), precision_(std::exp(-log_sd_)) {}

  TRAJMIX_INLINE void operator()(const Cell& cell) const {
    const Vec side = cell.data(1);
    const Vec residual = (cell.data(0) - cell.eta(0)) * precision_;
    Vec log_part = normal_log_density(residual) - log_sd_;
    Vec factor = all(1);
    Vec slope = residual;
    Vec curvature = all(1);
    Vec spread_slope = residual * residual - 1;
    if (any_nonzero(side)) {
      const Vec z = -side * residual;
      const NormalTail tail(z);
      log_part = side == 0 ? log_part : tail.log_part;
      factor = side == 0 ? factor : tail.factor;
      slope = side == 0 ? slope : side * tail.slope;
      curvature = side == 0 ? curvature : min(abs(tail.slope * (tail.slope + z)), curvature);
      spread_slope = side == 0 ? spread_slope : -z * tail.slope;
    }
    cell.density(log_part, factor);
    cell.slope(0, slope * precision_, curvature * (precision_ * precision_));
    cell.slope(1, spread_slope, 2 * curvature);
  }

  // Before censoring.
  static double draw(const Draw& at, Random& random) {
    return at.eta[0] + std::exp(at.extra[0]) * random.normal();
  }

 private:
  double log_sd_;
  double precision_;
};

}  // namespace
}  // namespace trajmix

#endif
