// The part of an adaptive rule's derivatives that comes from its nodes following the parameters.
#ifndef TRAJMIX_KERNELS_NODE_MOTION_H
#define TRAJMIX_KERNELS_NODE_MOTION_H

#include "core/kernels/integrand_mode.h"

namespace trajmix {
namespace {

// All is in the units of the nodes x. The drift is the rule's derivative in the mode, and the
// strain is minus that in the curvature. With g the gradient of the log integrand, they come from
// the posterior means of g and of x g', and both are zero if the rule is exact.
template <int Size>
class Motion {
 public:
  Motion(const Mode<Size>& mode, const Integrand& integrand) : mode_(mode), integrand_(integrand) {}

  // This also takes the pulls of the loads back to the units of the effects.
  void add_to_pulls() {
    for (int v = 0; v < kVecs; ++v) start_with_prior(v);
    integrand_.for_predictors([this](const Row* work, ObservationWork rows, int p) {
      TRAJMIX_FOR(j, 0, size()) {
        const Row& load = work[rows.load(p) + j];
        add_product(work[rows.pull(p)], load, 1, drift_[j]);
        TRAJMIX_FOR(i, j, size()) add_product(work[rows.load_pull(p) + i], load, 0.5, strain(i, j));
      }
    });
    integrand_.for_predictors([this](Row* work, ObservationWork rows, int p) {
      for (int r = 0; r < rows.moved; ++r) follow_curvature(work, rows, p, r);
    });
    integrand_.for_predictors(
        [this](Row* work, ObservationWork rows, int p) { follow_mode(work, rows, p); });
    integrand_.for_predictors([this](Row* work, ObservationWork rows, int p) {
      for (int v = 0; v < kVecs; ++v)
        to_effects(at(work[rows.pull(p)], v), v, work + rows.load_pull(p));
    });
  }

 private:
  static constexpr int kSide = Mode<Size>::kSide;

  TRAJMIX_INLINE int size() const { return mode_.size(); }
  TRAJMIX_INLINE Row& strain(int i, int j) { return strain_[i > j ? lower(i, j) : lower(j, i)]; }

  // The prior's part of the mean of f g, from the mean of f and the rows with that of f x.
  template <typename Moment>
  TRAJMIX_INLINE void prior_slope(Vec mean, Moment row, int v, Vec (&slope)[kSide]) const {
    TRAJMIX_FOR(i, 0, size()) slope[i] = -at(integrand_.subjects(row(i)), v);
    mode_.spread_out(slope, v);
    TRAJMIX_FOR(i, 0, size()) slope[i] -= mean * at(mode_.mode()[i], v);
    mode_.whiten(slope, v);
  }

  TRAJMIX_INLINE void start_with_prior(int v) {
    const SubjectWork rows{size()};
    Vec slope[kSide];
    prior_slope(
        all(1), [=](int j) { return rows.mean(j); }, v, slope);
    TRAJMIX_FOR(i, 0, size()) at(drift_[i], v) = slope[i];
    TRAJMIX_FOR(i, 0, size()) {
      const Vec mean = at(integrand_.subjects(rows.mean(i)), v);
      prior_slope(
          mean, [=](int j) { return rows.product(i, j); }, v, slope);
      TRAJMIX_FOR(j, 0, i + 1) at(strain(i, j), v) = 0.5 * (slope[j] + (i == j ? 1.0 : 0.0));
    }
  }

  // Through the term of the curvature that joins predictors p and r. It also changes with the mode.
  void follow_curvature(Row* work, ObservationWork rows, int p, int r) {
    Row between{};
    for (int v = 0; v < kVecs; ++v) {
      TRAJMIX_FOR(i, 0, size()) {
        Vec strained{};
        TRAJMIX_FOR(j, 0, size()) strained += at(strain(i, j), v) * at(work[rows.load(r) + j], v);
        at(between, v) += strained * at(work[rows.load(p) + i], v);
        at(work[rows.load_pull(p) + i], v) -= 2 * at(work[rows.bend(p, r)], v) * strained;
      }
    }
    for (int c = 0; c < rows.channels; ++c) {
      for (int v = 0; v < kVecs; ++v) {
        const Vec pull = at(between, v) * at(work[rows.twist(p, r, c)], v);
        at(work[rows.pull(c)], v) += pull;
        if (c >= rows.moved) continue;
        TRAJMIX_FOR(i, 0, size()) at(drift_[i], v) += pull * at(work[rows.load(c) + i], v);
      }
    }
  }

  void follow_mode(Row* work, ObservationWork rows, int p) {
    Row along{};
    TRAJMIX_FOR(i, 0, size()) {
      add_product(drift_[i], work[rows.load(p) + i], 1, along);
      add_product(drift_[i], work[rows.central(p)], 1, work[rows.load_pull(p) + i]);
    }
    for (int c = 0; c < rows.channels; ++c) {
      add_product(along, work[rows.bend(p, c)], -1, work[rows.pull(c)]);
    }
  }

  TRAJMIX_INLINE void to_effects(Vec pull, int v, Row* load_pull) const {
    Vec own[kSide];
    TRAJMIX_FOR(i, 0, size()) own[i] = at(load_pull[i], v);
    mode_.spread_out(own, v);
    TRAJMIX_FOR(i, 0, size()) at(load_pull[i], v) = own[i] + pull * at(mode_.mode()[i], v);
  }

  Row drift_[kSide];
  Row strain_[triangle(kSide)];
  const Mode<Size>& mode_;
  const Integrand& integrand_;
};

}  // namespace
}  // namespace trajmix

#endif
