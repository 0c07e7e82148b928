#include "core/blocks/tally.h"

#include <algorithm>
#include <numeric>

#include "core/math/frequent.h"

namespace trajmix {
namespace {

// Each segment fills its own table, so a pair must come this often in each to pay for itself.
constexpr int kLeastPairUses = 3;
// Beyond this, the tables leave the fastest cache.
constexpr int kMostPairs = 768;

}  // namespace

Tally::Tally(int size, const std::vector<int>& cells, const int* offsets, const Subjects& subjects,
             int segments, const Kernels& kernels)
    : kernels_(kernels), cells_(size) {
  std::vector<int> lists;
  std::vector<int> starts{0};
  for (int subject = 0; subject < subjects.size(); ++subject) {
    for (int i = offsets[subject]; i < offsets[subject + 1]; ++i) {
      if (cells[i] >= 0) lists.push_back(cells[i] + kPads);
    }
    starts.push_back(static_cast<int>(lists.size()));
  }
  is_whole_ =
      subjects.waves(0) > 1 && pair_wholly(lists, starts, subjects, kLeastPairUses * segments);
  if (is_whole_) return;
  pairs_.clear();
  while (pair_up(lists, starts, kLeastPairUses * segments)) {
  }
  pack(lists, starts, subjects);
}

// Packs one entry for each subject, unless the pairs for that come less than `least` times on
// average.
bool Tally::pair_wholly(std::vector<int> lists, std::vector<int> offsets, const Subjects& subjects,
                        int least) {
  const auto is_long = [](int first, int end) { return end - first > 1; };
  while (std::adjacent_find(offsets.begin(), offsets.end(), is_long) != offsets.end()) {
    if (!pair_up(lists, offsets, 0)) return false;
  }
  if (least * static_cast<int>(pairs_.size()) > subjects.size()) return false;
  pack(lists, offsets, subjects);
  return true;
}

// One round of pairing. False if it would shorten the lists too little to be worth it; with
// no `least`, if any pair is left over.
bool Tally::pair_up(std::vector<int>& lists, std::vector<int>& offsets, int least) {
  std::vector<int> lefts;
  for (std::size_t subject = 0; subject + 1 < offsets.size(); ++subject) {
    for (int i = offsets[subject]; i + 1 < offsets[subject + 1]; i += 2) lefts.push_back(i);
  }
  const auto key = [&](int i) {
    return std::uint64_t{kMostEntries} * lists[lefts[i]] + lists[lefts[i] + 1];
  };
  const int room = std::min(kMostPairs - static_cast<int>(pairs_.size()), kMostEntries - entries());
  const Frequent frequent = find_frequent(static_cast<int>(lefts.size()), key, least, room);
  const auto saved = std::count_if(frequent.number.begin(), frequent.number.end(),
                                   [](int number) { return number >= 0; });
  const auto worthless = least > 0 ? lists.size() / 4 : lefts.size() - 1;
  if (static_cast<std::size_t>(saved) <= worthless) return false;

  const int first_entry = entries();
  for (const int i : frequent.first) {
    pairs_.push_back({static_cast<std::uint16_t>(entries()),
                      static_cast<std::uint16_t>(lists[lefts[i]]),
                      static_cast<std::uint16_t>(lists[lefts[i] + 1])});
  }
  for (std::size_t i = 0; i < lefts.size(); ++i) {
    if (frequent.number[i] < 0) continue;
    lists[lefts[i]] = first_entry + frequent.number[i];
    lists[lefts[i] + 1] = 0;
  }
  int kept = 0;
  for (int subject = 1, i = 0; subject < static_cast<int>(offsets.size()); ++subject) {
    for (; i < offsets[subject]; ++i) {
      if (lists[i] > 0) lists[kept++] = lists[i];
    }
    offsets[subject] = kept;
  }
  lists.resize(kept);
  return true;
}

void Tally::pack(const std::vector<int>& lists, const std::vector<int>& offsets,
                 const Subjects& subjects) {
  const int lanes = kernels_.lanes;
  packed_.resize(subjects.chunks());
  for (int index = 0; index < subjects.chunks(); ++index) {
    const auto length = [&](int lane) {
      return offsets[subjects.at(index, lane) + 1] - offsets[subjects.at(index, lane)];
    };
    int slots = 0;
    for (int lane = 0; lane < kChunk; ++lane) slots = std::max(slots, length(lane));
    packed_[index].resize(static_cast<std::size_t>(slots) * kChunk);
    for (int lane = 0; lane < kChunk; ++lane) {
      const int own = length(lane);
      const int* list = lists.data() + offsets[subjects.at(index, lane)];
      for (int slot = 0; slot < slots; ++slot) {
        const int place = (lane / lanes * slots + slot) * lanes + lane % lanes;
        packed_[index][place] = static_cast<std::uint16_t>(slot < own ? list[slot] : place % kPads);
      }
    }
  }
}

void Tally::clear(Row* scratch, int classes) const {
  kernels_.clear(scratch, 2 * table_rows(classes));
}

void Tally::combine(Row* scratch, int classes) const {
  kernels_.tally_combine(pairs_, classes, scratch->data());
}

void Tally::add_log_density(Row* scratch, int classes, int index, Row* log_density) const {
  if (!packed_[index].empty())
    kernels_.tally_gather(chunk(index), scratch->data(), classes, log_density);
}

bool Tally::tabulate(Row* scratch, int classes) const {
  constexpr double kLeastLogDensity = -100;
  for (int number = 0; is_whole_ && number < entries(); ++number) {
    const double* first = entry(scratch, number, classes);
    // The sum finds any NaN.
    const double top = *std::max_element(first, first + classes) +
                       0 * std::accumulate(first, first + classes, 0.0);
    if (!(top > kLeastLogDensity)) return false;
  }
  if (is_whole_) kernels_.exponentiate(scratch, table_rows(classes), densities(scratch, classes));
  return is_whole_;
}

void Tally::add_density(Row* scratch, int classes, int index, Row* density) const {
  for (int k = 0; packed_[index].empty() && k < classes; ++k) density[k].fill(1);
  add_log_density(densities(scratch, classes), classes, index, density);
}

void Tally::add_counts(Row* scratch, int classes, int index, const Row* weight) const {
  if (!packed_[index].empty())
    kernels_.tally_scatter(chunk(index), weight, classes, scratch[table_rows(classes)].data());
}

void Tally::spread_counts(Row* scratch, int classes) const {
  kernels_.tally_spread(pairs_, classes, scratch[table_rows(classes)].data());
}

void Tally::for_cells(int index, const std::function<void(int, int)>& action) const {
  const int lanes = kernels_.lanes;
  std::vector<int> pending;
  for (int i = 0; i < static_cast<int>(packed_[index].size()); ++i) {
    const int lane = i / (lanes * chunk(index).slots) * lanes + i % lanes;
    pending.push_back(packed_[index][i]);
    while (!pending.empty()) {
      const int cell = pending.back() - kPads;
      pending.pop_back();
      if (cell >= cells_) {
        pending.insert(pending.end(), {pairs_[cell - cells_].left, pairs_[cell - cells_].right});
      } else if (cell >= 0) {
        action(lane, cell);
      }
    }
  }
}

}  // namespace trajmix
