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
      evaluate(0, 0, 0, height_);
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
    integrand_.for_predictors([&](const Row* work, ObservationWork rows, int p) {
      const Row* load = work + rows.load(p);
      TRAJMIX_FOR(i, 0, size()) {
        add_product(work[is_exact ? rows.central(p) : rows.slope(p)], load[i], 1, gradient_[i]);
      }
      if (!is_exact) return add_curvature(work[rows.curvature(p)], load, load);
      for (int r = 0; r < rows.moved; ++r)
        add_curvature(work[rows.bend(p, r)], load, work + rows.load(r));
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

  TRAJMIX_INLINE void add_curvature(const Row& bend, const Row* left, const Row* right) {
    for (int v = 0; v < kVecs; ++v) {
      TRAJMIX_FOR(i, 0, size()) {
        const Vec scaled = at(bend, v) * at(left[i], v);
        TRAJMIX_FOR(j, 0, i + 1) at(curvature_[lower(i, j)], v) += scaled * at(right[j], v);
      }
    }
  }

  // At the mode, with predictors a and b shifted.
  void evaluate(double shift, int a, int b, Row& log_density) {
    const Row* point = mode();
    integrand_.for_predictors([&](Row* work, ObservationWork rows, int p) {
      const Row* base = work + rows.base(p);
      const double own = p == a || p == b ? shift : 0;
      for (int v = 0; v < kVecs; ++v) {
        Vec eta = at(*base, v) + own;
        TRAJMIX_FOR(i, 0, size()) eta += at(base[1 + i], v) * at(point[i], v);
        at(work[p], v) = eta;
      }
    });
    integrand_.evaluate(log_density);
  }

  // Families give one derivative. The two more that place the nodes are differences of it.
  void differentiate() {
    int moved = 0;
    integrand_.for_observations([&](Row* work, ObservationWork rows) {
      std::copy_n(work + rows.slope(0), rows.channels, work + rows.central(0));
      moved = std::max(moved, rows.moved);
    });
    for (int a = 0; a < moved; ++a) {
      for (int b = a; b >= 0; --b) differentiate_along(a, b);
    }
  }

  void differentiate_along(int a, int b) {
    Row unused;
    evaluate(kShift, a, b, unused);
    integrand_.for_observations([=](Row* work, ObservationWork rows) {
      if (a < rows.moved)
        std::copy_n(work + rows.slope(0), rows.channels, work + rows.twist(a, b, 0));
    });
    evaluate(-kShift, a, b, unused);
    integrand_.for_observations([=](Row* work, ObservationWork rows) {
      for (int c = 0; a < rows.moved && c < rows.channels; ++c) {
        const auto twist = [&](int p, int r, int v) -> Vec& {
          return at(work[rows.twist(p, r, c)], v);
        };
        for (int v = 0; v < kVecs; ++v) {
          const Vec above = twist(a, b, v) - at(work[rows.central(c)], v);
          const Vec below = at(work[rows.slope(c)], v) - at(work[rows.central(c)], v);
          const Vec second = (below + above) * (1 / (kShift * kShift));
          if (a == b) at(work[rows.bend(a, c)], v) = (below - above) * (0.5 / kShift);
          twist(a, b, v) = a == b ? second : 0.5 * (second - twist(a, a, v) - twist(b, b, v));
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
