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

class Sweep {
 public:
  Sweep(const SweepPlan& plan, const double* table, Worker& worker);

  // The log density of each subject's data in each class.
  const Row* densities(int chunk);
  // Class probabilities before the outcomes are seen, among those who entered the sample.
  const Row* priors(int chunk);
  // Class probabilities given everything. Also sets `log_likelihood()`.
  const Row* posteriors(int chunk);
  // Takes class probabilities as given, in place of `posteriors`.
  void assume(int chunk, const Row* probabilities);
  // Adds the chunk whose probabilities were found last to the sums, or to `subject_scores()`.
  void add_scores(int chunk, const Row& weight);

  const Row& log_likelihood() const { return *log_likelihood_; }
  const Row* subject_scores() const { return rows_ + plan_.subject_score_rows; }
  // Ends the sweep, and writes the plan's sums.
  void flush(double* totals);

 private:
  enum class Factor { kStructure, kOutcomes, kSelection };

  template <typename Action>
  void for_parts(Factor factor, int chunk, Action action);
  void add_log_densities(Factor factor, int chunk, Row* into);
  void add_scores(Factor factor, int chunk, const Row* weight);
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
