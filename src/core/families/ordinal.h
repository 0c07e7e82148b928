// Ordered categories, cut from a latent variable. Data: the category, counted from 0.
#ifndef TRAJMIX_FAMILIES_ORDINAL_H
#define TRAJMIX_FAMILIES_ORDINAL_H

#include "core/families/cell.h"

namespace trajmix {
namespace {

// The probability of a standard variable between two points, and the derivatives of its log.
struct Slice {
  Vec log_part;
  Vec factor;
  Vec lower_slope;
  Vec upper_slope;
  // For a shift of both.
  Vec curvature;
};

struct LogitLink {
  TRAJMIX_INLINE static Slice slice(Vec lower, Vec upper) {
    const Logistic above(lower);
    const Logistic below(-upper);
    const Vec overlap = exp(lower - upper);
    const Vec pull = overlap / (1 - overlap);
    return {-above.excess - below.excess, above.larger * below.larger * (1 - overlap),
            -above.p - pull, below.p + pull, above.p * above.q + below.p * below.q};
  }

  static double draw(Random& random) { return random.logistic(); }
};

struct ProbitLink {
  TRAJMIX_INLINE static Slice slice(Vec lower, Vec upper) {
    // Mirrored into the lower tail, where the difference does not cancel.
    const auto mirrored = lower + upper > 0;
    const Vec near = mirrored ? -lower : upper;
    const Vec far = mirrored ? -upper : lower;
    const NormalTail tail(near);
    const Vec far_density = exp(normal_log_density(far) - tail.log_part);
    const Vec factor = tail.factor - far_density * mills_ratio(-far);
    const Vec near_slope = tail.slope * tail.factor / factor;
    const Vec far_slope = -far_density / factor;
    const Vec shift = near_slope + far_slope;
    return {tail.log_part, factor, mirrored ? -near_slope : far_slope,
            mirrored ? -far_slope : near_slope,
            min(abs(shift * shift + near * near_slope + far * far_slope), all(1))};
  }

  static double draw(Random& random) { return random.normal(); }
};

// The first cut is at zero, and the extras are the logs of the steps to the others.
template <typename Link>
class Ordinal {
 public:
  TRAJMIX_INLINE explicit Ordinal(const FamilyRows& rows) : steps_(rows.extras) {
    for (int m = 0; m < steps_; ++m) step_[m] = std::exp(rows.extra[m]);
  }

  TRAJMIX_INLINE void operator()(const Cell& cell) const {
    const Vec y = cell.data(0);
    Vec lower = -cell.eta(0);
    Vec upper = lower;
    for (int m = 0; m < steps_; ++m) {
      lower += y > m + 1 ? all(step_[m]) : Vec{};
      upper += y > m ? all(step_[m]) : Vec{};
    }
    constexpr double kFarOut = 1e3;
    const Slice slice = Link::slice(y == 0 ? -abs(upper) - kFarOut : lower,
                                    y > steps_ ? abs(lower) + kFarOut : upper);
    cell.density(slice.log_part, slice.factor);
    cell.slope(0, -slice.lower_slope - slice.upper_slope, slice.curvature);
    for (int m = 0; m < steps_; ++m) {
      const Vec slope = step_[m] * ((y > m ? slice.upper_slope : Vec{}) +
                                    (y > m + 1 ? slice.lower_slope : Vec{}));
      cell.slope(1 + m, slope, slope * slope);
    }
  }

  static double draw(const Draw& at, Random& random) {
    double above = at.eta[0] + Link::draw(random);
    int category = 0;
    for (; above > 0 && category < at.extras; ++category) above -= std::exp(at.extra[category]);
    return above > 0 ? category + 1 : category;
  }

 private:
  int steps_;
  double step_[kMostCategories];
};

}  // namespace
}  // namespace trajmix

#endif
