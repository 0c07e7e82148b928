#include "core/sequences/measure.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace trajmix::sequences {
namespace {

// What pairing two states saves over deleting one and inserting the other. The cheapest edits are
// the alignment that saves most, and that recursion has one addition where the usual one has three.
std::vector<double> pairing_gains(const Costs& costs) {
  const int states = costs.substitution.states;
  std::vector<double> gains;
  for (int a = 0; a < states; ++a) {
    for (int b = 0; b < states; ++b) {
      const double substitution = costs.substitution.values[a * states + b];
      gains.push_back(std::max(0.0, costs.indel[a] + costs.indel[b] - substitution));
    }
  }
  return gains;
}

std::vector<double> diagonal_matrix(int states, double value) {
  std::vector<double> matrix(static_cast<std::size_t>(states) * states);
  for (int a = 0; a < states; ++a) matrix[a * states + a] = value;
  return matrix;
}

// The least multiplier up to `most` that makes every gain a whole number, or 0.
int whole_multiplier(const std::vector<double>& gains, double most) {
  for (int multiplier = 1; multiplier <= std::min(most, 1000.0); ++multiplier) {
    const auto is_whole = [multiplier](double gain) {
      return std::abs(gain * multiplier - std::round(gain * multiplier)) <=
             1e-14 * gain * multiplier;
    };
    if (std::all_of(gains.begin(), gains.end(), is_whole)) return multiplier;
  }
  return 0;
}

}  // namespace

Measure::Measure(Comparison comparison, const Costs& costs, Scaling scaling,
                 PeriodCosts period_costs, int longest, const SequenceKernels& kernels)
    : comparison_(comparison),
      costs_(costs),
      scaling_(scaling),
      period_costs_(period_costs),
      kernel_(kernels.sum_by_period) {
  if (comparison == Comparison::kEdits) choose_alignment(longest, kernels);
  if (comparison == Comparison::kSubsequences) {
    gains_ = diagonal_matrix(costs.substitution.states, 1);
    kernel_ = kernels.count_matching;
  }
}

// The narrowest lanes that give the exact answer.
void Measure::choose_alignment(int longest, const SequenceKernels& kernels) {
  gains_ = pairing_gains(costs_);
  if (gains_ == diagonal_matrix(costs_.substitution.states, gains_[0])) {
    kernel_ = kernels.longest_common;
    unit_ = gains_[0];
    return;
  }
  const double largest = *std::max_element(gains_.begin(), gains_.end()) * std::max(longest, 1);
  const int multiplier =
      whole_multiplier(gains_, std::numeric_limits<std::int16_t>::max() / largest);
  kernel_ = multiplier > 0 ? kernels.best_whole_alignment : kernels.best_alignment;
  if (multiplier == 0) return;
  for (double& gain : gains_) gain = std::round(gain * multiplier);
  unit_ = 1.0 / multiplier;
}

void Measure::score(const Batch& batch, Worker& worker) const {
  const PairTable gains{gains_.data(), costs_.substitution.states, 0};
  kernel_(gains_.empty() ? costs_.substitution : gains, batch, worker);
}

Extent Measure::extent(Sequence sequence, Worker& worker) const {
  double total = 0;
  if (comparison_ == Comparison::kEdits) {
    for (int i = 0; i < sequence.length; ++i) total += costs_.indel[sequence.states[i]];
  } else if (comparison_ == Comparison::kSubsequences) {
    const int shared = 0;
    score({&sequence, 1, &sequence, &shared, 1, &total}, worker);
    total /= 2;
  }
  return {total, sequence.length};
}

void Measure::to_distances(Extent query, const Extent* targets, int count, double* scores) const {
  if (comparison_ == Comparison::kSubsequences) {
    for (int i = 0; i < count; ++i) {
      const double own = query.half_score;
      const double other = targets[i].half_score;
      scores[i] = scaling_ == Scaling::kNone
                      ? std::sqrt(2 * std::max(0.0, own + other - scores[i]))
                      : std::max(0.0, 1 - scores[i] / (2 * std::sqrt(own) * std::sqrt(other)));
    }
    return;
  }
  if (comparison_ == Comparison::kEdits) {
    for (int i = 0; i < count; ++i) {
      const double unpaired = query.half_score + targets[i].half_score;
      const double distance = unpaired - unit_ * scores[i];
      // All that the subtraction leaves of a distance of 0 is rounding error.
      scores[i] = distance > 1e-12 * unpaired ? distance : 0;
    }
  }
  if (scaling_ == Scaling::kNone) return;
  for (int i = 0; i < count; ++i) scores[i] = scaled(scores[i], query.length, targets[i].length);
}

double Measure::scaled(double distance, double first_length, double second_length) const {
  if (distance == 0) return 0;
  const auto [shorter, longer] = std::minmax(first_length, second_length);
  const double largest =
      (longer - shorter) * period_costs_.unpaired + shorter * period_costs_.paired;
  switch (scaling_) {
    case Scaling::kLongest:
      return distance / (longer * period_costs_.unpaired);
    case Scaling::kGeometricMean:
      if (shorter == 0) return 1;
      return 1 - (largest - distance) / (2 * period_costs_.unpaired * std::sqrt(shorter * longer));
    case Scaling::kLargestDistance:
      return distance / largest;
    default:
      return 2 * distance / ((shorter + longer) * period_costs_.bound + distance);
  }
}

}  // namespace trajmix::sequences
