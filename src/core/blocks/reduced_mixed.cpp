#include "core/blocks/reduced_mixed.h"

#include <algorithm>

#include "core/math/gram_schmidt.h"

namespace trajmix {
namespace {

// Most fixed effects lie in the span of a subject's random ones, and then need no pseudo-visit.
constexpr double kRankTolerance = 1e-11;

}  // namespace

ReducedMixed::ReducedMixed(const MixedData& data, const Subjects& subjects, const Kernels& kernels,
                           Worker& worker)
    : Mixed(data, kernels) {
  pack(subjects, worker, [&](int index) { return reduce(subjects, index); });
}

void ReducedMixed::decompose(int subject, std::vector<double>& columns, double* factor) const {
  const int first = data().offsets[subject];
  const int visits = data().visits(subject);
  columns.clear();
  const auto append = [&](const double* column) {
    columns.insert(columns.end(), column + first, column + first + visits);
  };
  for (int j = 0; j < shape().random; ++j) append(data().z.values + j * data().z.rows);
  for (int j = 0; j < shape().fixed; ++j) append(data().x.values + j * data().x.rows);
  append(data().y);
  gram_schmidt(columns.data(), visits, shape().random + shape().fixed + 1, kRankTolerance, 1,
               factor);
}

Mixed::PackedChunk ReducedMixed::reduce(const Subjects& subjects, int index) const {
  const ReducedLayout rows = layout();
  const int last = rows.random + rows.fixed;
  const int side = last + 1;
  std::vector<double> columns;
  std::vector<double> factors(static_cast<std::size_t>(kChunk) * side * side);
  const auto factor = [&](int lane, int row, int column) -> double& {
    return factors[(lane * side + column) * side + row];
  };
  const auto is_kept = [&](int lane, int row) {
    return row < rows.random || factor(lane, row, row) > 0;
  };

  PackedChunk packed;
  for (int lane = 0; lane < kChunk; ++lane) {
    decompose(subjects.at(index, lane), columns, &factor(lane, 0, 0));
    int kept = 0;
    for (int row = 0; row < last; ++row) kept += static_cast<int>(is_kept(lane, row));
    packed.visits = std::max(packed.visits, kept);
  }
  packed.design_rows = rows.design_rows(packed.visits);
  packed.rows.resize(packed.design_rows + packed.visits + 1);
  Row* design = packed.rows.data();
  Row* outcome = design + packed.design_rows;
  for (int lane = 0; lane < kChunk; ++lane) {
    design[ReducedLayout::count()][lane] = data().visits(subjects.at(index, lane));
    for (int row = 0, visit = 0; row < last; ++row) {
      if (!is_kept(lane, row)) continue;
      for (int j = row; j < rows.random; ++j) {
        design[ReducedLayout::z(row, j)][lane] = factor(lane, row, j);
      }
      for (int j = 0; j < rows.fixed; ++j) {
        design[rows.x(visit, j)][lane] = factor(lane, row, rows.random + j);
      }
      outcome[visit++][lane] = factor(lane, row, last);
    }
    outcome[packed.visits][lane] = factor(lane, last, last) * factor(lane, last, last);
  }
  return packed;
}

int ReducedMixed::scratch_rows(int classes) const {
  return layout().residuals(shape().groups(classes), classes, most_visits());
}

void ReducedMixed::add_log_density(const Pass& pass, Row* log_density) const {
  kernels().reduced_density(shape(), chunk(pass.chunk), pass, log_density);
}

void ReducedMixed::add_scores(const Pass& pass, const Row* weight) const {
  prefetch(pass.chunk + 1);
  kernels().reduced_scores(shape(), chunk(pass.chunk), pass, weight);
}

}  // namespace trajmix
