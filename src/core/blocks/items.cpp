#include "core/blocks/items.h"

#include <algorithm>
#include <cmath>

#include "core/sweep.h"

namespace trajmix {
namespace {

// Pads a question that has fewer categories than others.
constexpr double kImpossible = -1e300;

}  // namespace

Items::Items(const ItemsData& data, const Subjects& subjects, const Kernels& kernels,
             Worker& /*worker*/)
    : data_(data), kernels_(kernels) {
  for (const int categories : data.categories) {
    const int rows = data.nodes.empty() ? categories - 1 : categories;
    const int first_cell = static_cast<int>(question_of_.size());
    question_of_.insert(question_of_.end(), categories, static_cast<int>(questions_.size()));
    questions_.push_back({categories, first_cell, width_, sums_, rows});
    width_ += rows;
    sums_ += triangle(rows);
    most_categories_ = std::max(most_categories_, categories);
  }
  std::vector<int> cells(measurements());
  std::vector<int> offsets(data.subjects + 1);
  for (int subject = 0; subject < data.subjects; ++subject) {
    offsets[subject + 1] = offsets[subject] + data.items;
    for (int item = 0; item < data.items; ++item) {
      cells[offsets[subject] + item] = data.answers[item * data.subjects + subject];
    }
  }
  tally_.emplace(static_cast<int>(question_of_.size()), cells, offsets.data(), subjects,
                 Segments(subjects.chunks(), least_segment_chunks()).size(), kernels);
}

int Items::scratch_rows(int classes) const {
  return batches(classes * nodes()) * (1 + most_categories_) + tally_->rows(classes * nodes());
}

double Items::logit(const Question& question, const double* parameters, int node,
                    int category) const {
  if (category == 0) return 0;
  const double* own = parameters + question.first_row;
  const double shift = data_.nodes.empty() ? 0 : data_.nodes[node] * own[question.rows - 1];
  return own[category - 1] + category * shift;
}

void Items::begin(const Pass& pass) const {
  const int width = columns(pass);
  const int classes = pass.parameters.classes;
  Row* const table = tables(pass);
  tally_->clear(table, width);
  for (int batch = 0; batch < batches(width); ++batch) {
    Row* rows = pass.scratch + std::ptrdiff_t{batch} * (1 + most_categories_);
    rows->fill(0);
    for (int c = 1; c < most_categories_; ++c) rows[c].fill(kImpossible);
  }
  const auto for_cells = [&](auto action) {
    int place = 0;
    for (const Question& question : questions_) {
      for (int c = 0; c < question.categories; ++c) {
        double* entry = Tally::log_density(table, question.first_cell + c, width);
        for (int column = 0; column < width; ++column)
          action(question, place + column, column, c, entry[column]);
      }
      place += width;
    }
  };
  for_cells([&](const Question& question, int place, int column, int c, double& entry) {
    entry = probability(pass, place, c) =
        logit(question, pass.parameters.of(column % classes), column / classes, c);
  });
  for (int batch = 0; batch < batches(width); ++batch) {
    Row* rows = pass.scratch + std::ptrdiff_t{batch} * (1 + most_categories_);
    kernels_.softmax(rows, most_categories_, rows[most_categories_]);
  }
  for_cells([&](const Question& /*question*/, int place, int /*column*/, int /*c*/, double& entry) {
    entry -= probability(pass, place, most_categories_);
  });
  tally_->combine(table, width);
}

void Items::add_log_density(const Pass& pass, Row* log_density) const {
  tally_->add_log_density(tables(pass), columns(pass), pass.chunk, log_density);
}

bool Items::tabulate(const Pass& pass) const {
  return tally_->tabulate(tables(pass), columns(pass));
}

void Items::add_density(const Pass& pass, Row* density) const {
  tally_->add_density(tables(pass), columns(pass), pass.chunk, density);
}

template <typename Count, typename Credit>
void Items::find_scores(const Pass& pass, int number, int column, Count count,
                        Credit credit) const {
  const Question& question = questions_[number];
  const int place = number * columns(pass) + column;
  double total = 0;
  for (int c = 0; c < question.categories; ++c) total += count(c);
  double of_loading = 0;
  for (int c = 1; c < question.categories; ++c) {
    const double surplus = count(c) - total * probability(pass, place, c);
    credit(question.first_row + c - 1, surplus);
    of_loading += c * surplus;
  }
  if (!data_.nodes.empty()) {
    credit(question.first_row + question.rows - 1,
           of_loading * data_.nodes[column / pass.parameters.classes]);
  }
  if (pass.information != nullptr) add_curvature(pass, number, column, total);
}

void Items::add_curvature(const Pass& pass, int number, int column, double total) const {
  const Question& question = questions_[number];
  const int classes = pass.parameters.classes;
  const auto p = [&](int c) { return probability(pass, number * columns(pass) + column, c); };
  LaneSum* sum = pass.information + std::ptrdiff_t{column % classes} * sums_ + question.first_sum;
  double mean = 0;
  for (int c = 1; c < question.categories; ++c) {
    for (int d = 1; d <= c; ++d) (*sum++)[0] += total * p(c) * ((c == d ? 1 : 0) - p(d));
    mean += c * p(c);
  }
  if (data_.nodes.empty()) return;
  const double node = data_.nodes[column / classes];
  double variance = 0;
  for (int c = 1; c < question.categories; ++c) {
    (*sum++)[0] += total * node * p(c) * (c - mean);
    variance += c * p(c) * (c - mean);
  }
  (*sum)[0] += total * node * node * variance;
}

void Items::add_scores(const Pass& pass, const Row* weight) const {
  if (pass.subject_scores == nullptr) {
    return tally_->add_counts(tables(pass), columns(pass), pass.chunk, weight);
  }
  tally_->for_cells(pass.chunk, [&](int lane, int cell) {
    const int number = question_of_[cell];
    const int answer = cell - questions_[number].first_cell;
    for (int column = 0; column < columns(pass); ++column) {
      Row* scores = pass.subject_scores +
                    std::ptrdiff_t{column % pass.parameters.classes} * pass.parameters.stride;
      find_scores(
          pass, number, column, [&](int c) { return c == answer ? weight[column][lane] : 0; },
          [&](int row, double score) { scores[row][lane] += score; });
    }
  });
}

void Items::end(const Pass& pass) const {
  const int width = columns(pass);
  Row* const table = tables(pass);
  tally_->spread_counts(table, width);
  for (int column = 0; column < width; ++column) {
    LaneSum* scores =
        pass.scores + std::ptrdiff_t{column % pass.parameters.classes} * pass.parameters.stride;
    for (int number = 0; number < static_cast<int>(questions_.size()); ++number) {
      const int first = questions_[number].first_cell;
      find_scores(
          pass, number, column,
          [&](int c) { return tally_->count(table, first + c, width)[column]; },
          [&](int row, double score) { scores[row][0] += score; });
    }
  }
}

void Items::add_information(const double* sums, int classes, const InformationSink& sink) const {
  for (int k = 0; k < classes; ++k) {
    for (const Question& question : questions_) {
      for (int a = question.first_row; a < question.first_row + question.rows; ++a) {
        for (int b = question.first_row; b <= a; ++b) sink(a, k, b, k, *sums++);
      }
    }
  }
}

void Items::reach(const double* parameters, double* distance) const {
  // A probability on its way to zero gets there in a few steps.
  for (int row = 0; row < width_; ++row)
    distance[row] = std::clamp(0.5 * std::abs(parameters[row]), 2.5, 10.0);
}

void Items::revive(double* parameters) const {
  constexpr double kFarthest = 4;
  for (const Question& question : questions_) {
    double* first = parameters + question.first_row;
    double* last = first + question.categories - 1;
    const double floor = std::max(0.0, *std::max_element(first, last)) - kFarthest;
    std::transform(first, last, first,
                   [&](double logit) { return std::max(logit, floor) - std::max(0.0, floor); });
  }
}

void Items::move_to_node(int node, double* parameters) const {
  for (const Question& question : questions_) {
    for (int c = 1; c < question.categories; ++c) {
      parameters[question.first_row + c - 1] = logit(question, parameters, node, c);
    }
  }
}

void Items::simulate(const double* parameters, int subject, Random& random, double* values) const {
  for (int i = subject; i < measurements(); i += data_.subjects) {
    if (data_.answers[i] < 0) continue;
    const Question& question = questions_[question_of_[data_.answers[i]]];
    const double* logits = parameters + question.first_row;
    const double top = std::max(0.0, *std::max_element(logits, logits + question.categories - 1));
    values[i] = random.pick(question.categories,
                            [&](int c) { return std::exp((c == 0 ? 0 : logits[c - 1]) - top); });
  }
}

}  // namespace trajmix
