// One group's view of a chunk, for the Kalman filter and for its backward pass.
#ifndef TRAJMIX_KERNELS_FILTER_COMMON_H
#define TRAJMIX_KERNELS_FILTER_COMMON_H

#include "core/kernels/mixed_common.h"

namespace trajmix {
namespace {

// Size is the number of states.
template <int Size>
struct FilterView {
  static constexpr int kSide = capacity(Size);

  TRAJMIX_INLINE FilterView(const MixedShape& shape, const MixedChunk& chunk, const Pass& pass,
                            int index)
      : shape(shape),
        chunk(chunk),
        pass(pass),
        group(group_of(shape, pass, index)),
        has_process(shape.process != Process::kNone),
        decays(shape.process == Process::kAutoregressive),
        process_sd(group.parameters[shape.process_sd()]),
        root_decay(group.parameters[shape.root_decay()]),
        cross_products(pass.scratch + layout().common_rows(group.size) +
                       index * layout().group_rows(group.size, chunk.visits)) {}

  TRAJMIX_INLINE int states() const { return Size == kAnySize ? shape.states() : Size; }
  // The process's place in the state, if there is a process.
  TRAJMIX_INLINE int last() const { return states() - 1; }
  TRAJMIX_INLINE FilterLayout layout() const { return {shape.random, shape.fixed, states()}; }
  TRAJMIX_INLINE const Row* design(int visit) const {
    return chunk.design + visit * layout().design_rows();
  }
  TRAJMIX_INLINE Row* stored(int visit) const {
    return cross_products + triangle(shape.fixed) + visit * layout().visit_rows(group.size);
  }

  // Of two states before the first visit, when the process has not begun.
  TRAJMIX_INLINE double prior_covariance(int i, int j) const {
    if (std::max(i, j) >= shape.random) return 0;
    double sum = 0;
    for (int l = 0; l <= std::min(i, j); ++l) {
      sum += group.parameters[shape.cholesky(i, l)] * group.parameters[shape.cholesky(j, l)];
    }
    const double factor = shape.effects().factor(group.parameters + shape.fixed, i);
    return sum * factor * factor;
  }

  // The outcome's loadings on the state.
  TRAJMIX_INLINE void load(const Row* visit, int d, Vec (&z)[kSide]) const {
    TRAJMIX_FOR(s, 0, states()) {
      z[s] = has_process && s == last() ? all(1) : at(visit[FilterLayout::z(s)], d);
    }
  }

  TRAJMIX_INLINE Vec residual_sd(const Row* visit, int d) const {
    const double* by_occasion = group.parameters + shape.residual_sd();
    Vec sd = all(by_occasion[0]);
    if (shape.occasions == 1) return sd;
    const Vec occasion = at(visit[FilterLayout::occasion()], d);
    TRAJMIX_FOR(lane, 0, kLanes) sd[lane] = by_occasion[static_cast<int>(occasion[lane])];
    return sd;
  }

  // What the process gains in variance between two visits, over the square of its sd.
  TRAJMIX_INLINE Vec renewal(Vec gap, Vec carried) const {
    return decays ? 1 - carried * carried : gap;
  }

  const MixedShape shape;
  const MixedChunk chunk;
  const Pass pass;
  const Group group;
  const bool has_process;
  const bool decays;
  const double process_sd;
  const double root_decay;
  Row* const cross_products;
};

}  // namespace
}  // namespace trajmix

#endif
