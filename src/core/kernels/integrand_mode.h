// Finds where each subject's integrand is highest, and how it bends there.
#ifndef TRAJMIX_KERNELS_INTEGRAND_MODE_H
#define TRAJMIX_KERNELS_INTEGRAND_MODE_H

#include "core/kernels/integrand.h"

namespace trajmix {
namespace {

// Size is the number of random effects.
template <int Size>
class Mode {
 public:
  static constexpr int kSide = Size == kAnySize ? kMostIntegratedEffects : Size;

  explicit Mode(const Integrand& integrand) : integrand_(integrand) {}

  // Newton's method, until its step is within `tolerance` posterior standard deviations. It leaves
  // the mode, and each observation's derivatives there.
  void find(double tolerance) {
    clear(mode(), size());
    clear(step_, size());
    best_.fill(-std::numeric_limits<double>::infinity());
    for (int iteration = 0;; ++iteration) {
      evaluate(0, height_);
      // A family's own curvature may be only a guess, with which convergence is slow.
      const bool is_exact = iteration >= kRoughIterations;
      if (is_exact) differentiate();
      factorise(is_exact);
      if (iteration < kMostIterations && advance(tolerance)) continue;
      if (!is_exact) differentiate();
      return;
    }
  }

  // Sets the spread to the inverse root of the curvature: the true one, or the families' own.
  void factorise(bool is_exact) {
    clear(gradient_, size());
    clear(curvature_, triangle(size()));
    integrand_.for_observations([&](const Row* work, ObservationWork rows) {
      const Row& slope = work[is_exact ? rows.central(0) : rows.slope(0)];
      const Row& bend = work[is_exact ? rows.bend(0) : rows.curvature(0)];
      const Row* load = work + rows.load(0);
      for (int v = 0; v < kVecs; ++v) {
        TRAJMIX_FOR(i, 0, size()) {
          at(gradient_[i], v) += at(slope, v) * at(load[i], v);
          const Vec scaled = at(bend, v) * at(load[i], v);
          TRAJMIX_FOR(j, 0, i + 1) at(curvature_[lower(i, j)], v) += scaled * at(load[j], v);
        }
      }
    });
    for (int v = 0; v < kVecs; ++v) invert(v);
  }

  // The log density of the data at the mode.
  const Row& height() const { return height_; }

  TRAJMIX_INLINE int size() const { return Size == kAnySize ? integrand_.effects() : Size; }
  TRAJMIX_INLINE Row* mode() const { return &integrand_.subjects(SubjectWork::mode(0)); }
  TRAJMIX_INLINE Vec& spread(int i, int j, int v) const {
    return at(integrand_.subjects(SubjectWork{size()}.spread(i, j)), v);
  }

  // These replace a vector by spread times it, and by the transpose times it.
  TRAJMIX_INLINE void spread_out(Vec (&x)[kSide], int v) const {
    TRAJMIX_FOR(i, 0, size()) {
      x[i] *= spread(i, i, v);
      TRAJMIX_FOR(j, i + 1, size()) x[i] += spread(i, j, v) * x[j];
    }
  }
  TRAJMIX_INLINE void whiten(Vec (&x)[kSide], int v) const {
    TRAJMIX_FOR(back, 0, size()) {
      const int j = size() - 1 - back;
      x[j] *= spread(j, j, v);
      TRAJMIX_FOR(i, 0, j) x[j] += spread(i, j, v) * x[i];
    }
  }

 private:
  static constexpr int kRoughIterations = 6;
  static constexpr int kMostIterations = 60;
  // In the linear predictor, for differences of the families' slopes.
  static constexpr double kShift = 5e-4;
  // Where a density is not log-concave, nodes spread no more than twice as widely as the prior.
  static constexpr double kLeastPivot = 0.25;

  void evaluate(double shift, Row& log_density) {
    const Row* point = mode();
    integrand_.for_observations([&](Row* work, ObservationWork rows) {
      const Row* base = work + rows.base();
      for (int v = 0; v < kVecs; ++v) {
        Vec eta = at(*base, v) + shift;
        TRAJMIX_FOR(i, 0, size()) eta += at(base[1 + i], v) * at(point[i], v);
        at(work[0], v) = eta;
      }
    });
    integrand_.evaluate(log_density);
  }

  // Families give one derivative. The two more that place the nodes are differences of it.
  void differentiate() {
    const auto keep = [this](int (ObservationWork::*row)(int) const) {
      integrand_.for_observations([row](Row* work, ObservationWork rows) {
        std::copy_n(work + rows.slope(0), rows.channels, work + (rows.*row)(0));
      });
    };
    Row unused;
    keep(&ObservationWork::central);
    evaluate(kShift, unused);
    keep(&ObservationWork::twist);
    evaluate(-kShift, unused);
    integrand_.for_observations([](Row* work, ObservationWork rows) {
      for (int c = 0; c < rows.channels; ++c) {
        for (int v = 0; v < kVecs; ++v) {
          const Vec above = at(work[rows.twist(c)], v) - at(work[rows.central(c)], v);
          const Vec below = at(work[rows.slope(c)], v) - at(work[rows.central(c)], v);
          at(work[rows.bend(c)], v) = (below - above) * (0.5 / kShift);
          at(work[rows.twist(c)], v) = (below + above) * (1 / (kShift * kShift));
        }
      }
    });
  }

  // With R R' the curvature, the spread is the transposed inverse of R.
  TRAJMIX_INLINE void invert(int v) {
    Vec root[kSide][kSide];
    TRAJMIX_FOR(i, 0, size()) {
      TRAJMIX_FOR(j, 0, i + 1) {
        Vec rest = at(curvature_[lower(i, j)], v);
        TRAJMIX_FOR(l, 0, j) rest -= root[i][l] * root[j][l];
        if (j == i) spread(i, i, v) = 1 / sqrt(max(rest + 1, all(kLeastPivot)));
        root[i][j] = rest * spread(j, j, v);
      }
      TRAJMIX_FOR(j, 0, i) {
        Vec sum{};
        TRAJMIX_FOR(l, j, i) sum += root[i][l] * spread(j, l, v);
        spread(j, i, v) = -sum * spread(i, i, v);
      }
    }
  }

  // Takes a step, or takes back most of one that went downhill. False if no subject needs to.
  bool advance(double tolerance) {
    Row moves[kSide];
    bool is_needed = false;
    for (int v = 0; v < kVecs; ++v) {
      Vec step[kSide];
      Vec distance{};
      TRAJMIX_FOR(i, 0, size()) {
        step[i] = at(gradient_[i], v) - at(mode()[i], v);
        distance += at(mode()[i], v) * at(mode()[i], v);
      }
      const Vec height = at(height_, v) - 0.5 * distance;
      const auto fell = height < at(best_, v) - 1e-9 * (1 + abs(height));
      at(best_, v) = fell ? at(best_, v) : height;
      whiten(step, v);
      const Vec gain = squared_length(step);
      is_needed = is_needed || any_nonzero(fell || gain > tolerance * tolerance ? all(1) : Vec{});
      spread_out(step, v);
      const Vec most = 4 + distance;
      const Vec shrink = sqrt(most / max(squared_length(step), most));
      TRAJMIX_FOR(i, 0, size()) {
        at(moves[i], v) = fell ? -0.6 * at(step_[i], v) : shrink * step[i];
        at(step_[i], v) = fell ? 0.4 * at(step_[i], v) : at(moves[i], v);
      }
    }
    for (int i = 0; is_needed && i < size(); ++i) add(moves[i], mode()[i]);
    return is_needed;
  }

  TRAJMIX_INLINE Vec squared_length(const Vec (&x)[kSide]) const {
    Vec sum{};
    TRAJMIX_FOR(i, 0, size()) sum += x[i] * x[i];
    return sum;
  }

  Row height_;
  Row best_;
  Row step_[kSide];
  Row gradient_[kSide];
  Row curvature_[triangle(kSide)];
  const Integrand& integrand_;
};

}  // namespace
}  // namespace trajmix

#endif
