// The hot loops. Each is written once on a vector type and compiled for two instruction sets.
#ifndef TRAJMIX_KERNELS_KERNELS_H
#define TRAJMIX_KERNELS_KERNELS_H

#include "core/blocks/independent_layout.h"
#include "core/blocks/integrated_layout.h"
#include "core/blocks/link_layout.h"
#include "core/blocks/mixed_layout.h"
#include "core/pass.h"
#include "core/structures/chain_layout.h"

// Windows g++ misaligns AVX spills.
#if defined(__x86_64__) && !defined(_WIN32)
#define TRAJMIX_HAS_AVX2_KERNELS
#endif

namespace trajmix {

struct MembershipChunk {
  const Row* design;
  int columns;
  bool uniform;
};

struct Kernels {
  const char* name;
  int lanes;
  void (*clear)(Row* rows, int count);
  void (*add)(const Row& row, Row& to);
  void (*exponentiate)(const Row* rows, int count, Row* to);
  // Multiplies each row by `weight` and adds it to its sum.
  void (*weigh)(const Row& weight, Row* rows, int count, LaneSum* sums);
  void (*softmax)(Row* rows, int count, Row& log_total);
  void (*membership_density)(const MembershipChunk&, const Pass&, Row*);
  void (*membership_scores)(const MembershipChunk&, const Pass&, const Row*);
  void (*chain_infer)(const ChainShape&, const ChainChunk&, const Pass&, int, Row*, Row&);
  void (*chain_scores)(const ChainShape&, const ChainChunk&, const Pass&, const Row&);
  void (*chain_pattern_scores)(const ChainShape&, const ChainChunk&, const Pass&);
  void (*reduced_density)(const MixedShape&, const MixedChunk&, const Pass&, Row*);
  void (*reduced_scores)(const MixedShape&, const MixedChunk&, const Pass&, const Row*);
  void (*filter_density)(const MixedShape&, const MixedChunk&, const Pass&, Row*);
  void (*filter_scores)(const MixedShape&, const MixedChunk&, const Pass&, const Row*, Row*);
  void (*link_outcomes)(const LinkedChunk&, const Pass&, Row*);
  void (*link_scores)(const LinkedChunk&, const Pass&, const Row*);
  void (*normal_steps)(const Row&, const Row&, const double*, const double*, int, Row&);
  // Null if there is none of that name.
  const Family* (*find_family)(const char* name);
  void (*independent_density)(const IndependentShape&, const IndependentChunk&, const Pass&, Row*);
  void (*normal_density)(const IndependentShape&, const Row*, bool, const Pass&, Row*);
  void (*independent_scores)(const IndependentShape&, const Pass&, const Row*);
  void (*integrated_density)(const IntegratedShape&, const IndependentChunk*, const Pass&, int,
                             Row&, Row*);
  void (*integrated_scores)(const IntegratedShape&, const Pass&, const Row*);
  void (*tally_combine)(const std::vector<TallyPair>&, int classes, double* table);
  void (*tally_gather)(const TallyChunk&, const double* table, int classes, Row* sums);
  void (*tally_scatter)(const TallyChunk&, const Row* weight, int classes, double* table);
  void (*tally_spread)(const std::vector<TallyPair>&, int classes, double* table);
};

const Kernels& baseline_kernels();
const Kernels& avx2_kernels();
// The widest set that this processor runs.
const Kernels& fastest_kernels();

}  // namespace trajmix

#endif
