#include "core/blocks/linked_mixed.h"

#include <algorithm>
#include <cmath>

namespace trajmix {

LinkedMixed::LinkedMixed(const LinkedData& data, const Subjects& subjects, const Kernels& kernels,
                         Worker& worker)
    : FilteredMixed(data.mixed, subjects, kernels, worker),
      links_(data.links),
      value_rows_(data.values.columns),
      values_(subjects.chunks()) {
  worker.for_each(subjects.chunks(), [&](int index, Worker& /*helper*/) {
    values_[index].resize(static_cast<std::size_t>(chunk(index).visits) * value_rows_);
    for (int lane = 0; lane < kChunk; ++lane) {
      const int* visits = data.mixed.offsets + subjects.at(index, lane);
      Row* row = values_[index].data();
      for (int visit = visits[0]; visit < visits[1]; ++visit) {
        for (int j = 0; j < value_rows_; ++j) (*row++)[lane] = data.values(visit, j);
      }
    }
  });
}

int LinkedMixed::scratch_rows(int classes) const {
  int rows = FilteredMixed::scratch_rows(classes) + most_visits() * (layout().design_rows() + 1);
  for (const LinkShape& link : links_) rows += link.sums();
  return rows;
}

LinkedChunk LinkedMixed::linked(const Pass& pass) const {
  const int visits = chunk(pass.chunk).visits;
  Row* const design = pass.scratch + FilteredMixed::scratch_rows(pass.parameters.classes);
  Row* const outcome = design + std::ptrdiff_t{visits} * layout().design_rows();
  const Row* values = values_[pass.chunk].data();
  return {&links_, values, value_rows_, visits, layout(), design, outcome, outcome + visits};
}

MixedChunk LinkedMixed::filtered(const Pass& pass) const {
  const LinkedChunk rows = linked(pass);
  return {rows.design, rows.outcome, rows.visits, false};
}

void LinkedMixed::add_log_density(const Pass& pass, Row* log_density) const {
  const LinkedChunk rows = linked(pass);
  std::copy_n(chunk(pass.chunk).design, rows.sums - rows.design, rows.design);
  kernels().link_outcomes(rows, pass, log_density);
  FilteredMixed::add_log_density(pass, log_density);
}

void LinkedMixed::add_scores(const Pass& pass, const Row* weight) const {
  FilteredMixed::add_scores(pass, weight);
  kernels().link_scores(linked(pass), pass, weight);
}

void LinkedMixed::reach(const double* parameters, double* distance) const {
  FilteredMixed::reach(parameters, distance);
  for (const LinkShape& link : links_) {
    for (int row = link.first; row < link.first + link.size; ++row) {
      distance[row] = link.is_beta ? 1 : std::abs(parameters[row]);
    }
  }
}

void LinkedMixed::revive(double* parameters) const {
  FilteredMixed::revive(parameters);
  for (const LinkShape& link : links_) {
    if (link.is_beta) revive_beta_link(parameters + link.first);
    for (int j = 0; !link.is_beta && j < link.size; ++j) lift(parameters[link.first + j], kStuck);
  }
}

}  // namespace trajmix
