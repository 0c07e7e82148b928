// Adaptive Gauss-Hermite quadrature over random effects. The scores are those of the rule itself,
// whose nodes move with the parameters, so they suit a rule of any size down to Laplace's one node.
#ifndef TRAJMIX_KERNELS_QUADRATURE_H
#define TRAJMIX_KERNELS_QUADRATURE_H

#include "core/kernels/integrand_mode.h"

namespace trajmix {
namespace {

template <int Size>
class Quadrature {
 public:
  Quadrature(const IntegratedShape& shape, const Integrand& integrand)
      : mode_(integrand), shape_(shape), integrand_(integrand) {}

  // `information` and `node_weights` may be null.
  void integrate(Row& log_density, Row* information, Row* node_weights) {
    mode_.find(shape_.rule.tolerance);
    if (information != nullptr) find_information(information);
    mode_.factorise(true);
    centre();
    for (int node = 0; node < shape_.rule.size(); ++node) {
      Row weight;
      add_node(&shape_.rule.nodes[node * size()], shape_.rule.weights[node], weight);
      if (node_weights != nullptr) node_weights[node] = weight;
    }
    normalise(log_density);
    for (int v = 0; v < kVecs; ++v) follow_nodes(v);
  }

 private:
  static constexpr int kSide = Mode<Size>::kSide;

  TRAJMIX_INLINE int size() const { return mode_.size(); }
  TRAJMIX_INLINE SubjectWork layout() const { return {size()}; }
  TRAJMIX_INLINE Vec& own(int row, int v) const { return at(integrand_.subjects(row), v); }

  // From here on, a first predictor is base + load'x.
  void centre() {
    const double weight = shape_.rule.central_weight;
    integrand_.for_observations([&](Row* work, ObservationWork rows) {
      for (int v = 0; v < kVecs; ++v) {
        Vec load[kSide];
        TRAJMIX_FOR(i, 0, size()) {
          load[i] = at(work[rows.load(i)], v);
          at(work[rows.base()], v) += load[i] * at(mode_.mode()[i], v);
        }
        mode_.whiten(load, v);
        TRAJMIX_FOR(i, 0, size()) at(work[rows.load(i)], v) = load[i];
      }
      clear(work + rows.pull(0), rows.channels + size());
      for (int c = 0; c < rows.channels; ++c) {
        add_multiple(work[rows.central(c)], weight, work[rows.pull(c)]);
      }
    });
    clear(&integrand_.subjects(layout().mean(0)), size() + triangle(size()));
    integrand_.subjects(layout().total()).fill(weight);
  }

  void add_node(const double* node, double rule_weight, Row& weight) {
    Vec x[kSide];
    TRAJMIX_FOR(i, 0, size()) x[i] = all(node[i]);
    integrand_.for_observations([&](Row* work, ObservationWork rows) {
      const Row* base = work + rows.base();
      TRAJMIX_UNROLL for (int v = 0; v < kVecs; ++v) {
        Vec eta = at(*base, v);
        TRAJMIX_FOR(i, 0, size()) eta += at(base[1 + i], v) * x[i];
        at(work[0], v) = eta;
      }
    });
    integrand_.evaluate(weight);
    for (int v = 0; v < kVecs; ++v) weigh_node(x, rule_weight, v, at(weight, v));
    integrand_.for_observations([&](Row* work, ObservationWork rows) {
      const Row* slope = work + rows.slope(0);
      Row* pull = work + rows.pull(0);
      Row* load_pull = work + rows.load_pull(0);
      TRAJMIX_UNROLL for (int v = 0; v < kVecs; ++v) {
        const Vec weighted = at(weight, v) * at(*slope, v);
        at(*pull, v) += weighted;
        TRAJMIX_FOR(i, 0, size()) at(load_pull[i], v) += weighted * x[i];
      }
      for (int c = 1; c < rows.channels; ++c) add_product(weight, slope[c], 1, pull[c]);
    });
  }

  // Turns the log density at a node into its weight, with the mode's density as the unit.
  TRAJMIX_INLINE void weigh_node(const Vec (&x)[kSide], double rule_weight, int v, Vec& value) {
    Vec offset[kSide];
    TRAJMIX_FOR(i, 0, size()) offset[i] = x[i];
    mode_.spread_out(offset, v);
    value -= at(mode_.height(), v);
    TRAJMIX_FOR(i, 0, size()) value -= offset[i] * (at(mode_.mode()[i], v) + 0.5 * offset[i]);
    value = rule_weight * capped_exp(value);
    own(layout().total(), v) += value;
    TRAJMIX_FOR(i, 0, size()) {
      own(layout().mean(i), v) += value * x[i];
      TRAJMIX_FOR(j, 0, i + 1) own(layout().product(i, j), v) += value * x[i] * x[j];
    }
  }

  void normalise(Row& log_density) {
    Row inverse;
    for (int v = 0; v < kVecs; ++v) {
      Vec mass = own(layout().total(), v);
      at(inverse, v) = 1 / mass;
      Vec height = at(mode_.height(), v);
      TRAJMIX_FOR(i, 0, size()) {
        mass *= mode_.spread(i, i, v);
        height -= 0.5 * at(mode_.mode()[i], v) * at(mode_.mode()[i], v);
      }
      at(log_density, v) += height + log(mass);
    }
    const auto scale = [&inverse](Row* rows, int count) {
      for (int i = 0; i < count; ++i) {
        for (int v = 0; v < kVecs; ++v) at(rows[i], v) *= at(inverse, v);
      }
    };
    scale(&integrand_.subjects(layout().mean(0)), size() + triangle(size()));
    integrand_.for_observations([&](Row* work, ObservationWork rows) {
      scale(work + rows.pull(0), rows.channels + size());
    });
  }

  // How the rule's value depends on where it stands, in the units of x. `drift` is the derivative
  // in the mode and `strain` minus that in the curvature. Both are zero if the rule is exact.
  struct Sensitivity {
    Vec drift[kSide];
    Vec strain[kSide][kSide];
  };

  // With g the gradient of the log integrand in x, these come from the means of g and of x g'.
  TRAJMIX_INLINE void find_sensitivity(int v, Sensitivity& of) const {
    Vec mean[kSide];
    TRAJMIX_FOR(i, 0, size()) mean[i] = own(layout().mean(i), v);
    prior_slope(all(1), mean, v, of.drift);
    TRAJMIX_FOR(i, 0, size()) {
      Vec products[kSide];
      TRAJMIX_FOR(j, 0, size()) products[j] = own(layout().product(i, j), v);
      prior_slope(mean[i], products, v, of.strain[i]);
      of.strain[i][i] += 1;
    }
    integrand_.for_observations([&](const Row* work, ObservationWork rows) {
      TRAJMIX_FOR(j, 0, size()) {
        const Vec load = at(work[rows.load(j)], v);
        of.drift[j] += at(work[rows.pull(0)], v) * load;
        TRAJMIX_FOR(i, j, size()) of.strain[i][j] += at(work[rows.load_pull(i)], v) * load;
      }
    });
    TRAJMIX_FOR(i, 0, size()) {
      TRAJMIX_FOR(j, 0, i + 1) of.strain[i][j] = of.strain[j][i] = 0.5 * of.strain[i][j];
    }
  }

  // The prior's part of the mean of f g, from the means of f and of f x.
  TRAJMIX_INLINE void prior_slope(Vec mean, const Vec (&moments)[kSide], int v,
                                  Vec (&slope)[kSide]) const {
    TRAJMIX_FOR(i, 0, size()) slope[i] = -moments[i];
    mode_.spread_out(slope, v);
    TRAJMIX_FOR(i, 0, size()) slope[i] -= mean * at(mode_.mode()[i], v);
    mode_.whiten(slope, v);
  }

  // Sets `strained` to strain * load, and returns load' * strain * load.
  TRAJMIX_INLINE Vec strain_along(const Sensitivity& of, const Row* load, int v,
                                  Vec (&strained)[kSide]) const {
    Vec total{};
    TRAJMIX_FOR(i, 0, size()) {
      strained[i] = Vec{};
      TRAJMIX_FOR(j, 0, size()) strained[i] += of.strain[i][j] * at(load[j], v);
      total += strained[i] * at(load[i], v);
    }
    return total;
  }

  // Adds to the pulls what comes from the moving of the nodes, and takes them back to effects.
  void follow_nodes(int v) {
    Sensitivity of;
    find_sensitivity(v, of);
    Vec strained[kSide];
    // The curvature also changes when the mode moves.
    integrand_.for_observations([&](const Row* work, ObservationWork rows) {
      const Row* load = work + rows.load(0);
      const Vec factor = strain_along(of, load, v, strained) * at(work[rows.twist(0)], v);
      TRAJMIX_FOR(i, 0, size()) of.drift[i] += factor * at(load[i], v);
    });
    integrand_.for_observations([&](Row* work, ObservationWork rows) {
      const Row* load = work + rows.load(0);
      const Vec strain = strain_along(of, load, v, strained);
      Vec drift{};
      Vec pull[kSide];
      TRAJMIX_FOR(i, 0, size()) {
        drift += of.drift[i] * at(load[i], v);
        pull[i] = at(work[rows.load_pull(i)], v) + at(work[rows.central(0)], v) * of.drift[i] -
                  2 * at(work[rows.bend(0)], v) * strained[i];
      }
      for (int c = 0; c < rows.channels; ++c) {
        at(work[rows.pull(c)], v) +=
            strain * at(work[rows.twist(c)], v) - drift * at(work[rows.bend(c)], v);
      }
      mode_.spread_out(pull, v);
      TRAJMIX_FOR(i, 0, size()) {
        at(work[rows.load_pull(i)], v) =
            pull[i] + at(work[rows.pull(0)], v) * at(mode_.mode()[i], v);
      }
    });
  }

  // X'WX for each predictor. The block's first loses what the random effects could explain.
  void find_information(Row* information) {
    mode_.factorise(false);
    clear(information, shape_.predictor_sums);
    Row* sums = information;
    integrand_.for_runs([&](const ResponseWork& run) {
      for (int p = 0; p < run.shape.predictors; ++p) {
        const Channel& channel = run.shape.channels[p];
        for (int first = 0; first < run.chunk.visits; first += kVisitsAtOnce) {
          sum_triangle({run.data(first) + channel.first, run.work(first) + run.at.curvature(p),
                        run.shape.visit_rows, run.at.rows(),
                        std::min(kVisitsAtOnce, run.chunk.visits - first), true},
                       channel.size, sums);
        }
        for (int i = 0; sums == information && i < size(); ++i) explain(run, channel, i, sums);
        sums += triangle(channel.size);
      }
    });
  }

  // Takes from the first triangle the part along one whitened effect. The pulls, and the scores
  // that come before the triangle, serve as scratch.
  void explain(const ResponseWork& run, const Channel& channel, int effect, Row* sums) {
    Row* const across = sums - channel.size;
    const int weighted = run.at.pull(0);
    for (int visit = 0; visit < run.chunk.visits; ++visit) {
      Row* work = run.work(visit);
      for (int v = 0; v < kVecs; ++v) {
        Vec load{};
        for (int i = 0; i <= effect; ++i) {
          load += mode_.spread(i, effect, v) * at(work[run.at.load(i)], v);
        }
        at(work[weighted], v) = load * at(work[run.at.curvature(0)], v);
      }
    }
    clear(across, channel.size);
    for (int a = 0; a < channel.size; ++a) {
      for (int visit = 0; visit < run.chunk.visits; ++visit) {
        add_product(run.work(visit)[weighted], run.data(visit)[channel.first + a], 1, across[a]);
      }
      for (int b = 0; b <= a; ++b) add_product(across[a], across[b], -1, sums[lower(a, b)]);
    }
  }

  Mode<Size> mode_;
  const IntegratedShape& shape_;
  const Integrand& integrand_;
};

// In class k. The scratch keeps each subject's posterior until the next call.
inline void integrated_density(const IntegratedShape& shape, const IndependentChunk* chunks,
                               const Pass& pass, int k, Row& log_density, Row* node_weights) {
  const Integrand integrand(shape, chunks, pass, k);
  Row* const scores = pass.scratch + shape.class_scratch(k);
  Row* const information = pass.information != nullptr ? scores + shape.width : nullptr;
  specialise<3>(shape.effects.size, false, [&](auto size, auto /*run*/) {
    Quadrature<size>(shape, integrand).integrate(log_density, information, node_weights);
  });
  integrand.find_scores(scores);
}

inline void integrated_scores(const IntegratedShape& shape, const Pass& pass, const Row* weight) {
  for (int k = 0; k < pass.parameters.classes; ++k) {
    const Row* scores = pass.scratch + shape.class_scratch(k);
    add_weighted_scores(pass, scores, 0, shape.width, k, weight[k]);
    if (pass.information == nullptr) continue;
    LaneSum* sum = pass.information + std::ptrdiff_t{k} * shape.information_sums();
    for (int i = 0; i < shape.predictor_sums; ++i) {
      at(*sum++) += weighted_sum(scores[shape.width + i], weight[k]);
    }
    for (std::size_t a = 0; a < shape.other_rows.size(); ++a) {
      Row weighted{};
      add_product(scores[shape.other_rows[a]], weight[k], 1, weighted);
      for (std::size_t b = 0; b <= a; ++b) {
        at(*sum++) += weighted_sum(scores[shape.other_rows[b]], weighted);
      }
    }
  }
}

}  // namespace
}  // namespace trajmix

#endif
