#include "core/prior.h"

#include <algorithm>
#include <cmath>

namespace trajmix {
namespace {

using Values = Eigen::Ref<Eigen::VectorXd>;

// Each of these returns a term's log density, and replaces the forms by its slopes in them.

double dirichlet(double shape, Values forms, Values curvature) {
  const auto count = static_cast<double>(forms.size());
  forms.array() -= forms.maxCoeff();
  const double sum = forms.sum();
  for (Eigen::Index i = 0; i < forms.size(); ++i) forms[i] = std::exp(forms[i]);
  const double total = forms.sum();
  forms /= total;
  curvature = shape * count * forms.array() * (1 - forms.array());
  forms = shape * (1 - count * forms.array());
  return shape * (sum - count * std::log(total));
}

double of_scale(const PriorTerm& term, Values forms, Values curvature) {
  const Eigen::Index others = forms.size() - 1;
  const double squares = others == 0 ? 1 : forms.tail(others).squaredNorm();
  const double log_scale = forms[0] + 0.5 * std::log(squares);
  const bool is_half_normal = term.kind == PriorTerm::Kind::kHalfNormal;
  const double distance = is_half_normal ? std::exp(log_scale) : log_scale / term.spread;
  forms[0] = term.shape - distance * (is_half_normal ? distance : 1 / term.spread);
  forms.tail(others) *= forms[0] / squares;
  curvature.tail(others) /= squares;
  return term.shape * log_scale - 0.5 * distance * distance;
}

double log_density(const PriorTerm& term, Values forms, Values curvature) {
  curvature.setOnes();
  if (term.kind == PriorTerm::Kind::kNormal) {
    forms = -forms;
    return -0.5 * forms.squaredNorm();
  }
  if (term.kind == PriorTerm::Kind::kPower) {
    const double sum = forms.sum();
    forms.setOnes();
    return sum;
  }
  if (term.kind == PriorTerm::Kind::kDirichlet) return dirichlet(term.shape, forms, curvature);
  return of_scale(term, forms, curvature);
}

double feature(const PriorTerm::Cell& cell, const Table& table) {
  return cell.is_logged ? std::log(std::abs(table[cell.number])) : table[cell.number];
}

double feature_slope(const PriorTerm::Cell& cell, const Table& table) {
  return cell.is_logged ? 1 / table[cell.number] : 1;
}

void add_curvature(const PriorTerm& term, const Values& curvature, const Layout& layout,
                   const Table& table, Eigen::MatrixXd& information) {
  const auto count = static_cast<int>(term.cells.size());
  for (int i = 0; i < count; ++i) {
    const int row = layout.index(term.cells[i].number);
    for (int j = 0; row >= 0 && j < count; ++j) {
      const int column = layout.index(term.cells[j].number);
      if (column < 0) continue;
      information(row, column) +=
          term.weights.col(i).cwiseProduct(curvature).dot(term.weights.col(j)) *
          feature_slope(term.cells[i], table) * feature_slope(term.cells[j], table);
    }
  }
}

double base_of(const PriorUnit& unit, const Table& table) {
  double sum = 0;
  for (const int cell : unit.cells)
    sum += unit.is_exponential ? std::exp(table[cell]) : table[cell] * table[cell];
  return sum;
}

double size_of(const PriorUnit& unit, const Table& table) {
  return unit.factor * std::pow(base_of(unit, table), unit.power);
}

// Takes `slopes` in the parameters that a unit counts to those in the table's own.
void leave_unit(const PriorUnit& unit, const Layout& layout, const Table& table,
                Eigen::VectorXd& slopes) {
  const double size = size_of(unit, table);
  std::vector<bool> is_done(layout.size());
  double of_log_size = 0;
  for (const int cell : unit.counted) {
    const int parameter = layout.index(cell);
    if (parameter < 0 || is_done[parameter]) continue;
    is_done[parameter] = true;
    slopes[parameter] /= size;
    of_log_size -= slopes[parameter] * table[cell];
  }
  for (const int cell : unit.cells) {
    if (layout.index(cell) < 0) continue;
    slopes[layout.index(cell)] +=
        of_log_size * unit.power *
        (unit.is_exponential ? 1 : 2 * table[cell] / base_of(unit, table));
  }
}

}  // namespace

double Prior::add(const Layout& layout, const Table& table, Eigen::VectorXd& gradient,
                  Eigen::MatrixXd& information) const {
  Table counted = table;
  for (const PriorUnit& unit : units_) {
    const double size = size_of(unit, table);
    for (const int cell : unit.counted) counted[cell] /= size;
  }
  Eigen::VectorXd slopes = Eigen::VectorXd::Zero(gradient.size());
  const double total = add_terms(layout, counted, slopes, information);
  for (const PriorUnit& unit : units_) leave_unit(unit, layout, table, slopes);
  gradient += slopes;
  return total;
}

double Prior::add_terms(const Layout& layout, const Table& table, Eigen::VectorXd& gradient,
                        Eigen::MatrixXd& information) const {
  Eigen::Index most_forms = 0;
  for (const PriorTerm& term : terms_) most_forms = std::max(most_forms, term.offsets.size());
  Eigen::MatrixX2d scratch(most_forms, 2);
  double total = 0;
  for (const PriorTerm& term : terms_) {
    const auto count = static_cast<int>(term.cells.size());
    Values forms = scratch.col(0).head(term.offsets.size());
    const Values curvature = scratch.col(1).head(term.offsets.size());
    forms = term.offsets;
    for (int i = 0; i < count; ++i) forms += feature(term.cells[i], table) * term.weights.col(i);
    total += log_density(term, forms, curvature);
    for (int i = 0; i < count; ++i) {
      const int parameter = layout.index(term.cells[i].number);
      if (parameter < 0) continue;
      gradient[parameter] += term.weights.col(i).dot(forms) * feature_slope(term.cells[i], table);
    }
    if (information.size() > 0) add_curvature(term, curvature, layout, table, information);
  }
  return total;
}

std::vector<int> Prior::logged_parameters(const Layout& layout) const {
  std::vector<int> logged;
  for (const PriorTerm& term : terms_) {
    for (const PriorTerm::Cell& cell : term.cells) {
      if (cell.is_logged && layout.index(cell.number) >= 0)
        logged.push_back(layout.index(cell.number));
    }
  }
  std::sort(logged.begin(), logged.end());
  logged.erase(std::unique(logged.begin(), logged.end()), logged.end());
  return logged;
}

}  // namespace trajmix
