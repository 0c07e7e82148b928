// How a family reads one vector of observations, and reports on it.
#ifndef TRAJMIX_FAMILIES_CELL_H
#define TRAJMIX_FAMILIES_CELL_H

#include "core/kernels/special.h"

namespace trajmix {
namespace {

class Cell {
 public:
  TRAJMIX_INLINE Cell(const FamilyRows& rows, int v) : rows_(rows), v_(v) {}

  TRAJMIX_INLINE Vec data(int column) const { return at(rows_.data[column], v_); }
  TRAJMIX_INLINE Vec eta(int predictor) const { return at(rows_.eta[predictor], v_); }

  // The density is exp(log_part) * factor, less any constant; factor lies within 1e-19 and 1e19.
  TRAJMIX_INLINE void density(Vec log_part, Vec factor) const {
    const auto observed = at(*rows_.observed, v_) > 0;
    at(*rows_.log_density, v_) += observed ? log_part : Vec{};
    at(*rows_.product, v_) *= observed ? factor : all(1);
  }

  TRAJMIX_INLINE void slope(int channel, Vec slope, Vec curvature) const {
    at(rows_.slope[channel], v_) = slope;
    at(rows_.curvature[channel], v_) = curvature;
  }

 private:
  const FamilyRows& rows_;
  int v_;
};

// A Kind may `prepare` all cells before it is called with each and what was prepared for it. The
// processor overlaps two short chains of operations better than one long one.
template <typename Kind>
TRAJMIX_INLINE void visit_terms(const Kind& kind, const FamilyRows& rows) {
  if constexpr (std::is_invocable_v<Kind, Cell>) {
    for (int v = 0; v < kVecs; ++v) kind(Cell(rows, v));
  } else {
    decltype(kind.prepare(Cell(rows, 0))) prepared[kVecs];
    for (int v = 0; v < kVecs; ++v) prepared[v] = kind.prepare(Cell(rows, v));
    for (int v = 0; v < kVecs; ++v) kind(Cell(rows, v), prepared[v]);
  }
}

// A Kind is built from the FamilyRows, is called with each Cell, and has a static `draw`.
template <typename Kind>
void family_terms(const FamilyRows& given) {
  FamilyRows rows = given;
  const Kind kind(rows);
  for (int visit = 0; visit < rows.visits; ++visit) {
    visit_terms(kind, rows);
    rows.observed += rows.data_step;
    rows.data += rows.data_step;
    rows.eta += rows.term_step;
    rows.slope += rows.term_step;
    rows.curvature += rows.term_step;
  }
}

template <typename Kind>
constexpr Family family(const char* name, Extra extra = Extra::kLog) {
  return {name, extra, family_terms<Kind>, Kind::draw};
}

}  // namespace
}  // namespace trajmix

#endif
