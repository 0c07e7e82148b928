// Log densities of a Gaussian mixed outcome by a Kalman filter, in time linear in the visits.
#ifndef TRAJMIX_KERNELS_FILTER_DENSITY_H
#define TRAJMIX_KERNELS_FILTER_DENSITY_H

#include "core/kernels/filter_common.h"
#include "core/kernels/mixture.h"

namespace trajmix {
namespace {

// Visits are the outer loop: the recursions of different subjects then overlap in the processor.
template <int Size, int Run>
class FilterDensity {
 public:
  TRAJMIX_INLINE FilterDensity(const MixedShape& shape, const MixedChunk& chunk, const Pass& pass,
                               int group)
      : view_(shape, chunk, pass, group) {}

  TRAJMIX_INLINE void add(Row* log_density) {
    start();
    for (int visit = 0; visit < view_.chunk.visits; ++visit) {
      find_correlations(visit);
      for (int d = 0; d < kDesigns; ++d) step_covariance(visit, d);
      step_means(visit, log_density + view_.group.first);
      if (view_.pass.information != nullptr) step_columns(visit);
      if (visit % kVisitsPerLog == kVisitsPerLog - 1 || visit == view_.chunk.visits - 1) {
        for (int d = 0; d < kDesigns; ++d) {
          constant_[d] += log(determinant_[d]);
          determinant_[d] = all(1);
        }
      }
    }
    for (int k = view_.group.first; k < view_.group.first + view_.group.size; ++k) {
      for (int v = 0; v < kVecs; ++v) at(log_density[k], v) -= 0.5 * constant_[v / Run];
      at(view_.pass.least_variance[k]) = min(at(view_.pass.least_variance[k]), least_);
    }
  }

 private:
  static constexpr int kDesigns = kVecs / Run;
  static constexpr int kSide = capacity(Size);
  // Few enough that a product of variances cannot leave the range of a double.
  static constexpr int kVisitsPerLog = 12;

  TRAJMIX_INLINE void start() {
    const MixedShape& shape = view_.shape;
    for (int i = 0; i < view_.states(); ++i) {
      for (int j = 0; j <= i; ++j) {
        const Vec prior = all(view_.prior_covariance(i, j));
        for (int d = 0; d < kDesigns; ++d) covariance_[d][lower(i, j)] = prior;
      }
    }
    for (int d = 0; d < kDesigns; ++d) {
      determinant_[d] = all(1);
      constant_[d] = Vec{};
    }
    const FilterLayout rows = view_.layout();
    clear(view_.pass.scratch, rows.class_state(view_.group.size));
    if (view_.pass.information == nullptr) return;
    clear(view_.pass.scratch, rows.common_rows(view_.group.size));
    clear(view_.cross_products, triangle(shape.fixed));
  }

  TRAJMIX_INLINE void find_correlations(int visit) {
    const Row& gap = view_.design(visit)[FilterLayout::gap()];
    Row& carried = view_.stored(visit)[FilterLayout::carried()];
    const double decay = view_.root_decay * view_.root_decay;
    for (int d = 0; d < kDesigns; ++d) {
      at(carried, d) =
          view_.decays && visit > 0 ? exp(-decay * at(gap, d)) : all(visit > 0 ? 1 : 0);
    }
  }

  TRAJMIX_INLINE void step_covariance(int visit, int d) {
    const int states = view_.states();
    const Row* design = view_.design(visit);
    Row* stored = view_.stored(visit);
    Vec* p = covariance_[d];
    if (view_.has_process) {
      const int w = view_.last();
      const Vec carried = at(stored[FilterLayout::carried()], d);
      TRAJMIX_FOR(s, 0, states) {
        at(stored[view_.layout().lagged(s)], d) = p[lower(w, s)];
        p[lower(w, s)] *= carried;
      }
      p[lower(w, w)] =
          p[lower(w, w)] * carried + view_.process_sd * view_.process_sd *
                                         view_.renewal(at(design[FilterLayout::gap()], d), carried);
    }
    Vec z[kSide];
    Vec gain[kSide];
    view_.load(design, d, z);
    Vec signal{};
    TRAJMIX_FOR(i, 0, states) {
      gain[i] = Vec{};
      TRAJMIX_FOR(j, 0, states) gain[i] += p[i > j ? lower(i, j) : lower(j, i)] * z[j];
      at(stored[FilterLayout::gain(i)], d) = gain[i];
      signal += gain[i] * z[i];
    }
    const Vec sd = view_.residual_sd(design, d);
    const Vec observed = at(design[FilterLayout::observed()], d);
    const Vec variance = observed > 0 ? signal + sd * sd : all(1);
    const Vec precision = observed / variance;
    at(stored[FilterLayout::precision()], d) = precision;
    at(stored[FilterLayout::signal_variance()], d) = signal;
    TRAJMIX_FOR(i, 0, states) {
      const Vec scaled = gain[i] * precision;
      TRAJMIX_FOR(j, 0, i + 1) p[lower(i, j)] -= scaled * gain[j];
    }
    determinant_[d] *= max(variance, Vec{});
    constant_[d] += observed * kLogTwoPi;
    least_ = observed > 0 ? min(least_, variance) : least_;
  }

  // What a visit's covariance step leaves for the means of one design.
  struct Step {
    Vec z[kSide];
    Vec gain[kSide];
    Vec precision;
    Vec carried;
  };

  TRAJMIX_INLINE void load_step(int visit, int d, Step& step) const {
    const Row* stored = view_.stored(visit);
    view_.load(view_.design(visit), d, step.z);
    step.precision = at(stored[FilterLayout::precision()], d);
    step.carried = at(stored[FilterLayout::carried()], d);
    TRAJMIX_FOR(s, 0, view_.states()) {
      step.gain[s] = at(stored[FilterLayout::gain(s)], d) * step.precision;
    }
  }

  // Moves a state past one value, and returns the innovation.
  TRAJMIX_INLINE Vec filter(const Step& step, Vec value, Row* state, int v) const {
    Vec a[kSide];
    TRAJMIX_FOR(s, 0, view_.states()) {
      a[s] = at(state[s], v);
      if (view_.has_process && s == view_.last()) a[s] *= step.carried;
      value -= step.z[s] * a[s];
    }
    TRAJMIX_FOR(s, 0, view_.states()) at(state[s], v) = a[s] + step.gain[s] * value;
    return value;
  }

  TRAJMIX_INLINE void step_means(int visit, Row* log_density) {
    const FilterLayout rows = view_.layout();
    const Row* x = view_.design(visit) + rows.x(0);
    const Row& y = view_.chunk.outcome[visit];
    Row* stored = view_.stored(visit);
    for (int d = 0; d < kDesigns; ++d) {
      Step step;
      load_step(visit, d, step);
      Vec common{};
      for (int column = view_.shape.specific; column < rows.fixed - view_.shape.linked; ++column) {
        common += view_.group.parameters[column] * at(x[column], d);
      }
      for (int member = 0; member < view_.group.size; ++member) {
        const double* coefficients = view_.pass.parameters.of(view_.group.first + member);
        Vec mean = common;
        for (int column = 0; column < view_.shape.specific; ++column) {
          mean += coefficients[column] * at(x[column], d);
        }
        Row* state = view_.pass.scratch + rows.class_state(member);
        for (int v = d; v < d + Run; ++v) {
          if (view_.decays) at(stored[rows.lagged_mean(member)], v) = at(state[view_.last()], v);
          const Vec innovation = filter(step, at(y, v) - mean, state, v);
          at(stored[rows.innovation(member)], v) = innovation;
          at(log_density[member], v) -= 0.5 * step.precision * innovation * innovation;
        }
      }
    }
  }

  // Filtering the columns of X as if they were outcomes gives X' V^-1 X.
  TRAJMIX_INLINE void step_columns(int visit) {
    const FilterLayout rows = view_.layout();
    const Row* x = view_.design(visit) + rows.x(0);
    const auto state = [&](int column) {
      return view_.pass.scratch + rows.column_state(view_.group.size, column);
    };
    for (int d = 0; d < kDesigns; ++d) {
      Step step;
      load_step(visit, d, step);
      for (int a = 0; a < rows.fixed; ++a) {
        at(state(a)[rows.states], d) = filter(step, at(x[a], d), state(a), d);
        const Vec scaled = at(state(a)[rows.states], d) * step.precision;
        for (int b = 0; b <= a; ++b) {
          at(view_.cross_products[lower(a, b)], d) += scaled * at(state(b)[rows.states], d);
        }
      }
    }
  }

  const FilterView<Size> view_;
  Vec covariance_[kDesigns][triangle(kSide)];
  Vec determinant_[kDesigns];
  Vec constant_[kDesigns];
  Vec least_ = all(std::numeric_limits<double>::infinity());
};

inline void filter_density(const MixedShape& shape, const MixedChunk& chunk, const Pass& pass,
                           Row* log_density) {
  specialise<4>(shape.states(), chunk.uniform, [&](auto size, auto run) {
    for (int group = 0; group < shape.groups(pass.parameters.classes); ++group) {
      FilterDensity<size, run>(shape, chunk, pass, group).add(log_density);
    }
  });
}

}  // namespace
}  // namespace trajmix

#endif
