// Adaptive Gauss-Hermite quadrature over random effects. The scores are those of the rule itself,
// whose nodes move with the parameters, so they suit a rule of any size down to Laplace's one node.
#ifndef TRAJMIX_KERNELS_QUADRATURE_H
#define TRAJMIX_KERNELS_QUADRATURE_H

#include "core/kernels/node_motion.h"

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
    Motion<Size>(mode_, integrand_).add_to_pulls();
  }

 private:
  static constexpr int kSide = Mode<Size>::kSide;

  TRAJMIX_INLINE int size() const { return mode_.size(); }
  TRAJMIX_INLINE SubjectWork layout() const { return {size()}; }
  TRAJMIX_INLINE Vec& own(int row, int v) const { return at(integrand_.subjects(row), v); }

  // From here on, a predictor is base + load'x.
  void centre() {
    integrand_.for_predictors([&](Row* work, ObservationWork rows, int p) {
      Row* base = work + rows.base(p);
      for (int v = 0; v < kVecs; ++v) {
        Vec load[kSide];
        TRAJMIX_FOR(i, 0, size()) {
          load[i] = at(base[1 + i], v);
          at(*base, v) += load[i] * at(mode_.mode()[i], v);
        }
        mode_.whiten(load, v);
        TRAJMIX_FOR(i, 0, size()) at(base[1 + i], v) = load[i];
      }
    });
    const double weight = shape_.rule.central_weight;
    integrand_.for_observations([&](Row* work, ObservationWork rows) {
      clear(work + rows.pull(0), rows.channels + rows.moved * size());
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
    integrand_.for_predictors([&](Row* work, ObservationWork rows, int p) {
      const Row* base = work + rows.base(p);
      TRAJMIX_UNROLL for (int v = 0; v < kVecs; ++v) {
        Vec eta = at(*base, v);
        TRAJMIX_FOR(i, 0, size()) eta += at(base[1 + i], v) * x[i];
        at(work[p], v) = eta;
      }
    });
    integrand_.evaluate(weight);
    for (int v = 0; v < kVecs; ++v) weigh_node(x, rule_weight, v, at(weight, v));
    integrand_.for_observations([&](Row* work, ObservationWork rows) {
      const Row* slope = work + rows.slope(0);
      Row* pull = work + rows.pull(0);
      for (int p = 0; p < rows.moved; ++p) {
        Row* load_pull = work + rows.load_pull(p);
        TRAJMIX_UNROLL for (int v = 0; v < kVecs; ++v) {
          const Vec weighted = at(weight, v) * at(slope[p], v);
          at(pull[p], v) += weighted;
          TRAJMIX_FOR(i, 0, size()) at(load_pull[i], v) += weighted * x[i];
        }
      }
      for (int c = rows.moved; c < rows.channels; ++c) add_product(weight, slope[c], 1, pull[c]);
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
      scale(work + rows.pull(0), rows.channels + rows.moved * size());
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
          load += mode_.spread(i, effect, v) * at(work[run.at.load(0) + i], v);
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
