#include "core/blocks/independent.h"

#include "core/sweep.h"

namespace trajmix {
namespace {

// Empty if the chunk has nothing to sum.
Rows sum_normals(const Observations& observations, const Subjects& subjects, int chunk) {
  const IndependentData& data = observations.data();
  const Channel columns = data.predictors[0];
  const NormalSums rows{columns.size};
  Rows sums;
  for (int lane = 0; lane < kChunk; ++lane) {
    const int subject = subjects.at(chunk, lane);
    for (int i = data.offsets[subject]; i < data.offsets[subject + 1]; ++i) {
      if (!observations.is_summed(i)) continue;
      sums.resize(rows.rows());
      const double y =
          data.data(i, 0) - data.origin - (data.offset != nullptr ? data.offset[i] : 0);
      sums[NormalSums::count()][lane] += 1;
      sums[NormalSums::squares()][lane] += y * y;
      for (int a = 0; a < columns.size; ++a) {
        const double x = data.x(i, columns.first + a);
        Row* const products = &sums[rows.products(a)];
        products[0][lane] += x * y;
        for (int b = 0; b < columns.size; ++b)
          products[1 + b][lane] -= x * data.x(i, columns.first + b);
      }
    }
  }
  return sums;
}

}  // namespace

Independent::Independent(const Observations& observations, const Subjects& subjects,
                         const Kernels& kernels, Worker& worker)
    : response_(observations.data(), kernels),
      kernels_(kernels),
      shape_(response_.shape()),
      least_segment_chunks_(observations.least_segment_chunks()),
      cell_count_(static_cast<int>(observations.cells().first.size())),
      tally_(cell_count_, observations.cells().number, response_.data().offsets, subjects,
             Segments(subjects.chunks(), least_segment_chunks_).size(), kernels),
      singles_(subjects.chunks()),
      normals_(subjects.chunks()) {
  const Frequent& cells = observations.cells();
  for (int index = 0; index * kChunk < cell_count_; ++index) {
    cells_.push_back(response_.pack([&](int lane, std::vector<int>& list) {
      if (lane < cells_in(index)) list.push_back(cells.first[index * kChunk + lane]);
    }));
  }
  worker.for_each(subjects.chunks(), [&](int index, Worker& /*helper*/) {
    singles_[index] = response_.pack([&](int lane, std::vector<int>& list) {
      const int subject = subjects.at(index, lane);
      for (int i = response_.data().offsets[subject]; i < response_.data().offsets[subject + 1];
           ++i) {
        if (cells.number[i] < 0 && !observations.is_summed(i)) list.push_back(i);
      }
    });
    normals_[index] = sum_normals(observations, subjects, index);
  });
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
  for (int k = 0; k < classes && response_.has_variance(); ++k) {
    pass.least_variance[k].fill(response_.variance(pass.parameters.of(k)));
  }
  Row* const log_density = class_rows(pass);
  tally_.clear(tables(pass), classes);
  for (int index = 0; index < static_cast<int>(cells_.size()); ++index) {
    kernels_.clear(log_density, classes);
    kernels_.independent_density(shape_, response_.view(cells_[index]), cell_pass(pass, index),
                                 log_density);
    for (int lane = 0; lane < cells_in(index); ++lane) {
      double* entry = Tally::log_density(tables(pass), index * kChunk + lane, classes);
      for (int k = 0; k < classes; ++k) entry[k] = log_density[k][lane];
    }
  }
  tally_.combine(tables(pass), classes);
}

void Independent::add_log_density(const Pass& pass, Row* log_density) const {
  tally_.add_log_density(tables(pass), pass.parameters.classes, pass.chunk, log_density);
  kernels_.independent_density(shape_, response_.view(singles_[pass.chunk]), pass, log_density);
  if (normals_[pass.chunk].empty()) return;
  kernels_.normal_density(shape_, normals_[pass.chunk].data(), !singles_[pass.chunk].empty(), pass,
                          log_density);
}

void Independent::add_scores(const Pass& pass, const Row* weight) const {
  if (!singles_[pass.chunk].empty() || !normals_[pass.chunk].empty())
    kernels_.independent_scores(shape_, pass, weight);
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
      sums = sink_triangle(sums, first, channel.size, k, sink);
      first += channel.size;
    }
  }
}

void Independent::simulate(const double* parameters, int subject, Random& random,
                           double* values) const {
  const int* offsets = response_.data().offsets;
  for (int i = offsets[subject]; i < offsets[subject + 1]; ++i) {
    values[i] = response_.draw(parameters, i, nullptr, 0, random);
  }
}

}  // namespace trajmix
