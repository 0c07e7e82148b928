// Gathers the kernels for the instruction set of the file that includes it. They have internal
// linkage, so the two sets never meet.
#ifndef TRAJMIX_KERNELS_TABLE_H
#define TRAJMIX_KERNELS_TABLE_H

#include "core/families/all.h"
#include "core/kernels/chain.h"
#include "core/kernels/filter_density.h"
#include "core/kernels/filter_scores.h"
#include "core/kernels/independent.h"
#include "core/kernels/link.h"
#include "core/kernels/mixture.h"
#include "core/kernels/normal.h"
#include "core/kernels/quadrature.h"
#include "core/kernels/reduced_density.h"
#include "core/kernels/reduced_scores.h"
#include "core/kernels/tally.h"

namespace trajmix {
namespace {

constexpr Kernels kernel_table(const char* name) {
  return {name,
          kLanes,
          clear,
          add,
          exponentiate,
          weigh,
          softmax,
          membership_density,
          membership_scores,
          chain_infer,
          chain_scores,
          chain_pattern_scores,
          reduced_density,
          reduced_scores,
          filter_density,
          filter_scores,
          link_outcomes,
          link_scores,
          normal_steps,
          find_family,
          independent_density,
          normal_density,
          independent_scores,
          integrated_density,
          integrated_scores,
          tally_combine,
          tally_gather,
          tally_scatter,
          tally_spread};
}

}  // namespace
}  // namespace trajmix

#endif
