// The forward and backward recursions of a hidden Markov chain, rescaled at every wave.
#ifndef TRAJMIX_KERNELS_CHAIN_H
#define TRAJMIX_KERNELS_CHAIN_H

#include "core/kernels/mixture.h"
#include "core/kernels/transitions.h"

namespace trajmix {
namespace {

TRAJMIX_INLINE Vec* vectors(double* values) { return reinterpret_cast<Vec*>(values); }

template <int Size>
class Recursions {
 public:
  Recursions(const ChainShape& shape, const ChainChunk& chunk, const Pass& pass)
      : shape_(shape),
        chunk_(chunk),
        pass_(pass),
        side_{pass.parameters.classes},
        scratch_(shape, side_.given, pass.scratch) {}

  void infer(int log_waves, Row* joint, Row& log_likelihood) const {
    Row* const component = scratch_.components();
    for (int type = 0; type < shape_.movers; ++type) {
      for (int w = 1; w < chunk_.waves; ++w) find_transitions(type, w);
    }
    for (int node = 0; node < shape_.nodes(); ++node) {
      component[node].fill(shape_.log_node_weights[node]);
      for (int w = 0; w < log_waves; ++w) emit_logs(of(joint, node, w), node, w, component[node]);
      for (int w = log_waves; w < chunk_.waves; ++w) emit(of(joint, node, w), node, w);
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
    Vec* const slopes = vectors(scratch_.work()->data());
    for (int w = 1; w < chunk_.waves; ++w) {
      const WaveChunk& wave = chunk_.wave[w];
      for (int type = 0; type < shape_.movers; ++type) {
        if (wave.pattern >= 0 && pass_.subject_scores == nullptr) {
          add_slopes(type, w, weight, 0, kVecs, vectors(scratch_.slopes(type, wave.pattern)));
          continue;
        }
        const Matrices matrices = matrices_of(type, w);
        for (int v = 0; v < kVecs; ++v) {
          TRAJMIX_STATUSES(a) TRAJMIX_STATUSES(b) slopes[a * side_ + b] = Vec{};
          add_slopes(type, w, weight, v, v + 1, slopes);
          transitions(type, wave).add_scores(v, matrices.of(v), slopes);
        }
      }
    }
  }

  // Here the chunk's waves are the patterns.
  void add_pattern_scores() const {
    for (int pattern = 0; pattern < chunk_.waves; ++pattern) {
      for (int type = 0; type < shape_.movers; ++type) {
        if (scratch_.is_found(type, pattern) == 0) continue;
        transitions(type, chunk_.wave[pattern])
            .add_scores(0, vectors(scratch_.matrix(type, pattern)),
                        vectors(scratch_.slopes(type, pattern)));
      }
    }
  }

 private:
  using Statuses = Vec[Side<Size>::kRoom];

  // Those of a wave. There are none into the first wave, or for stayers.
  struct Matrices {
    Vec* first;
    std::ptrdiff_t step;

    Vec* of(int v) const { return first + v * step; }
  };

  Matrices matrices_of(int type, int wave) const {
    if (wave == 0 || type >= shape_.movers) return {nullptr, 0};
    const int pattern = chunk_.wave[wave].pattern;
    if (pattern >= 0) return {vectors(scratch_.matrix(type, pattern)), 0};
    return {vectors(scratch_.transitions(type, wave)), side_ * side_};
  }

  Transitions<Size> transitions(int type, const WaveChunk& wave) const {
    return {shape_, wave, pass_, type, vectors(scratch_.work()->data()) + side_ * side_};
  }

  Row* of(Row* joint, int node, int wave) const {
    return joint + (std::ptrdiff_t{wave} * shape_.nodes() + node) * side_;
  }

  void find_transitions(int type, int w) const {
    const WaveChunk& wave = chunk_.wave[w];
    if (wave.pattern >= 0) {
      if (scratch_.is_found(type, wave.pattern) != 0) return;
      scratch_.is_found(type, wave.pattern) = 1;
      Vec* const slopes = vectors(scratch_.slopes(type, wave.pattern));
      for (int i = 0; i < side_ * side_; ++i) slopes[i] = Vec{};
    }
    const Matrices matrices = matrices_of(type, w);
    for (int v = 0; v < (wave.pattern >= 0 ? 1 : kVecs); ++v)
      transitions(type, wave).find(v, matrices.of(v));
  }

  void emit(const Row* density, int node, int wave) const {
    const Row& present = *chunk_.wave[wave].present;
    Row* const emission = scratch_.emission(node, wave);
    for (int v = 0; v < kVecs; ++v) {
      const auto is_present = at(present, v) > 0;
      TRAJMIX_STATUSES(k) at(emission[k], v) = is_present ? at(density[k], v) : all(1);
    }
  }

  void emit_logs(const Row* log_density, int node, int wave, Row& log_scale) const {
    const Row& present = *chunk_.wave[wave].present;
    Row* const emission = scratch_.emission(node, wave);
    for (int v = 0; v < kVecs; ++v) {
      Vec top = at(log_density[0], v);
      Vec total{};
      TRAJMIX_STATUSES(k) top = max(top, at(log_density[k], v));
      TRAJMIX_STATUSES(k)
      total += at(emission[k], v) = (at(log_density[k], v) - top) * at(present, v);
      // `exp` would lose a NaN.
      at(log_scale, v) += top * at(present, v) + 0 * total;
    }
    exponentiate(emission, side_.given, emission);
  }

  // Forwards from the wave before, or backwards to it. Without a matrix nobody moves.
  template <bool Forwards>
  TRAJMIX_INLINE void step(const Vec* matrix, const Statuses& from, Statuses& to) const {
    if (matrix == nullptr) {
      TRAJMIX_STATUSES(b) to[b] = from[b];
      return;
    }
    TRAJMIX_STATUSES(b) to[b] = Vec{};
    TRAJMIX_STATUSES(a) {
      TRAJMIX_STATUSES(b) to[b] += from[a] * matrix[Forwards ? a * side_ + b : b * side_ + a];
    }
  }

  // Waves before the last are rescaled by a power of two, which takes no division and no log.
  void forward(int component, Row& log_likelihood) const {
    constexpr double kLeastTotal = 1e-150;
    constexpr std::uint64_t kBias = 1023;
    const int type = component / shape_.nodes();
    Bits exponents[kVecs]{};
    for (int w = 0; w < chunk_.waves; ++w) {
      const Row* before = w > 0 ? scratch_.forward(component, w - 1) : scratch_.type_prior(type);
      const Row* emission = scratch_.emission(component % shape_.nodes(), w);
      const Matrices matrices = matrices_of(type, w);
      const bool is_last = w + 1 == chunk_.waves;
      Row* const alpha = scratch_.forward(component, w);
      for (int v = 0; v < kVecs; ++v) {
        Statuses from;
        Statuses to;
        TRAJMIX_STATUSES(k) from[k] = at(before[k], v);
        step<true>(matrices.of(v), from, to);
        Vec total = all(kLeastTotal);
        TRAJMIX_STATUSES(k) total += to[k] *= at(emission[k], v);
        const Bits exponent = reinterpret_cast<Bits>(total) >> 52;
        const Vec inverse =
            is_last ? 1 / total : reinterpret_cast<Vec>((2 * kBias - exponent) << 52);
        if (!is_last) exponents[v] += exponent - kBias;
        TRAJMIX_STATUSES(k) at(alpha[k], v) = to[k] * inverse;
        at(alpha[side_], v) = inverse;
      }
    }
    const Row& last = scratch_.forward(component, chunk_.waves - 1)[side_];
    for (int v = 0; v < kVecs; ++v) {
      const Vec twos =
          reinterpret_cast<Vec>(reinterpret_cast<Bits>(all(kRounder)) + exponents[v]) - kRounder;
      at(log_likelihood, v) += twos * (kLogTwoHigh + kLogTwoLow) - log(at(last, v));
    }
  }

  void backward(int component, Row* joint) const {
    const int type = component / shape_.nodes();
    const int node = component % shape_.nodes();
    Row* const beta = scratch_.work();
    for (int k = 0; k < side_; ++k) beta[k] = scratch_.components()[component];
    for (int w = chunk_.waves - 1; w >= 0; --w) {
      const Row* alpha = scratch_.forward(component, w);
      const Row* emission = scratch_.emission(node, w);
      const Row& present = *chunk_.wave[w].present;
      const Matrices matrices = matrices_of(type, w);
      Row* const posterior = of(joint, node, w);
      Row* const slope = scratch_.backward(component, w);
      for (int v = 0; v < kVecs; ++v) {
        Statuses from;
        Statuses to;
        const Vec inverse = at(alpha[side_], v);
        const Vec counts = at(present, v);
        TRAJMIX_STATUSES(k) {
          const Vec later = at(beta[k], v);
          from[k] = at(emission[k], v) * later * inverse;
          to[k] = at(alpha[k], v) * later * counts;
        }
        if (type > 0) TRAJMIX_STATUSES(k) to[k] += at(posterior[k], v);
        TRAJMIX_STATUSES(k) at(posterior[k], v) = to[k];
        if (w == 0) continue;
        step<false>(matrices.of(v), from, to);
        TRAJMIX_STATUSES(k) {
          at(slope[k], v) = from[k];
          at(beta[k], v) = to[k];
        }
      }
    }
    if (shape_.types > 1) add_type_posterior(component, beta);
  }

  void add_type_posterior(int component, const Row* beta) const {
    const Row* alpha = scratch_.forward(component, 0);
    Row* const both = scratch_.type_posterior(component / shape_.nodes());
    if (component % shape_.nodes() == 0) clear(both, side_.given);
    for (int k = 0; k < side_; ++k) {
      for (int v = 0; v < kVecs; ++v) at(both[k], v) += at(alpha[k], v) * at(beta[k], v);
    }
  }

  // Adds the derivatives in the transition matrix, for the subjects of some vectors.
  TRAJMIX_INLINE void add_slopes(int type, int wave, const Row& weight, int first, int end,
                                 Vec* slopes) const {
    const Row& present = *chunk_.wave[wave].present;
    for (int c = type * shape_.nodes(); c < (type + 1) * shape_.nodes(); ++c) {
      const Row* alpha = scratch_.forward(c, wave - 1);
      const Row* later = scratch_.backward(c, wave);
      for (int a = 0; a < side_; ++a) {
        Statuses sum;
        TRAJMIX_STATUSES(b) sum[b] = slopes[a * side_ + b];
        for (int v = first; v < end; ++v) {
          const Vec origin = at(alpha[a], v) * at(weight, v) * at(present, v);
          TRAJMIX_STATUSES(b) sum[b] += origin * at(later[b], v);
        }
        TRAJMIX_STATUSES(b) slopes[a * side_ + b] = sum[b];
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
  Side<Size> side_;
  ChainScratch scratch_;
};

// Calls `action` with the recursions that are compiled for this number of statuses, if any are.
template <int Size = 6, typename Action>
void with_recursions(const ChainShape& shape, const ChainChunk& chunk, const Pass& pass,
                     Action action) {
  if constexpr (Size > 1) {
    if (pass.parameters.classes != Size)
      return with_recursions<Size - 1>(shape, chunk, pass, action);
  }
  action(Recursions<(Size > 1 ? Size : kAnySize)>(shape, chunk, pass));
}

inline void chain_infer(const ChainShape& shape, const ChainChunk& chunk, const Pass& pass,
                        int log_waves, Row* joint, Row& log_likelihood) {
  with_recursions(shape, chunk, pass,
                  [&](const auto& own) { own.infer(log_waves, joint, log_likelihood); });
}

inline void chain_scores(const ChainShape& shape, const ChainChunk& chunk, const Pass& pass,
                         const Row& weight) {
  with_recursions(shape, chunk, pass, [&](const auto& own) { own.add_scores(weight); });
}

inline void chain_pattern_scores(const ChainShape& shape, const ChainChunk& patterns,
                                 const Pass& pass) {
  with_recursions(shape, patterns, pass, [](const auto& own) { own.add_pattern_scores(); });
}

}  // namespace
}  // namespace trajmix

#endif
