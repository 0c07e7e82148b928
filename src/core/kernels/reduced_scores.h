// Scores of a Gaussian mixed outcome, from what ReducedDensity left in the scratch rows.
#ifndef TRAJMIX_KERNELS_REDUCED_SCORES_H
#define TRAJMIX_KERNELS_REDUCED_SCORES_H

#include "core/kernels/mixed_common.h"

namespace trajmix {
namespace {

template <int Size, int Run>
class ReducedScores {
 public:
  TRAJMIX_INLINE ReducedScores(const MixedShape& shape, const MixedChunk& chunk, const Pass& pass,
                               int group, const Row* weight)
      : shape_(shape),
        chunk_(chunk),
        pass_(pass),
        group_(group_of(shape, pass, group)),
        scores_(pass),
        sd_(group_.parameters[shape.residual_sd()]),
        precision_(1 / (sd_ * sd_)),
        weight_(weight),
        shared_(pass.scratch + group * layout().group_rows(chunk.visits)) {}

  TRAJMIX_INLINE void add() {
    for (int first = 0; first < kVecs; first += Run) {
      const int d = chunk_.uniform ? 0 : first;
      Moments moments;
      add_correlated(first, d, moments);
      for (int visit = random(); visit < chunk_.visits; ++visit) {
        add_independent(first, d, visit, moments);
      }
      add_variances(first, d, moments);
      if (pass_.information != nullptr) add_information(first, d);
    }
  }

 private:
  static constexpr int kSide = capacity(Size);

  // Weighted sums over the classes and subjects of a run.
  struct Moments {
    Vec weight{};
    // Of the scaled residuals at the correlated pseudo-visits, and at all others.
    Vec products[kSide][kSide];
    Vec squares{};
  };

  TRAJMIX_INLINE int random() const { return Size == kAnySize ? shape_.random : Size; }
  TRAJMIX_INLINE ReducedLayout layout() const { return {random(), shape_.fixed}; }
  TRAJMIX_INLINE Vec factor(int row, int column, int d) const {
    return at(shared_[ReducedLayout::factor(row, column)], d);
  }
  TRAJMIX_INLINE const Row* residuals(int k) const {
    return pass_.scratch +
           layout().residuals(shape_.groups(pass_.parameters.classes), k, chunk_.visits);
  }

  TRAJMIX_INLINE void add_fixed(int first, int d, int k, int begin, int end,
                                const Vec (&pull)[kSide]) const {
    const Row* x = shared_ + layout().whitened_x(0, 0);
    for (int column = begin; column < end; ++column) {
      Vec& score = scores_(column, k, first);
      Vec sum = score;
      TRAJMIX_FOR(i, 0, random()) sum += pull[i] * at(x[i * shape_.fixed + column], d);
      score = sum;
    }
  }

  TRAJMIX_INLINE void add_correlated(int first, int d, Moments& moments) const {
    const int q = random();
    const Row& leftover = chunk_.outcome[chunk_.visits];
    Vec common[kSide];
    TRAJMIX_FOR(i, 0, q) {
      common[i] = Vec{};
      TRAJMIX_FOR(j, 0, i + 1) moments.products[i][j] = Vec{};
    }
    for (int k = group_.first; k < group_.first + group_.size; ++k) {
      const Row* residual = residuals(k);
      Vec pull[kSide];
      TRAJMIX_FOR(i, 0, q) pull[i] = Vec{};
      for (int v = first; v < first + Run; ++v) {
        const Vec weight = at(weight_[k], v);
        moments.weight += weight;
        moments.squares += weight * at(leftover, v);
        TRAJMIX_FOR(i, 0, q) {
          const Vec weighted = weight * at(residual[i], v);
          pull[i] += weighted;
          TRAJMIX_FOR(j, 0, i + 1) moments.products[i][j] += weighted * at(residual[j], v);
        }
      }
      add_fixed(first, d, k, 0, shape_.specific, pull);
      TRAJMIX_FOR(i, 0, q) common[i] += pull[i];
    }
    add_fixed(first, d, group_.first, shape_.specific, shape_.fixed, common);
    moments.squares *= precision_ * precision_;
  }

  TRAJMIX_INLINE void add_independent(int first, int d, int visit, Moments& moments) const {
    const Row* x = chunk_.design + layout().x(visit, 0);
    Vec common{};
    for (int k = group_.first; k < group_.first + group_.size; ++k) {
      const Row& residual = residuals(k)[visit];
      Vec pull{};
      for (int v = first; v < first + Run; ++v) {
        const Vec weighted = at(weight_[k], v) * at(residual, v);
        pull += weighted;
        moments.squares += weighted * at(residual, v);
      }
      for (int column = 0; column < shape_.specific; ++column) {
        scores_(column, k, first) += pull * at(x[column], d);
      }
      common += pull;
    }
    for (int column = shape_.specific; column < shape_.fixed; ++column) {
      scores_(column, group_.first, first) += common * at(x[column], d);
    }
  }

  // Replaces a symmetric M by U' M U.
  TRAJMIX_INLINE void undo_whitening(int d, Vec (&m)[kSide][kSide]) const {
    const int q = random();
    Vec half[kSide][kSide];
    TRAJMIX_FOR(i, 0, q) {
      TRAJMIX_FOR(j, 0, i + 1) {
        half[i][j] = m[i][j];
        TRAJMIX_FOR(l, j + 1, q) half[i][j] += m[i][l] * factor(l, j, d);
      }
    }
    TRAJMIX_FOR(i, 0, q) {
      TRAJMIX_FOR(j, 0, i + 1) {
        Vec sum = half[i][j];
        TRAJMIX_FOR(l, i + 1, q) sum += factor(l, i, d) * half[l][j];
        m[i][j] = m[j][i] = sum;
      }
    }
  }

  // Replaces a symmetric M by Z' M Z.
  TRAJMIX_INLINE void project_on_effects(int d, Vec (&m)[kSide][kSide]) const {
    const int q = random();
    Vec half[kSide][kSide];
    TRAJMIX_FOR(i, 0, q) {
      TRAJMIX_FOR(j, i, q) {
        half[i][j] = Vec{};
        TRAJMIX_FOR(l, 0, j + 1)
          half[i][j] += m[i][l] * at(chunk_.design[ReducedLayout::z(l, j)], d);
      }
    }
    TRAJMIX_FOR(i, 0, q) {
      TRAJMIX_FOR(j, i, q) {
        Vec sum{};
        TRAJMIX_FOR(l, 0, i + 1) sum += at(chunk_.design[ReducedLayout::z(l, i)], d) * half[l][j];
        m[i][j] = m[j][i] = sum;
      }
    }
  }

  // Twice the derivative with respect to V is U' (products - weight / D) U.
  TRAJMIX_INLINE void add_variances(int first, int d, Moments& moments) const {
    const int q = random();
    Vec(&slope)[kSide][kSide] = moments.products;
    TRAJMIX_FOR(i, 0, q) {
      slope[i][i] -= moments.weight * factor(i, i, d);
      TRAJMIX_FOR(j, 0, i) slope[j][i] = slope[i][j];
    }
    undo_whitening(d, slope);
    const Vec independent = at(chunk_.design[ReducedLayout::count()], d) - static_cast<double>(q);
    Vec trace = moments.squares - moments.weight * precision_ * independent;
    TRAJMIX_FOR(i, 0, q) trace += slope[i][i];
    project_on_effects(d, slope);
    VarianceScores<Size>(q, q, group_.parameters + shape_.fixed, slope)
        .add(shape_, pass_, group_, first, moments.weight, Vec{}, Vec{}, trace * sd_);
  }

  TRAJMIX_INLINE void add_information(int v, int d) const {
    const ReducedLayout rows = layout();
    for (int a = 0; a < rows.fixed; ++a) {
      for (int b = 0; b <= a; ++b) {
        Vec sum{};
        for (int i = rows.random; i < chunk_.visits; ++i) {
          sum += at(chunk_.design[rows.x(i, a)], d) * at(chunk_.design[rows.x(i, b)], d);
        }
        sum *= precision_;
        TRAJMIX_FOR(i, 0, random()) {
          sum += at(shared_[rows.whitened_x(i, a)], d) * at(shared_[rows.whitened_x(i, b)], d) *
                 factor(i, i, d);
        }
        add_fixed_information(shape_, pass_, group_, weight_, v, lower(a, b), sum);
      }
    }
  }

  const MixedShape shape_;
  const MixedChunk chunk_;
  const Pass pass_;
  const Group group_;
  const Scores scores_;
  const double sd_;
  const double precision_;
  const Row* const weight_;
  const Row* const shared_;
};

inline void reduced_scores(const MixedShape& shape, const MixedChunk& chunk, const Pass& pass,
                           const Row* weight) {
  specialise<3>(shape.random, pools_scores(chunk, pass), [&](auto size, auto run) {
    for (int group = 0; group < shape.groups(pass.parameters.classes); ++group) {
      ReducedScores<size, run>(shape, chunk, pass, group, weight).add();
    }
  });
}

}  // namespace
}  // namespace trajmix

#endif
