// Sums over each subject's observations, where few distinct observations recur.
#ifndef TRAJMIX_BLOCKS_TALLY_H
#define TRAJMIX_BLOCKS_TALLY_H

#include <functional>
#include <vector>

#include "core/kernels/kernels.h"
#include "core/subjects.h"

namespace trajmix {

// Each distinct observation, or cell, has an entry in a table of log densities. So has each pair of
// neighbouring entries that is common, pairs of pairs too, and a long run of answers then costs one
// look-up. Scores go the other way: weights are counted by entry, and then spread to the cells.
class Tally {
 public:
  static constexpr int kMostEntries = 1 << 14;

  // Subject i has the cells from offsets[i] up to offsets[i + 1], of which negative ones are
  // skipped. Cells are numbered below `size`, which is less than kMostEntries.
  Tally(int size, const std::vector<int>& cells, const int* offsets, const Subjects& subjects,
        int segments, const Kernels& kernels);

  // The scratch for the log densities, the counts and any densities.
  int rows(int classes) const { return (is_whole_ ? 3 : 2) * table_rows(classes); }
  // A value for each class.
  static double* log_density(Row* scratch, int cell, int classes) {
    return entry(scratch, cell + kPads, classes);
  }
  const double* count(Row* scratch, int cell, int classes) const {
    return entry(scratch + table_rows(classes), cell + kPads, classes);
  }

  // In the order of use. `index` is that of a chunk. The cells' log densities are set after
  // `clear`.
  void clear(Row* scratch, int classes) const;
  void combine(Row* scratch, int classes) const;
  void add_log_density(Row* scratch, int classes, int index, Row* log_density) const;
  // As in Block. It takes one entry for each wave, which a Tally of waves has if that is few
  // enough.
  bool tabulate(Row* scratch, int classes) const;
  void add_density(Row* scratch, int classes, int index, Row* density) const;
  void add_counts(Row* scratch, int classes, int index, const Row* weight) const;
  void spread_counts(Row* scratch, int classes) const;

  void for_cells(int index, const std::function<void(int lane, int cell)>& action) const;

 private:
  // The first entries pad the subjects who have fewer than others. With one alone, each count
  // added to it would wait for the last.
  static constexpr int kPads = 16;

  static double* entry(Row* table, int number, int classes) {
    return table->data() + static_cast<std::ptrdiff_t>(number) * tally_stride(classes);
  }
  int table_rows(int classes) const {
    return (entries() * tally_stride(classes) + kChunk - 1) / kChunk;
  }
  Row* densities(Row* scratch, int classes) const {
    return scratch + std::ptrdiff_t{2} * table_rows(classes);
  }
  int entries() const { return kPads + cells_ + static_cast<int>(pairs_.size()); }
  TallyChunk chunk(int index) const {
    return {packed_[index].data(), static_cast<int>(packed_[index].size()) / kChunk};
  }
  bool pair_up(std::vector<int>& lists, std::vector<int>& offsets, int least);
  bool pair_wholly(std::vector<int> lists, std::vector<int> offsets, const Subjects& subjects,
                   int least);
  void pack(const std::vector<int>& lists, const std::vector<int>& offsets,
            const Subjects& subjects);

  const Kernels& kernels_;
  int cells_;
  bool is_whole_ = false;
  std::vector<TallyPair> pairs_;
  std::vector<std::vector<std::uint16_t>> packed_;
};

}  // namespace trajmix

#endif
