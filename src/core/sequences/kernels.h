// The inner loops of the distances. Each compares one query at a time with many targets, one in
// each vector lane.
#ifndef TRAJMIX_SEQUENCES_KERNELS_H
#define TRAJMIX_SEQUENCES_KERNELS_H

#include <cstddef>

#include "core/kernels/kernels.h"
#include "core/sequences/collection.h"
#include "core/workers.h"

namespace trajmix::sequences {

// A number for each pair of states, in a square that moves on by `period_step` with each period.
struct PairTable {
  const double* values;
  int states;
  std::ptrdiff_t period_step;
};

struct Batch {
  // In order of length, so that neighbouring lanes end together.
  const Sequence* targets;
  int target_count;
  const Sequence* queries;
  // How many states each query shares with the start of the one before it.
  const int* shared_prefix;
  int query_count;
  // A row for each query.
  double* scores;
};

using Kernel = void (*)(const PairTable&, const Batch&, Worker&);

struct SequenceKernels {
  // The largest sum of the table over the pairs of an alignment.
  Kernel best_alignment;
  // The same, for whole numbers whose sums fit 16 bits.
  Kernel best_whole_alignment;
  // The length of the longest common subsequence.
  Kernel longest_common;
  // The sum of the table over the periods, for equal lengths.
  Kernel sum_by_period;
  // The pairs of equal subsequences, the empty pair among them. The table is the identity.
  Kernel count_matching;
};

const SequenceKernels& baseline_sequence_kernels();
const SequenceKernels& avx2_sequence_kernels();
// The widest set that this processor runs.
const SequenceKernels& fastest_sequence_kernels();

// Zeroed and aligned for any vector. It lasts until the worker's next request.
void* scratch_memory(Worker& worker, std::size_t bytes);

}  // namespace trajmix::sequences

#endif
