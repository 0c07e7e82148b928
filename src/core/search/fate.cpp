#include "core/search/fate.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace trajmix {
namespace {

// As a fraction of the outcome's variance; rounding error takes over below it.
constexpr double kLeastVariance = 1e-12;
constexpr double kEmpty = 0.5;
// The root mean square difference in log density below which two classes are one.
constexpr double kAlike = 0.02;
constexpr int kChunksCompared = 4;

bool has_duplicate(const Likelihood& likelihood, const Evaluation& at, Worker& worker) {
  const int classes = likelihood.layout().classes();
  const int chunks = likelihood.model().subjects().chunks();
  const int compared = std::min(chunks, kChunksCompared);
  const Table table = likelihood.layout().table(at.theta);
  const SweepPlan plan(likelihood.model(), classes, false, false);
  Sweep sweep(plan, table.data(), worker);
  std::vector<double> squares(triangle(classes - 1));
  for (int i = 0; i < compared; ++i) {
    const Row* density = sweep.densities(i * (chunks / compared));
    for (int k = 1; k < classes; ++k) {
      for (int l = 0; l < k; ++l) {
        for (int lane = 0; lane < kChunk; ++lane) {
          squares[lower(k - 1, l)] += std::pow(density[k][lane] - density[l][lane], 2);
        }
      }
    }
  }
  return std::any_of(squares.begin(), squares.end(),
                     [&](double sum) { return sum < kAlike * kAlike * compared * kChunk; });
}

// Zero unless classes have their own variances. Only the blocks on `margin` count.
double least_class_size(const Likelihood& likelihood, const Model::Margin& margin,
                        const Bounds& bounds) {
  const Model& model = likelihood.model();
  bool has_own_variance = false;
  int own = 0;
  for (const Model::Member& member : model.members()) {
    if (member.block == nullptr || member.selects || member.margin.step != margin.step) continue;
    for (int row = member.first_row; row < member.first_row + member.part->width(); ++row) {
      if (!likelihood.layout().is_specific(row)) continue;
      ++own;
      has_own_variance = has_own_variance || model.is_spread(row);
    }
  }
  return has_own_variance ? own + bounds.spare_subjects : 0;
}

// A combination of two class variables may well be empty; a value of one may not.
Fate judge_sizes(const Likelihood& likelihood, const Eigen::VectorXd& sizes, const Bounds& bounds) {
  const int classes = likelihood.layout().classes();
  Fate fate = Fate::kConverged;
  for (const Model::Member& member : likelihood.model().members()) {
    if (member.block == nullptr) continue;
    Eigen::VectorXd totals = Eigen::VectorXd::Zero(member.margin.count(classes));
    for (int k = 0; k < classes; ++k) totals[member.margin.value(k)] += sizes[k];
    if (totals.minCoeff() < kEmpty) return Fate::kEmptyClass;
    if (totals.minCoeff() < least_class_size(likelihood, member.margin, bounds))
      fate = Fate::kSmallClass;
  }
  return fate;
}

}  // namespace

const char* name_of(Fate fate) {
  static constexpr std::array<const char*, 8> kNames = {
      "converged",   "not converged", "duplicate class",     "empty class",
      "small class", "dropped",       "degenerate variance", "failed"};
  return kNames[static_cast<std::size_t>(fate)];
}

bool is_degenerate(const Evaluation& at, const Bounds& bounds) {
  return at.variance_ratio < bounds.variance_ratio || at.least_variance < kLeastVariance;
}

Fate judge(const Likelihood& likelihood, const Evaluation& at, const Bounds& bounds, Fate otherwise,
           Worker& worker) {
  if (!std::isfinite(at.log_likelihood)) return Fate::kFailed;
  if (is_degenerate(at, bounds)) return Fate::kDegenerate;
  if (otherwise == Fate::kDropped || likelihood.layout().classes() == 1) return otherwise;
  const Fate by_size = judge_sizes(likelihood, at.class_sizes, bounds);
  if (by_size == Fate::kEmptyClass) return by_size;
  if (has_duplicate(likelihood, at, worker)) return Fate::kDuplicateClass;
  return by_size == Fate::kSmallClass ? by_size : otherwise;
}

}  // namespace trajmix
