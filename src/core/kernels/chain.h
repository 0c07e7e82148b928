// The forward and backward recursions of a hidden Markov chain, rescaled at every wave.
#ifndef TRAJMIX_KERNELS_CHAIN_H
#define TRAJMIX_KERNELS_CHAIN_H

#include "core/kernels/independent.h"
#include "core/kernels/transitions.h"

namespace trajmix {
namespace {

#define TRAJMIX_VECS(v) TRAJMIX_UNROLL for (int v = 0; (v) < kVecs; ++(v))

// to[b] is the sum over a of from[a] * matrix[a * from_step + b * to_step].
template <bool Uniform>
TRAJMIX_INLINE void transfer(const Row* matrix, int from_step, int to_step, int side,
                             const Row* from, Row* to) {
  // As many vectors as stay in registers.
  constexpr int kBatch = 8;
  for (int b = 0; b < side; ++b) {
    for (int first = 0; first < kVecs; first += kBatch) {
      Vec sum[kBatch]{};
      for (int a = 0; a < side; ++a) {
        const Row& entry = matrix[a * from_step + b * to_step];
        TRAJMIX_EACH(v, kBatch)
        sum[v] += at(from[a], first + v) * at(entry, Uniform ? 0 : first + v);
      }
      TRAJMIX_EACH(v, kBatch) at(to[b], first + v) = sum[v];
    }
  }
}

class Recursions {
 public:
  Recursions(const ChainShape& shape, const ChainChunk& chunk, const Pass& pass)
      : shape_(shape),
        chunk_(chunk),
        pass_(pass),
        side_(pass.parameters.classes),
        scratch_(shape, side_, pass.scratch) {}

  void infer(Row* joint, Row& log_likelihood) const {
    Row* const component = scratch_.components();
    find_probabilities();
    for (int node = 0; node < shape_.nodes(); ++node) {
      component[node].fill(shape_.log_node_weights[node]);
      for (int w = 0; w < chunk_.waves; ++w)
        exponentiate(of(joint, node, w), node, w, component[node]);
    }
    for (int c = shape_.components() - 1; c >= 0; --c) {
      if (c >= shape_.nodes()) component[c] = component[c % shape_.nodes()];
      forward(c, component[c]);
    }
    softmax(component, shape_.components(), log_likelihood);
    for (int c = 0; c < shape_.components(); ++c) backward(c, joint);
  }

  void add_scores(const Row& weight) const {
    if (shape_.types > 1) add_type_scores(weight);
    Row* const slopes = scratch_.work() + side_ * side_;
    for (int w = 1; w < chunk_.waves; ++w) {
      const bool is_pooled = chunk_.wave[w].uniform && pass_.subject_scores == nullptr;
      for (int type = 0; type < shape_.movers; ++type) {
        for (int node = 0; node < shape_.nodes(); ++node) {
          add_slopes(type * shape_.nodes() + node, w, weight, is_pooled, slopes);
        }
        const Transitions transitions(shape_, chunk_, pass_, type, w);
        for (int v = 0; v < (is_pooled ? 1 : kVecs); ++v) transitions.add_scores(slopes, v);
      }
    }
  }

 private:
  Row* of(Row* joint, int node, int wave) const {
    return joint + (std::ptrdiff_t{wave} * shape_.nodes() + node) * side_;
  }

  void find_probabilities() const {
    for (int type = 0; type < shape_.movers; ++type) {
      for (int w = 1; w < chunk_.waves; ++w) Transitions(shape_, chunk_, pass_, type, w).find();
    }
    for (int k = 0; k < side_ && shape_.types > 1; ++k) {
      const double* logits = pass_.parameters.of(k);
      for (int type = 0; type < shape_.types; ++type) {
        double inverse = 0;
        for (int other = 0; other < shape_.types; ++other)
          inverse += std::exp(logits[other] - logits[type]);
        scratch_.type_prior(type)[k].fill(1 / inverse);
      }
    }
  }

  void exponentiate(const Row* log_density, int node, int wave, Row& log_scale) const {
    const Row& present = *chunk_.wave[wave].present;
    Row* const emission = scratch_.emission(node, wave);
    Row top = log_density[0];
    for (int k = 1; k < side_; ++k)
      TRAJMIX_VECS(v) at(top, v) = max(at(top, v), at(log_density[k], v));
    for (int k = 0; k < side_; ++k) {
      TRAJMIX_VECS(v) {
        const Vec below = (at(log_density[k], v) - at(top, v)) * at(present, v);
        // `exp` would lose a NaN.
        at(emission[k], v) = exp(below) + 0 * below;
      }
    }
    TRAJMIX_VECS(v) at(log_scale, v) += at(top, v) * at(present, v);
  }

  // Forwards from the wave before, or backwards to it.
  TRAJMIX_INLINE void step(int type, int wave, bool forwards, const Row* from, Row* to) const {
    if (type >= shape_.movers) return static_cast<void>(std::copy_n(from, side_, to));
    const Row* matrix = scratch_.transitions(type, wave);
    const int from_step = forwards ? side_ : 1;
    const int to_step = forwards ? 1 : side_;
    if (chunk_.wave[wave].uniform)
      return transfer<true>(matrix, from_step, to_step, side_, from, to);
    transfer<false>(matrix, from_step, to_step, side_, from, to);
  }

  void forward(int component, Row& log_likelihood) const {
    // Two of these can be multiplied, and so share a log.
    constexpr double kLeastTotal = 1e-150;
    const int type = component / shape_.nodes();
    for (int w = 0; w < chunk_.waves; ++w) {
      Row* const alpha = scratch_.forward(component, w);
      const Row* emission = scratch_.emission(component % shape_.nodes(), w);
      if (w > 0) step(type, w, true, scratch_.forward(component, w - 1), alpha);
      const Row* before = w > 0 ? alpha : shape_.types > 1 ? scratch_.type_prior(type) : nullptr;
      Row& inverse = alpha[side_];
      inverse.fill(kLeastTotal);
      for (int k = 0; k < side_; ++k) {
        TRAJMIX_VECS(v) {
          at(inverse, v) += at(alpha[k], v) =
              at(emission[k], v) * (before == nullptr ? all(1) : at(before[k], v));
        }
      }
      TRAJMIX_VECS(v) at(inverse, v) = 1 / at(inverse, v);
      for (int k = 0; k < side_; ++k) TRAJMIX_VECS(v) at(alpha[k], v) *= at(inverse, v);
      if (w % 2 == 0 && w + 1 < chunk_.waves) continue;
      const Row* last = w % 2 == 1 ? scratch_.forward(component, w - 1) + side_ : nullptr;
      TRAJMIX_VECS(v)
      at(log_likelihood, v) -= log(at(inverse, v) * (last == nullptr ? all(1) : at(*last, v)));
    }
  }

  void backward(int component, Row* joint) const {
    const int type = component / shape_.nodes();
    const int node = component % shape_.nodes();
    Row* const beta = scratch_.work();
    std::fill_n(beta, side_, scratch_.components()[component]);
    for (int w = chunk_.waves - 1; w >= 0; --w) {
      const Row* alpha = scratch_.forward(component, w);
      const Row* emission = scratch_.emission(node, w);
      const Row& present = *chunk_.wave[w].present;
      Row* const posterior = of(joint, node, w);
      Row* const slope = scratch_.backward(component, w);
      if (type == 0) clear(posterior, side_);
      for (int k = 0; k < side_; ++k) {
        TRAJMIX_VECS(v) {
          at(posterior[k], v) += at(alpha[k], v) * at(beta[k], v) * at(present, v);
          at(slope[k], v) = at(emission[k], v) * at(beta[k], v) * at(alpha[side_], v);
        }
      }
      if (w > 0) step(type, w, false, slope, beta);
    }
    if (shape_.types == 1) return;
    Row* const both = scratch_.type_posterior(type);
    if (node == 0) clear(both, side_);
    for (int k = 0; k < side_; ++k) {
      TRAJMIX_VECS(v) at(both[k], v) += at(scratch_.forward(component, 0)[k], v) * at(beta[k], v);
    }
  }

  // The derivatives in the transition matrix. Pooled, they are summed into the first vector.
  void add_slopes(int component, int wave, const Row& weight, bool is_pooled, Row* slopes) const {
    const bool is_first = component % shape_.nodes() == 0;
    const Row* alpha = scratch_.forward(component, wave - 1);
    const Row* later = scratch_.backward(component, wave);
    if (is_first && !is_pooled) clear(slopes, side_ * side_);
    for (int a = 0; a < side_; ++a) {
      Row origin;
      TRAJMIX_VECS(v)
      at(origin, v) = at(alpha[a], v) * at(weight, v) * at(*chunk_.wave[wave].present, v);
      Row* const row = slopes + std::ptrdiff_t{a} * side_;
      for (int b = 0; !is_pooled && b < side_; ++b) {
        TRAJMIX_VECS(v) at(row[b], v) += at(origin, v) * at(later[b], v);
      }
      for (int b = 0; is_pooled && b < side_; ++b) {
        at(row[b], 0) = weighted_sum(origin, later[b]) + (is_first ? Vec{} : at(row[b], 0));
      }
    }
  }

  void add_type_scores(const Row& weight) const {
    const Scores scores(pass_);
    for (int k = 0; k < side_; ++k) {
      for (int v = 0; v < kVecs; ++v) {
        Vec total{};
        for (int type = 0; type < shape_.types; ++type)
          total += at(scratch_.type_posterior(type)[k], v);
        for (int type = 0; type < shape_.types; ++type) {
          const Vec expected = total * at(scratch_.type_prior(type)[k], v) * at(weight, v);
          scores(type, k, v) += at(scratch_.type_posterior(type)[k], v) * at(weight, v) - expected;
          if (pass_.information != nullptr) at(pass_.information[type * side_ + k]) += expected;
        }
      }
    }
  }

  const ChainShape& shape_;
  const ChainChunk& chunk_;
  const Pass& pass_;
  int side_;
  ChainScratch scratch_;
};

inline void chain_infer(const ChainShape& shape, const ChainChunk& chunk, const Pass& pass,
                        Row* joint, Row& log_likelihood) {
  Recursions(shape, chunk, pass).infer(joint, log_likelihood);
}

inline void chain_scores(const ChainShape& shape, const ChainChunk& chunk, const Pass& pass,
                         const Row& weight) {
  Recursions(shape, chunk, pass).add_scores(weight);
}

}  // namespace
}  // namespace trajmix

#endif
