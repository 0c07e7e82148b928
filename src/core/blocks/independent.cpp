#include "core/blocks/independent.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "core/sweep.h"

namespace trajmix {
namespace {

// Root mean squares of a linear predictor: what one step may add, where it has run off to a
// boundary, and where it starts again.
constexpr double kStride = 3;
constexpr double kRunaway = 7;
constexpr double kRestart = 3;
constexpr double kLeastRoot = 0.2;

IndependentShape shape_of(const IndependentData& data, const Kernels& kernels) {
  IndependentShape shape{kernels.find_family(data.family),
                         static_cast<int>(data.predictors.size()),
                         data.predictors,
                         data.offset != nullptr,
                         data.origin,
                         0,
                         0,
                         0};
  if (shape.family == nullptr) throw std::invalid_argument("Unknown family.");
  const int design = shape.data() + data.data.columns;
  shape.visit_rows = design + data.x.columns;
  for (Channel& channel : shape.channels) channel.first += design;
  shape.channels.insert(shape.channels.end(), data.extras, {IndependentShape::observed(), 1});
  for (const Channel& channel : shape.channels) {
    shape.width += channel.size;
    shape.information_sums += triangle(channel.size);
  }
  return shape;
}

double length(const double* values, int size) {
  return std::sqrt(std::inner_product(values, values + size, values, 0.0));
}

}  // namespace

Independent::Independent(const Observations& observations, const Subjects& subjects,
                         const Kernels& kernels, Worker& worker)
    : data_(observations.data()),
      kernels_(kernels),
      shape_(shape_of(data_, kernels)),
      least_segment_chunks_(observations.least_segment_chunks()),
      cell_count_(static_cast<int>(observations.cells().first.size())),
      tally_(cell_count_, observations.cells().number, data_.offsets, subjects,
             Segments(subjects.chunks(), least_segment_chunks_).size(), kernels),
      singles_(subjects.chunks()) {
  const Frequent& cells = observations.cells();
  for (int index = 0; index * kChunk < cell_count_; ++index) {
    cells_.push_back(pack([&](int lane, std::vector<int>& list) {
      if (lane < cells_in(index)) list.push_back(cells.first[index * kChunk + lane]);
    }));
  }
  worker.for_each(subjects.chunks(), [&](int index, Worker& /*helper*/) {
    singles_[index] = pack([&](int lane, std::vector<int>& list) {
      const int subject = subjects.at(index, lane);
      for (int i = data_.offsets[subject]; i < data_.offsets[subject + 1]; ++i) {
        if (cells.number[i] < 0) list.push_back(i);
      }
    });
  });
}

// `list` adds the observations of a lane.
Rows Independent::pack(const std::function<void(int, std::vector<int>&)>& list) const {
  std::vector<int> observations;
  std::array<std::size_t, kChunk + 1> starts{};
  std::size_t visits = 0;
  for (int lane = 0; lane < kChunk; ++lane) {
    list(lane, observations);
    starts[lane + 1] = observations.size();
    visits = std::max(visits, starts[lane + 1] - starts[lane]);
  }
  const std::vector<const double*> columns = data_.columns();
  Rows rows(visits * shape_.visit_rows);
  for (int lane = 0; lane < kChunk; ++lane) {
    Row* row = rows.data();
    for (std::size_t i = starts[lane]; i < starts[lane + 1]; ++i) {
      (*row++)[lane] = 1;
      for (const double* column : columns) (*row++)[lane] = column[observations[i]];
    }
  }
  return rows;
}

int Independent::scratch_rows(int classes) const {
  return static_cast<int>(1 + cells_.size()) * shape_.class_scratch(classes) + classes +
         tally_.rows(classes);
}

Pass Independent::cell_pass(const Pass& pass, int index) const {
  Pass result = pass;
  result.scratch +=
      static_cast<std::ptrdiff_t>(1 + index) * shape_.class_scratch(pass.parameters.classes);
  return result;
}

void Independent::begin(const Pass& pass) const {
  const int classes = pass.parameters.classes;
  for (int k = 0; k < classes && is_spread(width() - 1); ++k) {
    const double variance = std::exp(2 * pass.parameters.of(k)[width() - 1]);
    pass.least_variance[k].fill(shape_.family->extra == Extra::kLogWidth ? std::min(variance, 1.0)
                                                                         : variance);
  }
  Row* const log_density = class_rows(pass);
  tally_.clear(tables(pass), classes);
  for (int index = 0; index < static_cast<int>(cells_.size()); ++index) {
    kernels_.clear(log_density, classes);
    kernels_.independent_density(shape_, view(cells_[index]), cell_pass(pass, index), log_density);
    for (int lane = 0; lane < cells_in(index); ++lane) {
      double* entry = Tally::log_density(tables(pass), index * kChunk + lane, classes);
      for (int k = 0; k < classes; ++k) entry[k] = log_density[k][lane];
    }
  }
  tally_.combine(tables(pass), classes);
}

void Independent::add_log_density(const Pass& pass, Row* log_density) const {
  tally_.add_log_density(tables(pass), pass.parameters.classes, pass.chunk, log_density);
  kernels_.independent_density(shape_, view(singles_[pass.chunk]), pass, log_density);
}

void Independent::add_scores(const Pass& pass, const Row* weight) const {
  if (!singles_[pass.chunk].empty()) kernels_.independent_scores(shape_, pass, weight);
  if (pass.subject_scores != nullptr) return add_subject_scores(pass, weight);
  tally_.add_counts(tables(pass), pass.parameters.classes, pass.chunk, weight);
}

void Independent::add_subject_scores(const Pass& pass, const Row* weight) const {
  tally_.for_cells(pass.chunk, [&](int lane, int cell) {
    const Row* scratch = cell_pass(pass, cell / kChunk).scratch;
    for (int k = 0; k < pass.parameters.classes; ++k) {
      const Row* own = scratch + shape_.class_scratch(k) + 1;
      Row* scores = pass.subject_scores + static_cast<std::ptrdiff_t>(k) * pass.parameters.stride;
      for (int j = 0; j < width(); ++j) scores[j][lane] += weight[k][lane] * own[j][cell % kChunk];
    }
  });
}

void Independent::end(const Pass& pass) const {
  const int classes = pass.parameters.classes;
  Row* const weight = class_rows(pass);
  tally_.spread_counts(tables(pass), classes);
  for (int index = 0; index < static_cast<int>(cells_.size()); ++index) {
    kernels_.clear(weight, classes);
    for (int lane = 0; lane < cells_in(index); ++lane) {
      const double* count = tally_.count(tables(pass), index * kChunk + lane, classes);
      for (int k = 0; k < classes; ++k) weight[k][lane] = count[k];
    }
    kernels_.independent_scores(shape_, cell_pass(pass, index), weight);
  }
}

void Independent::add_information(const double* sums, int classes,
                                  const InformationSink& sink) const {
  for (int k = 0; k < classes; ++k) {
    int first = 0;
    for (const Channel& channel : shape_.channels) {
      for (int a = 0; a < channel.size; ++a) {
        for (int b = 0; b <= a; ++b) sink(first + a, k, first + b, k, *sums++);
      }
      first += channel.size;
    }
  }
}

void Independent::reach(const double* parameters, double* distance) const {
  for (const Channel& predictor : data_.predictors) {
    // A curve on its way to a boundary gets there in a few steps.
    distance =
        std::fill_n(distance, predictor.size,
                    std::max(kStride, 0.5 * std::min(length(parameters, predictor.size), 1e2)));
    parameters += predictor.size;
  }
  for (int j = 0; j < shape_.extras(); ++j)
    distance[j] = shape_.family->extra == Extra::kRoot ? std::abs(parameters[j]) : 1;
}

bool Independent::is_spread(int row) const {
  const Extra extra = shape_.family->extra;
  return (extra == Extra::kLogSd || extra == Extra::kLogWidth) && row >= width() - shape_.extras();
}

void Independent::revive(double* parameters) const {
  for (const Channel& predictor : data_.predictors) {
    const double size = length(parameters, predictor.size);
    for (int j = 0; size > kRunaway && j < predictor.size; ++j) parameters[j] *= kRestart / size;
    parameters += predictor.size;
  }
  for (int j = 0; j < shape_.extras() && shape_.family->extra == Extra::kRoot; ++j) {
    parameters[j] = std::max(std::abs(parameters[j]), kLeastRoot);
  }
}

void Independent::simulate(const double* parameters, int subject, Random& random,
                           double* values) const {
  std::vector<double> data(data_.data.columns);
  std::vector<double> eta(shape_.predictors);
  for (int i = data_.offsets[subject]; i < data_.offsets[subject + 1]; ++i) {
    const double* coefficient = parameters;
    for (int p = 0; p < shape_.predictors; ++p) {
      const Channel& columns = data_.predictors[p];
      eta[p] = p > 0 ? 0 : data_.origin + (shape_.has_offset ? data_.offset[i] : 0);
      for (int j = 0; j < columns.size; ++j)
        eta[p] += *coefficient++ * data_.x(i, columns.first + j);
    }
    for (int j = 0; j < data_.data.columns; ++j) data[j] = data_.data(i, j);
    values[i] = shape_.family->draw(
        {shape_.predictors, shape_.extras(), coefficient, data.data(), eta.data()}, random);
  }
}

}  // namespace trajmix
