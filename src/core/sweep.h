// Evaluates a model chunk after chunk on one thread, keeping running sums.
#ifndef TRAJMIX_SWEEP_H
#define TRAJMIX_SWEEP_H

#include <vector>

#include "core/model.h"
#include "core/workers.h"

namespace trajmix {

// Where each thing sits among a sweep's rows and sums. Scores come first in the sums.
struct SweepPlan {
  SweepPlan(const Model& model, int classes, bool with_information, bool by_subject);

  const Model* model;
  int classes;
  // Rows for one wave: one for each node and class.
  int columns;
  bool with_information;
  bool by_subject;
  int log_likelihood_sum;
  int size_sums;
  // The sums from here to `minima_end` are minima.
  int minima;
  int minima_end;
  int sums;
  int subject_score_rows;
  int rows;
  // For each member of the model.
  std::vector<int> information_sums;
  std::vector<int> scratch_rows;
};

// Writes the class probabilities that a start assumes for a chunk of units, a row for each class.
using Assignment = std::function<void(int chunk, Row* probabilities)>;

class Sweep {
 public:
  Sweep(const SweepPlan& plan, const double* table, Worker& worker);

  // These give `columns` rows for each wave of a chunk of subjects.
  // The log density of each subject's data in each class.
  const Row* densities(int chunk);
  // Class probabilities before the outcomes are seen, among those who entered the sample.
  const Row* priors(int chunk);
  // Class probabilities given everything. Also sets `log_likelihood()`.
  const Row* posteriors(int chunk);
  // Takes class probabilities as given, in place of `posteriors`.
  void assume(int chunk, const Assignment& assignment);
  // The rows of one wave among those, summed over nodes.
  const Row* by_class(const Row* rows, int wave);

  // Adds the chunk whose probabilities were found last to the sums, or to `subject_scores()`.
  void add_scores(int chunk, const Row& weight);
  // In place of that, sets `subject_scores()` to those of one wave's data alone.
  void find_wave_scores(int chunk, int wave);

  Pass chain_pass(int chunk) const { return pass(members() - 1, chunk); }
  const Row& log_likelihood() const { return *log_likelihood_; }
  const Row* subject_scores() const { return rows_ + plan_.subject_score_rows; }
  // Ends the sweep, and writes the plan's sums.
  void flush(double* totals);

 private:
  // Those that select, or the others. `unit` is a chunk of the model's units.
  template <typename Action>
  void for_blocks(bool selects, int unit, Action action);
  void add_log_densities(bool selects, int unit, Row* into);
  void add_block_scores(bool selects, int unit, const Row* weight);
  // Sets the rows of each wave to densities: their logs in the first `log_waves`.
  void find_densities(int chunk, int log_waves);
  void infer(int chunk, int log_waves, Row* joint, Row& log_likelihood);
  Row* wave_rows(int wave) const { return joint_ + std::ptrdiff_t{wave} * plan_.columns; }
  void clear_subject_scores();
  Pass pass(int member, int chunk) const;
  int members() const { return static_cast<int>(plan_.model->members().size()); }

  const SweepPlan& plan_;
  const double* table_;
  Row* rows_;
  LaneSum* sums_;
  Row* joint_;
  Row* entered_;
  Row* margin_;
  Row* log_likelihood_;
  Row* log_entry_;
  // Whether the model is a chain over one block, which has a table of its densities.
  bool is_tabulated_;
};

// The chunks are cut into segments that depend on the data alone, and the segments' sums are added
// in order, so that no result depends on the number of threads.
class Segments {
 public:
  Segments(int chunks, int least_chunks);
  explicit Segments(const Model& model);

  int size() const { return count_; }
  int begin(int segment) const;
  int end(int segment) const { return begin(segment + 1); }

 private:
  int chunks_;
  int count_;
};

}  // namespace trajmix

#endif
