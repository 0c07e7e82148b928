#include "core/sequences/distances.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace trajmix::sequences {
namespace {

// A panel is the targets of one task: neighbours, so that its results are neighbours in memory.
constexpr int kNarrowestPanel = 32;
constexpr int kWidestPanel = 256;
constexpr int kMostQueries = 512;
// Pairs of periods that a block of targets may take before it looks for an interrupt.
constexpr double kCellsPerBatch = 2e7;

// Some of a collection's distinct sequences, as the kernels take them.
struct Selection {
  void add(const Collection& from, const std::vector<Extent>& all_extents, int distinct) {
    subjects.push_back(from.first_subject(distinct));
    sequences.push_back(from[distinct]);
    extents.push_back(all_extents[distinct]);
  }
  int size() const { return static_cast<int>(subjects.size()); }

  std::vector<int> subjects;
  std::vector<Sequence> sequences;
  std::vector<Extent> extents;
  std::vector<int> shared_prefix;
};

class Side {
 public:
  Side(const Collection& all, const Measure& measure, Worker& main)
      : all_(all), extents_(all.size()) {
    main.for_each(all.size(),
                  [&](int i, Worker& worker) { extents_[i] = measure.extent(all[i], worker); });
  }

  // Narrow for few sequences, since half of a panel's pairs with itself are wasted.
  int panel_width() const {
    const int sixteenth = all_.size() / (16 * kNarrowestPanel) * kNarrowestPanel;
    return std::clamp(sixteenth, kNarrowestPanel, kWidestPanel);
  }
  int panels() const { return (all_.size() + panel_width() - 1) / panel_width(); }
  int panel_end(int panel) const { return std::min(all_.size(), (panel + 1) * panel_width()); }

  Selection targets(int panel) const {
    std::vector<int> order(panel_end(panel) - panel * panel_width());
    std::iota(order.begin(), order.end(), panel * panel_width());
    std::stable_sort(order.begin(), order.end(),
                     [this](int a, int b) { return extents_[a].length < extents_[b].length; });
    Selection chosen;
    for (const int distinct : order) chosen.add(all_, extents_, distinct);
    return chosen;
  }

  // Those numbered below `end`, in dictionary order so that common beginnings are aligned once.
  Selection queries(int end) const {
    Selection chosen;
    int shared = 0;
    for (int place = 0; place < all_.size(); ++place) {
      shared = std::min(shared, all_.shared_prefix(place));
      if (all_.sorted()[place] >= end) continue;
      chosen.add(all_, extents_, all_.sorted()[place]);
      chosen.shared_prefix.push_back(shared);
      shared = std::numeric_limits<int>::max();
    }
    return chosen;
  }

 private:
  const Collection& all_;
  std::vector<Extent> extents_;
};

// Calls keep(subject, distances) with the distances from each query to the targets.
template <typename Keep>
void compare(const Selection& targets, const Selection& queries, int longest,
             const Measure& measure, Worker& worker, Keep keep) {
  const double cells = 1 + static_cast<double>(longest) * targets.sequences.back().length;
  const int step = std::clamp(static_cast<int>(kCellsPerBatch / cells), 1, kMostQueries);
  std::vector<double> scores(std::min(step, queries.size()) * targets.subjects.size());
  for (int first = 0; first < queries.size(); first += step) {
    const int count = std::min(step, queries.size() - first);
    measure.score({targets.sequences.data(), targets.size(), &queries.sequences[first],
                   &queries.shared_prefix[first], count, scores.data()},
                  worker);
    for (int q = 0; q < count; ++q) {
      double* row = &scores[q * targets.subjects.size()];
      measure.to_distances(queries.extents[first + q], targets.extents.data(), targets.size(), row);
      keep(queries.subjects[first + q], row);
    }
  }
}

// Adding a later subject to this gives the place of the pair in the triangle.
std::ptrdiff_t column_offset(std::ptrdiff_t subject, std::ptrdiff_t subjects) {
  return subject * (2 * subjects - subject - 3) / 2 - 1;
}

// For each subject, the first with the same sequence.
std::vector<int> leaders(const Collection& all) {
  std::vector<int> leader(all.subjects());
  for (int i = 0; i < all.subjects(); ++i) leader[i] = all.first_subject(all.distinct_of(i));
  return leader;
}

// Pairs of leaders are only read and other pairs only written, so no second matrix is needed.
void copy_to_repeats(const Collection& all, double* triangle, Worker& main) {
  const int subjects = all.subjects();
  const std::vector<int> leader = leaders(all);
  std::vector<int> repeats;
  for (int i = 0; i < subjects; ++i) {
    if (leader[i] != i) repeats.push_back(i);
  }
  main.for_each(subjects, [&](int i, Worker&) {
    const std::ptrdiff_t column = column_offset(i, subjects);
    const auto copy = [&](int j) {
      const auto [a, b] = std::minmax(leader[i], leader[j]);
      triangle[column + j] = a == b ? 0 : triangle[column_offset(a, subjects) + b];
    };
    if (leader[i] == i) {
      std::for_each(std::upper_bound(repeats.begin(), repeats.end(), i), repeats.end(), copy);
    } else {
      for (int j = i + 1; j < subjects; ++j) copy(j);
    }
  });
}

}  // namespace

void distances_within(const Collection& all, const Measure& measure, double* triangle,
                      Worker& worker) {
  const Side side(all, measure, worker);
  worker.for_each(side.panels(), [&](int task, Worker& own) {
    // The last panel has most queries, and goes first so that threads end together.
    const int panel = side.panels() - 1 - task;
    const Selection targets = side.targets(panel);
    const auto keep = [&](int subject, const double* distances) {
      const std::ptrdiff_t column = column_offset(subject, all.subjects());
      for (int t = 0; t < targets.size(); ++t) {
        if (targets.subjects[t] > subject) triangle[column + targets.subjects[t]] = distances[t];
      }
    };
    compare(targets, side.queries(side.panel_end(panel)), all.longest(), measure, own, keep);
  });
  copy_to_repeats(all, triangle, worker);
}

void distances_between(const Collection& rows, const Collection& columns, const Measure& measure,
                       double* matrix, Worker& worker) {
  const Side side(rows, measure, worker);
  const Selection queries = Side(columns, measure, worker).queries(columns.size());
  const std::ptrdiff_t height = rows.subjects();
  worker.for_each(side.panels(), [&](int panel, Worker& own) {
    const Selection targets = side.targets(panel);
    const auto keep = [&](int subject, const double* distances) {
      double* column = matrix + subject * height;
      for (int t = 0; t < targets.size(); ++t) column[targets.subjects[t]] = distances[t];
    };
    compare(targets, queries, columns.longest(), measure, own, keep);
  });
  const std::vector<int> row_leader = leaders(rows);
  const std::vector<int> column_leader = leaders(columns);
  for (int j = 0; j < columns.subjects(); ++j) {
    const double* source = matrix + column_leader[j] * height;
    for (int i = 0; i < height; ++i) matrix[j * height + i] = source[row_leader[i]];
  }
}

}  // namespace trajmix::sequences
