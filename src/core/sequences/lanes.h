// The kernels, written once on vectors of TRAJMIX_VECTOR_BYTES bytes.
#ifndef TRAJMIX_SEQUENCES_LANES_H
#define TRAJMIX_SEQUENCES_LANES_H

#include "core/sequences/kernels.h"

#define TRAJMIX_UNROLL _Pragma("GCC unroll 4")
#define TRAJMIX_INLINE inline __attribute__((always_inline))

namespace trajmix::sequences {
namespace {

// One number for each target of a block. Several vectors hide the latency of a recursion.
template <typename Number, int Vectors>
struct Block {
  using Vector __attribute__((vector_size(TRAJMIX_VECTOR_BYTES))) = Number;
  static constexpr int kVectors = Vectors;
  static constexpr int kWidth = TRAJMIX_VECTOR_BYTES / sizeof(Number);
  static constexpr int kLanes = Vectors * kWidth;

  TRAJMIX_INLINE Number lane(int i) const { return part[i / kWidth][i % kWidth]; }
  TRAJMIX_INLINE void set(int i, Number value) { part[i / kWidth][i % kWidth] = value; }

  Vector part[Vectors];
};

// The targets that fill the lanes of one block.
struct Targets {
  const Sequence* sequences;
  int first;
  int count;
  // Of the longest, and at least 1.
  std::ptrdiff_t length;
};

inline Targets targets_from(const Batch& batch, int first, int lanes) {
  const int count = std::min(lanes, batch.target_count - first);
  return {batch.targets + first, first, count,
          std::max(1, batch.targets[first + count - 1].length)};
}

inline double* scores_of(const Batch& batch, int query, const Targets& targets) {
  return batch.scores + static_cast<std::ptrdiff_t>(query) * batch.target_count + targets.first;
}

template <typename Lanes>
TRAJMIX_INLINE void store(const Lanes& lanes, const Targets& targets, double* scores) {
  for (int i = 0; i < targets.count; ++i) scores[i] = lanes.lane(i);
}

// For each state that a query could have, a row with the table's value against each period of the
// targets, so that the inner loops look nothing up. It is 0 after a target's end, which leaves
// every recursion's last column right for unequal lengths. `spare_rows` of zeros follow.
template <typename Lanes>
Lanes* make_profile(const PairTable& table, const Targets& targets, int spare_rows,
                    Worker& worker) {
  worker.checkpoint();
  const std::size_t bytes = (table.states + spare_rows) * targets.length * sizeof(Lanes);
  auto* profile = static_cast<Lanes*>(scratch_memory(worker, bytes));
  for (int lane = 0; lane < targets.count; ++lane) {
    const Sequence target = targets.sequences[lane];
    for (int j = 0; j < target.length; ++j) {
      const double* values = table.values + j * table.period_step + target.states[j] * table.states;
      for (int a = 0; a < table.states; ++a) profile[a * targets.length + j].set(lane, values[a]);
    }
  }
  return profile;
}

template <typename Vector>
TRAJMIX_INLINE Vector larger(Vector a, Vector b) {
  return a > b ? a : b;
}

// Rows of the alignment's table that are worked together, in registers.
inline constexpr int kStrip = 4;
// The first strips are kept, for the next query if it starts alike.
inline constexpr int kKeptStrips = 16;

template <typename Lanes>
TRAJMIX_INLINE void align_strip(const Lanes* const* gains, const Lanes* above, Lanes* below,
                                std::ptrdiff_t length) {
  Lanes left[kStrip] = {};
  Lanes corner = {};
  for (std::ptrdiff_t j = 0; j < length; ++j) {
    TRAJMIX_UNROLL
    for (int v = 0; v < Lanes::kVectors; ++v) {
      typename Lanes::Vector diagonal = corner.part[v];
      typename Lanes::Vector best = corner.part[v] = above[j].part[v];
      TRAJMIX_UNROLL
      for (int r = 0; r < kStrip; ++r) {
        best = larger(larger(diagonal + gains[r][j].part[v], left[r].part[v]), best);
        diagonal = left[r].part[v];
        left[r].part[v] = best;
      }
      below[j].part[v] = best;
    }
  }
}

template <typename Number>
void best_alignment(const PairTable& table, const Batch& batch, Worker& worker) {
  using Lanes = Block<Number, 2>;
  for (int first = 0; first < batch.target_count; first += Lanes::kLanes) {
    const Targets targets = targets_from(batch, first, Lanes::kLanes);
    auto* profile = make_profile<Lanes>(table, targets, kKeptStrips + 2, worker);
    // The first stays zero, and so also serves as the gains of a strip's rows past the query's end.
    Lanes* rows = profile + table.states * targets.length;
    for (int q = 0; q < batch.query_count; ++q) {
      const Sequence query = batch.queries[q];
      int strip = q == 0 ? 0 : std::min(batch.shared_prefix[q] / kStrip, +kKeptStrips);
      Lanes* above = rows + strip * targets.length;
      for (; strip * kStrip < query.length; ++strip) {
        const Lanes* gains[kStrip];
        TRAJMIX_UNROLL
        for (int r = 0; r < kStrip; ++r) {
          const int i = strip * kStrip + r;
          gains[r] = i < query.length ? profile + query.states[i] * targets.length : rows;
        }
        Lanes* below = strip <= kKeptStrips ? above + targets.length : above;
        align_strip(gains, above, below, targets.length);
        above = below;
      }
      store(above[targets.length - 1], targets, scores_of(batch, q, targets));
    }
  }
}

using Words = Block<std::uint64_t, 4>;
// The top bit of a word receives the carry.
inline constexpr int kWordBits = 63;
inline constexpr std::uint64_t kWordMask = ~std::uint64_t{0} >> 1;

// One word of Hyyro's bit-parallel recursion: each bit that ends as 0 is one more common state.
template <bool Carries>
TRAJMIX_INLINE Words unmatched_bits(Sequence query, const Words* masks, Words* carries) {
  Words bits;
  TRAJMIX_UNROLL
  for (Words::Vector& part : bits.part) part = Words::Vector{} + kWordMask;
  for (int i = 0; i < query.length; ++i) {
    const Words& mask = masks[query.states[i]];
    TRAJMIX_UNROLL
    for (int v = 0; v < Words::kVectors; ++v) {
      const Words::Vector matches = bits.part[v] & mask.part[v];
      Words::Vector sum = bits.part[v] + matches;
      if constexpr (Carries) {
        sum += carries[i].part[v];
        carries[i].part[v] = sum >> kWordBits;
        sum &= kWordMask;
      }
      bits.part[v] = sum | (bits.part[v] ^ matches);
    }
  }
  return bits;
}

// For each word and state, the periods in which the targets have that state.
inline Words* make_masks(int states, const Targets& targets, std::ptrdiff_t count, Worker& worker) {
  worker.checkpoint();
  auto* masks = static_cast<Words*>(scratch_memory(worker, count * sizeof(Words)));
  for (int lane = 0; lane < targets.count; ++lane) {
    const Sequence target = targets.sequences[lane];
    for (int j = 0; j < target.length; ++j) {
      Words& mask = masks[j / kWordBits * states + target.states[j]];
      mask.set(lane, mask.lane(lane) | std::uint64_t{1} << (j % kWordBits));
    }
  }
  return masks;
}

inline void longest_common(const PairTable& table, const Batch& batch, Worker& worker) {
  int longest = 0;
  for (int q = 0; q < batch.query_count; ++q) longest = std::max(longest, batch.queries[q].length);
  for (int first = 0; first < batch.target_count; first += Words::kLanes) {
    const Targets targets = targets_from(batch, first, Words::kLanes);
    const std::ptrdiff_t words = (targets.length + kWordBits - 1) / kWordBits;
    Words* masks = make_masks(table.states, targets, words * table.states + longest, worker);
    Words* carries = masks + words * table.states;
    for (int q = 0; q < batch.query_count; ++q) {
      const Sequence query = batch.queries[q];
      if (words > 1) std::memset(carries, 0, query.length * sizeof(Words));
      int common[Words::kLanes] = {};
      for (std::ptrdiff_t word = 0; word < words; ++word) {
        const Words bits = words > 1
                               ? unmatched_bits<true>(query, masks + word * table.states, carries)
                               : unmatched_bits<false>(query, masks, carries);
        _Pragma("GCC unroll 16") for (int i = 0; i < Words::kLanes; ++i) {
          common[i] += __builtin_popcountll(~bits.lane(i) & kWordMask);
        }
      }
      double* scores = scores_of(batch, q, targets);
      for (int i = 0; i < targets.count; ++i) scores[i] = common[i];
    }
  }
}

using Reals = Block<double, 4>;

inline void sum_by_period(const PairTable& table, const Batch& batch, Worker& worker) {
  for (int first = 0; first < batch.target_count; first += Reals::kLanes) {
    const Targets targets = targets_from(batch, first, Reals::kLanes);
    const auto* profile = make_profile<Reals>(table, targets, 0, worker);
    for (int q = 0; q < batch.query_count; ++q) {
      const Sequence query = batch.queries[q];
      const std::ptrdiff_t length = std::min<std::ptrdiff_t>(query.length, targets.length);
      Reals sum = {};
      for (std::ptrdiff_t j = 0; j < length; ++j) {
        const Reals& cost = profile[query.states[j] * targets.length + j];
        TRAJMIX_UNROLL
        for (int v = 0; v < Reals::kVectors; ++v) sum.part[v] += cost.part[v];
      }
      store(Reals(sum), targets, scores_of(batch, q, targets));
    }
  }
}

// Takes the counts for each prefix of the targets on by one state of the query. A match extends
// every pair that ended before it, so nothing is subtracted and no digits cancel.
TRAJMIX_INLINE void extend_counts(const Reals* matches, Reals* counts, std::ptrdiff_t length) {
  Reals gained = {};
  Reals diagonal;
  TRAJMIX_UNROLL
  for (Reals::Vector& part : diagonal.part) part = Reals::Vector{} + 1;
  for (std::ptrdiff_t j = 0; j < length; ++j) {
    TRAJMIX_UNROLL
    for (int v = 0; v < Reals::kVectors; ++v) {
      gained.part[v] += matches[j].part[v] * diagonal.part[v];
      diagonal.part[v] = counts[j].part[v];
      counts[j].part[v] += gained.part[v];
    }
  }
}

inline void count_matching(const PairTable& table, const Batch& batch, Worker& worker) {
  for (int first = 0; first < batch.target_count; first += Reals::kLanes) {
    const Targets targets = targets_from(batch, first, Reals::kLanes);
    auto* profile = make_profile<Reals>(table, targets, 1, worker);
    Reals* counts = profile + table.states * targets.length;
    for (int q = 0; q < batch.query_count; ++q) {
      const Sequence query = batch.queries[q];
      for (std::ptrdiff_t j = 0; j < targets.length; ++j) {
        for (Reals::Vector& part : counts[j].part) part = Reals::Vector{} + 1;
      }
      for (int i = 0; i < query.length; ++i) {
        extend_counts(profile + query.states[i] * targets.length, counts, targets.length);
      }
      store(counts[targets.length - 1], targets, scores_of(batch, q, targets));
    }
  }
}

inline constexpr SequenceKernels kSequenceKernels{best_alignment<double>,
                                                  best_alignment<std::int16_t>, longest_common,
                                                  sum_by_period, count_matching};

}  // namespace
}  // namespace trajmix::sequences

#endif
