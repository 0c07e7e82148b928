// Proportional hazards over one spell of follow-up. The first datum is 0 if the spell passed
// without the event, 1 if the event ended it, and 2 if the event came at some time within it.
#ifndef TRAJMIX_FAMILIES_HAZARDS_H
#define TRAJMIX_FAMILIES_HAZARDS_H

#include "core/families/cell.h"

namespace trajmix {
namespace {

// What the cumulative hazard of a spell does to the log density.
struct Exposure {
  TRAJMIX_INLINE Exposure(Vec ending, Vec hazard)
      : log_part(-hazard), slope(all(-1)), event(ending == 1 ? all(1) : Vec{}) {
    if (!any_nonzero(max(ending - 1, Vec{}))) return;
    const Vec h = max(hazard, all(1e-200));
    const Vec survival = exp(-h);
    const Vec risk = h < 1e-3 ? h * (1 - h * (0.5 - h * (1.0 / 6 - h / 24))) : 1 - survival;
    log_part = ending == 2 ? log(risk) : log_part;
    slope = ending == 2 ? survival / risk : slope;
  }

  // The baseline's cumulative hazard that passes before an event.
  static double draw(const Draw& at, Random& random) {
    return -std::log(random.uniform()) * std::exp(-at.eta[0]);
  }

  Vec log_part;
  Vec slope;
  Vec event;
};

// H(t) = exp(eta) t^shape, and the extra is -log(shape). Further data: the logs of the spell's end
// and start, and 1 unless it starts at time zero.
class Weibull {
 public:
  TRAJMIX_INLINE explicit Weibull(const FamilyRows& rows)
      : log_shape_(-rows.extra[0]), shape_(std::exp(log_shape_)) {}

  TRAJMIX_INLINE void operator()(const Cell& cell) const {
    const Vec end = shape_ * cell.data(1);
    const Vec start = shape_ * cell.data(2);
    const Vec by_end = capped_exp(cell.eta(0) + end);
    const Vec by_start = cell.data(3) * capped_exp(cell.eta(0) + start);
    const Exposure spell(cell.data(0), by_end - by_start);
    const Vec level_slope = spell.slope * (by_end - by_start);
    const Vec shape_slope = spell.slope * (by_end * end - by_start * start);
    cell.density(spell.log_part + spell.event * (cell.eta(0) + log_shape_ + end - cell.data(1)),
                 all(1));
    cell.slope(0, spell.event + level_slope, abs(level_slope));
    cell.slope(1, -spell.event * (1 + end) - shape_slope,
               spell.event + abs(level_slope) * (1 + end * end));
  }

  static constexpr auto draw = Exposure::draw;

 private:
  double log_shape_;
  double shape_;
};

// The same hazard at one point of a rule that integrates it over time. Further data: the log of the
// time, and the rule's weight.
class WeibullRate {
 public:
  TRAJMIX_INLINE explicit WeibullRate(const FamilyRows& rows)
      : log_shape_(-rows.extra[0]), shape_(std::exp(log_shape_)) {}

  TRAJMIX_INLINE void operator()(const Cell& cell) const {
    const Vec power = shape_ * cell.data(1);
    const Vec log_rate = cell.eta(0) + log_shape_ + power - cell.data(1);
    const Vec passed = cell.data(2) * capped_exp(log_rate);
    const Vec slope = cell.data(0) - passed;
    cell.density(cell.data(0) * log_rate - passed, all(1));
    cell.slope(0, slope, passed);
    cell.slope(1, -slope * (1 + power), passed * (1 + power) * (1 + power));
  }

  static constexpr auto draw = Exposure::draw;

 private:
  double log_shape_;
  double shape_;
};

// The baseline is a sum of non-negative functions, weighted by the squares of the extras. Further
// data: the integral of each over the spell, then the value of each at an event.
class BasisHazard {
 public:
  TRAJMIX_INLINE explicit BasisHazard(const FamilyRows& rows)
      : size_(rows.extras), root_(rows.extra) {}

  TRAJMIX_INLINE void operator()(const Cell& cell) const {
    Vec cumulative{};
    Vec rate{};
    for (int j = 0; j < size_; ++j) {
      cumulative += root_[j] * root_[j] * cell.data(1 + j);
      rate += root_[j] * root_[j] * cell.data(1 + size_ + j);
    }
    const Vec risk = capped_exp(cell.eta(0));
    const Exposure spell(cell.data(0), risk * cumulative);
    // An event that a class rules out must still leave finite scores.
    rate = spell.event > 0 ? rate + 1e-100 : all(1);
    const Vec pull = spell.slope * risk;
    const Vec push = spell.event / rate;
    cell.density(spell.log_part + spell.event * cell.eta(0) + log(rate), all(1));
    cell.slope(0, spell.event + pull * cumulative, abs(pull) * cumulative);
    for (int j = 0; j < size_; ++j) {
      const Vec exposed = pull * cell.data(1 + j);
      const Vec hit = push * cell.data(1 + size_ + j);
      cell.slope(1 + j, 2 * root_[j] * (exposed + hit), 2 * (abs(exposed) + hit));
    }
  }

  static constexpr auto draw = Exposure::draw;

 private:
  int size_;
  const double* root_;
};

}  // namespace
}  // namespace trajmix

#endif
