#include "core/blocks/filtered_mixed.h"

#include <algorithm>
#include <cmath>

namespace trajmix {

FilteredMixed::FilteredMixed(const MixedData& data, const Subjects& subjects,
                             const Kernels& kernels, Worker& worker)
    : Mixed(data, kernels) {
  pack(subjects, worker, [&](int index) { return arrange(subjects, index); });
}

Mixed::PackedChunk FilteredMixed::arrange(const Subjects& subjects, int index) const {
  const FilterLayout rows = layout();
  const MixedData& from = data();
  PackedChunk packed;
  for (int lane = 0; lane < kChunk; ++lane) {
    packed.visits = std::max(packed.visits, from.visits(subjects.at(index, lane)));
  }
  packed.design_rows = packed.visits * rows.design_rows();
  packed.rows.resize(packed.design_rows + packed.visits);
  for (int lane = 0; lane < kChunk; ++lane) {
    const int subject = subjects.at(index, lane);
    Row* design = packed.rows.data();
    for (int i = 0; i < from.visits(subject); ++i, design += rows.design_rows()) {
      const int visit = from.offsets[subject] + i;
      if (!std::isnan(from.y[visit])) {
        design[FilterLayout::observed()][lane] = 1;
        packed.rows[packed.design_rows + i][lane] = from.y[visit];
      }
      if (from.time != nullptr) design[FilterLayout::gap()][lane] = from.gap(subject, visit);
      if (from.occasion != nullptr) design[FilterLayout::occasion()][lane] = from.occasion[visit];
      for (int j = 0; j < rows.random; ++j) design[FilterLayout::z(j)][lane] = from.z(visit, j);
      for (int j = 0; j < rows.fixed; ++j) design[rows.x(j)][lane] = from.x(visit, j);
    }
  }
  return packed;
}

int FilteredMixed::scratch_rows(int classes) const {
  const int members = shape().group_size(classes);
  return layout().common_rows(members) +
         shape().groups(classes) * layout().group_rows(members, most_visits());
}

void FilteredMixed::add_log_density(const Pass& pass, Row* log_density) const {
  kernels().filter_density(shape(), filtered(pass), pass, log_density);
}

void FilteredMixed::add_scores(const Pass& pass, const Row* weight) const {
  kernels().filter_scores(shape(), filtered(pass), pass, weight, nullptr);
}

void FilteredMixed::smooth(const Parameters& parameters, const Subjects& subjects,
                           const Smoothed& result, Worker& worker) const {
  const int classes = parameters.classes;
  const int scratch = scratch_rows(classes);
  const int cells = parameters.stride * classes;
  worker.for_each(subjects.chunks(), [&](int index, Worker& helper) {
    helper.rows.resize(scratch + classes * (1 + layout().smoothed_visit(most_visits())));
    helper.sums.assign(cells + classes, LaneSum{});
    LaneSum* sums = helper.sums.data();
    const Pass pass{index, parameters, helper.rows.data(), sums, nullptr, nullptr, sums + cells};
    // The backward pass also adds up scores. They are not wanted, so any weights will do.
    Row* log_density = pass.scratch + scratch;
    Row* smoothed = log_density + classes;
    kernels().clear(log_density, classes);
    add_log_density(pass, log_density);
    if (result.log_density != nullptr) copy_densities(pass, subjects, result.log_density);
    kernels().filter_scores(shape(), filtered(pass), pass, log_density, smoothed);
    for (int k = 0; k < classes; ++k, smoothed += layout().smoothed_visit(chunk(index).visits)) {
      copy_out(smoothed, subjects, index, k, result);
    }
  });
}

void FilteredMixed::copy_densities(const Pass& pass, const Subjects& subjects,
                                   double* log_density) const {
  const FilterLayout rows = layout();
  const int members = shape().group_size(pass.parameters.classes);
  for (int k = 0; k < pass.parameters.classes; ++k) {
    const Row* first =
        pass.scratch + rows.first_visit(members, k / members, chunk(pass.chunk).visits);
    for (int lane = 0; lane < subjects.filled(pass.chunk); ++lane) {
      const int subject = subjects.at(pass.chunk, lane);
      // Subjects with one design have their variances in the first vector alone.
      const int design = filtered(pass).uniform ? 0 : lane;
      const Row* stored = first;
      for (int i = 0; i < data().visits(subject); ++i, stored += rows.visit_rows(members)) {
        const double precision = stored[FilterLayout::precision()][design];
        const double innovation = stored[rows.innovation(k % members)][lane];
        log_density[k * data().x.rows + data().offsets[subject] + i] =
            precision > 0 ? 0.5 * (std::log(precision) - precision * innovation * innovation) : 0;
      }
    }
  }
}

void FilteredMixed::copy_out(const Row* smoothed, const Subjects& subjects, int index, int k,
                             const Smoothed& result) const {
  for (int lane = 0; lane < subjects.filled(index); ++lane) {
    const int subject = subjects.at(index, lane);
    const std::ptrdiff_t first = k * data().x.rows + data().offsets[subject];
    for (int i = 0; i < data().visits(subject); ++i) {
      result.signal[first + i] = smoothed[layout().smoothed_visit(i)][lane];
      result.signal_variance[first + i] = smoothed[layout().smoothed_visit(i) + 1][lane];
    }
    for (int j = 0; j < shape().random; ++j) {
      const std::ptrdiff_t column = k * shape().random + j;
      result.effects[column * subjects.size() + subject] =
          smoothed[FilterLayout::smoothed_effect(j)][lane];
    }
  }
}

}  // namespace trajmix
