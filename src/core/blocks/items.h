// Categorical items, each with free probabilities in every class.
#ifndef TRAJMIX_BLOCKS_ITEMS_H
#define TRAJMIX_BLOCKS_ITEMS_H

#include <optional>
#include <vector>

#include "core/blocks/tally.h"
#include "core/part.h"
#include "core/workers.h"

namespace trajmix {

// A question is an item in one group or wave, where those have their own probabilities. Its
// parameters are a logit against the first category for each other and, with a random intercept, a
// loading: each step up the categories adds that times the intercept to the logit.
struct ItemsData {
  // For each question.
  std::vector<int> categories;
  // Subjects x items, column by column, in memory that the caller keeps alive. An answer is a cell,
  // which counts the categories of all questions from 0, or is negative if missing.
  const int* answers;
  int subjects;
  int items;
  // The values of the random intercept; empty without one.
  std::vector<double> nodes;

  void describe(int /*subject*/, DesignKey& /*key*/) const {}
};

class Items final : public Block {
 public:
  Items(const ItemsData& data, const Subjects& subjects, const Kernels& kernels, Worker& worker);

  int width() const override { return width_; }
  int nodes() const override { return std::max(1, static_cast<int>(data_.nodes.size())); }
  int scratch_rows(int classes) const override;
  int information_sums(int classes) const override { return classes * sums_; }
  int least_segment_chunks() const override { return 8 * kLeastSegmentChunks; }
  bool keeps_chunk() const override { return false; }
  void begin(const Pass& pass) const override;
  void add_log_density(const Pass& pass, Row* log_density) const override;
  bool tabulate(const Pass& pass) const override;
  void add_density(const Pass& pass, Row* density) const override;
  void add_scores(const Pass& pass, const Row* weight) const override;
  void end(const Pass& pass) const override;
  void add_information(const double* sums, int classes, const InformationSink& sink) const override;
  void reach(const double* parameters, double* distance) const override;
  void revive(double* parameters) const override;
  int measurements() const override { return data_.subjects * data_.items; }
  void move_to_node(int node, double* parameters) const override;
  void simulate(const double* parameters, int subject, Random& random,
                double* values) const override;

 private:
  struct Question {
    int categories;
    int first_cell;
    int first_row;
    int first_sum;
    int rows;
  };

  double logit(const Question& question, const double* parameters, int node, int category) const;
  // Scratch: the probabilities, where each lane is a question in one column; then the Tally's.
  int batches(int columns) const {
    return (static_cast<int>(questions_.size()) * columns + kChunk - 1) / kChunk;
  }
  double& probability(const Pass& pass, int place, int category) const {
    return pass.scratch[place / kChunk * (1 + most_categories_) + category][place % kChunk];
  }
  int columns(const Pass& pass) const { return pass.parameters.classes * nodes(); }
  Row* tables(const Pass& pass) const {
    return pass.scratch + std::ptrdiff_t{batches(columns(pass))} * (1 + most_categories_);
  }
  // Calls credit(row, score) for the `count(category)` answers to a question in one column.
  template <typename Count, typename Credit>
  void find_scores(const Pass& pass, int number, int column, Count count, Credit credit) const;
  void add_curvature(const Pass& pass, int number, int column, double total) const;

  ItemsData data_;
  const Kernels& kernels_;
  std::vector<Question> questions_;
  std::vector<int> question_of_;
  int width_ = 0;
  int sums_ = 0;
  int most_categories_ = 0;
  std::optional<Tally> tally_;
};

}  // namespace trajmix

#endif
