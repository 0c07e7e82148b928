// The backward pass of the Kalman filter: the disturbance smoother, which gives the scores
// (Koopman and Shephard 1992) and each subject's own curve.
#ifndef TRAJMIX_KERNELS_FILTER_SCORES_H
#define TRAJMIX_KERNELS_FILTER_SCORES_H

#include "core/kernels/filter_common.h"
#include "core/kernels/mixture.h"

namespace trajmix {
namespace {

// The class's state rows hold r, the derivative of its log density with respect to the predicted
// state. With N, the variance of r, the derivative for the state's covariance is (r r' - N) / 2.
template <int Size, int Run>
class FilterScores {
 public:
  TRAJMIX_INLINE FilterScores(const MixedShape& shape, const MixedChunk& chunk, const Pass& pass,
                              int group, const Row* weight)
      : view_(shape, chunk, pass, group), scores_(pass), weight_(weight) {}

  TRAJMIX_INLINE void add(Row* smoothed) {
    clear(view_.pass.scratch, view_.layout().class_state(view_.group.size));
    for (int run = 0; run < kRuns; ++run) start(run);
    for (int visit = view_.chunk.visits - 1; visit >= 0; --visit) {
      for (int run = 0; run < kRuns; ++run) {
        undo_measurement(visit, run);
        if (Run == 1 && smoothed != nullptr) smooth_visit(visit, run, smoothed);
        if (view_.has_process) undo_transition(visit, run);
      }
    }
    for (int run = 0; run < kRuns; ++run) {
      finish(run);
      if (Run == 1 && smoothed != nullptr) smooth_effects(run, smoothed);
    }
  }

 private:
  static constexpr int kRuns = kVecs / Run;
  static constexpr int kSide = capacity(Size);

  struct Totals {
    Vec n[triangle(kSide)];
    Vec weight;
    Vec process_sd;
    Vec root_decay;
    Vec residual_sd;

    TRAJMIX_INLINE Vec& operator()(int i, int j) { return n[i > j ? lower(i, j) : lower(j, i)]; }
  };

  TRAJMIX_INLINE int design_of(int run) const { return view_.chunk.uniform ? 0 : run; }
  TRAJMIX_INLINE Row* state(int member) const {
    return view_.pass.scratch + view_.layout().class_state(member);
  }
  TRAJMIX_INLINE Vec weight(int member, int v) const {
    return at(weight_[view_.group.first + member], v);
  }

  TRAJMIX_INLINE void start(int run) {
    Totals& totals = totals_[run];
    for (int i = 0; i < triangle(view_.states()); ++i) totals.n[i] = Vec{};
    totals.weight = totals.process_sd = totals.root_decay = totals.residual_sd = Vec{};
    for (int member = 0; member < view_.group.size; ++member) {
      for (int v = run; v < run + Run; ++v) totals.weight += weight(member, v);
    }
  }

  TRAJMIX_INLINE void undo_measurement(int visit, int run) {
    const FilterLayout rows = view_.layout();
    const int states = view_.states();
    const int d = design_of(run);
    const Row* design = view_.design(visit);
    const Row* stored = view_.stored(visit);
    const Row* x = design + rows.x(0);
    const Vec precision = at(stored[FilterLayout::precision()], d);
    Vec z[kSide];
    Vec gain[kSide];
    view_.load(design, d, z);
    TRAJMIX_FOR(s, 0, states) gain[s] = at(stored[FilterLayout::gain(s)], d) * precision;

    Vec common{};
    Vec squares{};
    for (int member = 0; member < view_.group.size; ++member) {
      Row* r = state(member);
      Vec pull{};
      for (int v = run; v < run + Run; ++v) {
        // This visit's entry of V^-1 (y - X b).
        Vec error = at(stored[rows.innovation(member)], v) * precision;
        TRAJMIX_FOR(s, 0, states) error -= gain[s] * at(r[s], v);
        TRAJMIX_FOR(s, 0, states) at(r[s], v) += z[s] * error;
        const Vec weighted = weight(member, v) * error;
        pull += weighted;
        squares += weighted * error;
      }
      for (int column = 0; column < view_.shape.specific; ++column) {
        scores_(column, view_.group.first + member, run) += pull * at(x[column], d);
      }
      common += pull;
    }
    for (int column = view_.shape.specific; column < rows.fixed; ++column) {
      scores_(column, view_.group.first, run) += common * at(x[column], d);
    }

    Totals& totals = totals_[run];
    Vec along[kSide];
    Vec diagonal = precision;
    TRAJMIX_FOR(i, 0, states) {
      along[i] = Vec{};
      TRAJMIX_FOR(j, 0, states) along[i] += totals(i, j) * gain[j];
      diagonal += along[i] * gain[i];
    }
    TRAJMIX_FOR(i, 0, states) {
      const Vec left = z[i] * diagonal - along[i];
      TRAJMIX_FOR(j, 0, i + 1) totals(i, j) += left * z[j] - z[i] * along[j];
    }
    const Vec sd = view_.residual_sd(design, d);
    const Vec score = sd * (squares - totals.weight * diagonal);
    if (view_.shape.occasions == 1) {
      totals.residual_sd += score;
    } else {
      add_by_occasion(design, run, score, 2 * totals.weight * (sd * diagonal) * (sd * diagonal));
    }
  }

  TRAJMIX_INLINE void add_by_occasion(const Row* design, int run, Vec score, Vec information) {
    const MixedShape& shape = view_.shape;
    const Vec occasions = at(design[FilterLayout::occasion()], design_of(run));
    TRAJMIX_FOR(lane, 0, kLanes) {
      const int occasion = static_cast<int>(occasions[lane]);
      scores_(shape.residual_sd() + occasion, view_.group.first, run)[lane] += score[lane];
      if (view_.pass.information == nullptr) continue;
      view_.pass.information[view_.group.first * shape.information_sums() +
                             shape.occasion_information() + occasion][lane] += information[lane];
    }
  }

  TRAJMIX_INLINE void undo_transition(int visit, int run) {
    const FilterLayout rows = view_.layout();
    const int states = view_.states();
    const int w = view_.last();
    const int d = design_of(run);
    const Row* stored = view_.stored(visit);
    const Vec gap = at(view_.design(visit)[FilterLayout::gap()], d);
    const Vec carried = at(stored[FilterLayout::carried()], d);
    Totals& totals = totals_[run];
    // Twice the derivative for the added variance, and the derivative for the correlation.
    Vec of_variance = -totals.weight * totals(w, w);
    Vec of_carried{};
    Vec lagged[kSide];
    TRAJMIX_FOR(s, 0, states) {
      lagged[s] = at(stored[rows.lagged(s)], d) * (s == w ? carried : all(1));
      of_carried -= totals.weight * totals(w, s) * lagged[s];
      totals(w, s) *= s == w ? carried * carried : carried;
    }
    for (int member = 0; member < view_.group.size; ++member) {
      Row* r = state(member);
      for (int v = run; v < run + Run; ++v) {
        const Vec weighted = weight(member, v) * at(r[w], v);
        of_variance += weighted * at(r[w], v);
        if (!view_.decays) continue;
        Vec earlier = at(stored[rows.lagged_mean(member)], v);
        TRAJMIX_FOR(s, 0, states) earlier += lagged[s] * at(r[s], v);
        of_carried += weighted * earlier;
        at(r[w], v) *= carried;
      }
    }
    totals.process_sd += view_.process_sd * of_variance * view_.renewal(gap, carried);
    if (!view_.decays) return;
    of_carried -= view_.process_sd * view_.process_sd * carried * of_variance;
    totals.root_decay -= 2 * view_.root_decay * gap * carried * of_carried;
  }

  TRAJMIX_INLINE void finish(int run) {
    Totals& totals = totals_[run];
    Vec slope[kSide][kSide];
    for (int i = 0; i < view_.states(); ++i) {
      for (int j = 0; j <= i; ++j) {
        Vec sum = -totals.weight * totals(i, j);
        for (int member = 0; member < view_.group.size; ++member) {
          const Row* r = state(member);
          for (int v = run; v < run + Run; ++v)
            sum += weight(member, v) * at(r[i], v) * at(r[j], v);
        }
        slope[i][j] = slope[j][i] = sum;
      }
    }
    const MixedShape& shape = view_.shape;
    VarianceScores<Size>(std::min(shape.random, view_.states()), shape.scaled,
                         view_.group.parameters + shape.fixed, slope)
        .add(shape, view_.pass, view_.group, run, totals.weight, totals.process_sd,
             totals.root_decay, totals.residual_sd);
    if (view_.pass.information == nullptr) return;
    for (int entry = 0; entry < triangle(shape.fixed); ++entry) {
      add_fixed_information(shape, view_.pass, view_.group, weight_, run, entry,
                            at(view_.cross_products[entry], design_of(run)));
    }
  }

  // Conditions a quantity on all visits, given its covariance with the predicted state.
  template <typename Mean>
  TRAJMIX_INLINE void smooth(int v, const Vec (&covariance)[kSide], Mean mean, Vec variance,
                             Row* rows) {
    for (int i = 0; i < view_.states(); ++i) {
      for (int j = 0; j < view_.states(); ++j) {
        variance -= covariance[i] * totals_[v](i, j) * covariance[j];
      }
    }
    for (int member = 0; member < view_.group.size; ++member) {
      Row* out =
          rows + (view_.group.first + member) * view_.layout().smoothed_visit(view_.chunk.visits);
      at(out[0], v) = mean(member);
      for (int s = 0; s < view_.states(); ++s) {
        at(out[0], v) += covariance[s] * at(state(member)[s], v);
      }
      at(out[1], v) = max(variance, Vec{});
    }
  }

  void smooth_visit(int visit, int v, Row* smoothed) {
    const FilterLayout rows = view_.layout();
    const Row* stored = view_.stored(visit);
    Vec gain[kSide];
    for (int s = 0; s < rows.states; ++s) gain[s] = at(stored[FilterLayout::gain(s)], design_of(v));
    const auto predicted = [&](int member) {
      return at(view_.chunk.outcome[visit], v) - at(stored[rows.innovation(member)], v);
    };
    smooth(v, gain, predicted, at(stored[FilterLayout::signal_variance()], design_of(v)),
           smoothed + rows.smoothed_visit(visit));
  }

  void smooth_effects(int v, Row* smoothed) {
    for (int i = 0; i < view_.shape.random; ++i) {
      Vec covariance[kSide];
      for (int s = 0; s < view_.states(); ++s) covariance[s] = all(view_.prior_covariance(i, s));
      smooth(
          v, covariance, [&](int /*member*/) { return Vec{}; }, all(view_.prior_covariance(i, i)),
          smoothed + FilterLayout::smoothed_effect(i));
    }
  }

  const FilterView<Size> view_;
  const Scores scores_;
  const Row* const weight_;
  Totals totals_[kRuns];
};

// `smoothed` may be null.
inline void filter_scores(const MixedShape& shape, const MixedChunk& chunk, const Pass& pass,
                          const Row* weight, Row* smoothed) {
  const bool pooled = pools_scores(chunk, pass) && smoothed == nullptr;
  specialise<4>(shape.states(), pooled, [&](auto size, auto run) {
    for (int group = 0; group < shape.groups(pass.parameters.classes); ++group) {
      FilterScores<size, run>(shape, chunk, pass, group, weight).add(smoothed);
    }
  });
}

}  // namespace
}  // namespace trajmix

#endif
