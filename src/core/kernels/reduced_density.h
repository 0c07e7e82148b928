// Log densities of a Gaussian mixed outcome from its pseudo-visits (see ReducedLayout).
#ifndef TRAJMIX_KERNELS_REDUCED_DENSITY_H
#define TRAJMIX_KERNELS_REDUCED_DENSITY_H

#include "core/kernels/mixed_common.h"

namespace trajmix {
namespace {

// Size is the number of random effects, and Run the number of vectors that share a design.
template <int Size, int Run>
class ReducedDensity {
 public:
  TRAJMIX_INLINE ReducedDensity(const MixedShape& shape, const MixedChunk& chunk, const Pass& pass,
                                int group)
      : shape_(shape),
        chunk_(chunk),
        pass_(pass),
        group_(group_of(shape, pass, group)),
        variance_(group_.parameters[shape.residual_sd()] * group_.parameters[shape.residual_sd()]),
        shared_(pass.scratch + group * layout().group_rows(chunk.visits)) {}

  TRAJMIX_INLINE void add(Row* log_density) {
    for (int d = 0; d < kDesigns; ++d) factorise(d);
    find_constants();
    whiten();
    for (int k = group_.first; k < group_.first + group_.size; ++k) {
      add_class(k, log_density[k]);
      at(pass_.least_variance[k]) = all(variance_);
    }
  }

 private:
  static constexpr int kDesigns = kVecs / Run;
  static constexpr int kSide = capacity(Size);

  TRAJMIX_INLINE int random() const { return Size == kAnySize ? shape_.random : Size; }
  TRAJMIX_INLINE ReducedLayout layout() const { return {random(), shape_.fixed}; }

  // V = B B' + variance I, with B = w Z L.
  TRAJMIX_INLINE void find_covariance(int d, Vec (&v)[kSide][kSide]) const {
    const int q = random();
    const double* cholesky = group_.parameters + shape_.fixed;
    const double scale = cholesky[triangle(q)];
    Vec b[kSide][kSide];
    TRAJMIX_FOR(i, 0, q) {
      TRAJMIX_FOR(j, 0, q) {
        b[i][j] = Vec{};
        TRAJMIX_FOR(l, i > j ? i : j, q) {
          b[i][j] += at(chunk_.design[ReducedLayout::z(i, l)], d) * cholesky[lower(l, j)];
        }
      }
      TRAJMIX_FOR(j, 0, i + 1) {
        Vec sum{};
        TRAJMIX_FOR(l, 0, q) sum += b[i][l] * b[j][l];
        v[i][j] = sum * (scale * scale) + (i == j ? variance_ : 0.0);
      }
    }
  }

  // Gaussian elimination, which leaves U in `u` and the determinant in the row of constants.
  TRAJMIX_INLINE void factorise(int d) {
    const int q = random();
    Vec v[kSide][kSide];
    Vec u[kSide][kSide];
    find_covariance(d, v);
    Vec determinant = all(1);
    TRAJMIX_FOR(j, 0, q) {
      determinant *= max(v[j][j], Vec{});
      const Vec inverse = 1 / v[j][j];
      at(shared_[ReducedLayout::factor(j, j)], d) = inverse;
      TRAJMIX_FOR(l, 0, j) at(shared_[ReducedLayout::factor(j, l)], d) = u[j][l];
      TRAJMIX_FOR(i, j + 1, q) {
        const Vec ratio = v[i][j] * inverse;
        TRAJMIX_FOR(l, j + 1, i + 1) v[i][l] -= ratio * v[l][j];
        TRAJMIX_FOR(l, 0, j) u[i][l] -= ratio * u[j][l];
        u[i][j] = -ratio;
      }
    }
    at(shared_[layout().constant(chunk_.visits)], d) = determinant;
  }

  // Minus twice the terms of the log density that are the same in all classes of the group.
  TRAJMIX_INLINE void find_constants() {
    Row& constant = shared_[layout().constant(chunk_.visits)];
    const Vec log_variance = log(all(variance_));
    const double precision = 1 / variance_;
    for (int d = 0; d < kDesigns; ++d) {
      const Vec count = at(chunk_.design[ReducedLayout::count()], d);
      const Vec of_design = log(at(constant, d)) + count * kLogTwoPi +
                            (count - static_cast<double>(random())) * log_variance;
      for (int v = d; v < d + Run; ++v) {
        at(constant, v) = of_design + precision * at(chunk_.outcome[chunk_.visits], v);
      }
    }
  }

  TRAJMIX_INLINE void apply_factor(const Row* from, int step, int v, int d, Row* to) const {
    Vec values[kSide];
    TRAJMIX_FOR(i, 0, random()) {
      Vec sum = values[i] = at(from[i * step], v);
      TRAJMIX_FOR(j, 0, i) sum += at(shared_[ReducedLayout::factor(i, j)], d) * values[j];
      at(to[i * step], v) = sum;
    }
  }

  TRAJMIX_INLINE void whiten() {
    const ReducedLayout rows = layout();
    Row* const y = shared_ + rows.whitened_y(0);
    for (int column = 0; column < rows.fixed; ++column) {
      for (int d = 0; d < kDesigns; ++d) {
        apply_factor(chunk_.design + rows.x(0, column), rows.fixed, d, d,
                     shared_ + rows.whitened_x(0, column));
      }
    }
    for (int v = 0; v < kVecs; ++v) apply_factor(chunk_.outcome, 1, v, v / Run, y);
    for (int i = 0; i < chunk_.visits; ++i) {
      if (i >= rows.random) y[i] = chunk_.outcome[i];
      const Row* x = regressors(i);
      for (int column = shape_.specific; column < rows.fixed; ++column) {
        const double coefficient = group_.parameters[column];
        for (int v = 0; v < kVecs; ++v) at(y[i], v) -= coefficient * at(x[column], v / Run);
      }
    }
  }

  TRAJMIX_INLINE const Row* regressors(int visit) const {
    return visit < random() ? shared_ + layout().whitened_x(visit, 0)
                            : chunk_.design + layout().x(visit, 0);
  }

  TRAJMIX_INLINE void add_class(int k, Row& log_density) {
    const ReducedLayout rows = layout();
    const int q = random();
    const int specific = shape_.specific;
    const double* coefficients = pass_.parameters.of(k);
    const Row* const x = shared_ + rows.whitened_x(0, 0);
    const Row* const y = shared_ + rows.whitened_y(0);
    const Row& constant = shared_[rows.constant(chunk_.visits)];
    Row* const residual =
        pass_.scratch + rows.residuals(shape_.groups(pass_.parameters.classes), k, chunk_.visits);
    for (int d = 0; d < kDesigns; ++d) {
      Vec mean[kSide];
      TRAJMIX_FOR(i, 0, q) mean[i] = Vec{};
      for (int column = 0; column < specific; ++column) {
        TRAJMIX_FOR(i, 0, q) mean[i] += coefficients[column] * at(x[i * rows.fixed + column], d);
      }
      for (int v = d; v < d + Run; ++v) {
        Vec deviance = at(constant, v);
        TRAJMIX_FOR(i, 0, q) {
          const Vec error = at(y[i], v) - mean[i];
          const Vec scaled = error * at(shared_[ReducedLayout::factor(i, i)], d);
          at(residual[i], v) = scaled;
          deviance += scaled * error;
        }
        at(log_density, v) -= 0.5 * deviance;
      }
    }
    const double precision = 1 / variance_;
    for (int i = q; i < chunk_.visits; ++i) {
      const Row* plain = regressors(i);
      for (int d = 0; d < kDesigns; ++d) {
        Vec mean{};
        for (int column = 0; column < specific; ++column) {
          mean += coefficients[column] * at(plain[column], d);
        }
        for (int v = d; v < d + Run; ++v) {
          const Vec error = at(y[i], v) - mean;
          at(residual[i], v) = error * precision;
          at(log_density, v) -= 0.5 * error * at(residual[i], v);
        }
      }
    }
  }

  const MixedShape shape_;
  const MixedChunk chunk_;
  const Pass pass_;
  const Group group_;
  const double variance_;
  Row* const shared_;
};

inline void reduced_density(const MixedShape& shape, const MixedChunk& chunk, const Pass& pass,
                            Row* log_density) {
  specialise<3>(shape.random, chunk.uniform, [&](auto size, auto run) {
    for (int group = 0; group < shape.groups(pass.parameters.classes); ++group) {
      ReducedDensity<size, run>(shape, chunk, pass, group).add(log_density);
    }
  });
}

}  // namespace
}  // namespace trajmix

#endif
