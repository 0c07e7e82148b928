#include "core/blocks/mixed.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

namespace trajmix {

void MixedData::describe(int subject, DesignKey& key) const {
  key.visits += visits(subject);
  for (int visit = offsets[subject]; visit < offsets[subject + 1]; ++visit) {
    // One hash of a sum is much faster than one for each value, and a clash only costs speed.
    double sum = (time == nullptr ? 0 : time[visit]) + (occasion == nullptr ? 0 : occasion[visit]);
    for (int j = 0; j < x.columns; ++j) sum = 1.1 * sum + x(visit, j);
    for (int j = 0; j < z.columns; ++j) sum = 1.1 * sum + z(visit, j);
    key.add(sum);
  }
}

void Mixed::pack(const Subjects& subjects, Worker& worker,
                 const std::function<PackedChunk(int)>& build) {
  storage_.resize(subjects.chunks());
  chunks_.resize(subjects.chunks());
  worker.for_each(subjects.chunks(), [&](int index, Worker& /*helper*/) {
    PackedChunk packed = build(index);
    storage_[index] = std::move(packed.rows);
    const Row* design = storage_[index].data();
    chunks_[index] = {design, design + packed.design_rows, packed.visits,
                      is_uniform(design, packed.design_rows)};
  });
  for (const MixedChunk& chunk : chunks_) most_visits_ = std::max(most_visits_, chunk.visits);
}

void Mixed::prefetch(int index) const {
  constexpr int kLine = 8;
  if (index == static_cast<int>(chunks_.size()) || chunks_[index].uniform) return;
  for (const Row& row : storage_[index]) {
    for (int lane = 0; lane < kChunk; lane += kLine) __builtin_prefetch(&row[lane], 0, 2);
  }
}

void Mixed::add_information(const double* sums, int classes, const InformationSink& sink) const {
  const MixedShape& s = shape();
  for (int k = 0; k < classes; ++k) {
    for (int a = 0; a < s.fixed; ++a) {
      for (int b = 0; b <= a; ++b) sink(a, k, b, k, *sums++);
    }
    for (int a = 0; a < s.joint_variances(); ++a) {
      for (int b = 0; b <= a; ++b) sink(s.fixed + a, k, s.fixed + b, k, *sums++);
    }
    for (int row = s.residual_sd(); row < s.width(); ++row) sink(row, k, row, k, *sums++);
  }
}

void Mixed::reach(const double* parameters, double* distance) const {
  const MixedShape& s = shape();
  std::fill_n(distance, s.fixed, std::numeric_limits<double>::infinity());
  s.effects().reach(parameters + s.fixed, distance + s.fixed);
  for (int row = s.process_sd(); row < s.width(); ++row) distance[row] = std::abs(parameters[row]);
}

void Mixed::revive(double* parameters) const {
  const MixedShape& s = shape();
  double squares = 0;
  for (int row = s.residual_sd(); row < s.width(); ++row) squares += std::pow(parameters[row], 2);
  const double noise = std::sqrt(squares / s.occasions + std::pow(parameters[s.process_sd()], 2));
  s.effects().revive(noise, parameters + s.fixed);
  for (int row = s.residual_sd(); row < s.width(); ++row) lift(parameters[row], 4 * kStuck * noise);
  lift(parameters[s.process_sd()], 2 * kStuck * noise);
  // Correlations from 0.99 down to 0.1 across a typical gap.
  parameters[s.root_decay()] = std::clamp(std::abs(parameters[s.root_decay()]), 0.1, 1.5);
}

void Mixed::simulate(const double* parameters, int subject, Random& random, double* values) const {
  const MixedShape& s = shape();
  const std::array<double, kMostRandomEffects> effects =
      s.effects().draw(parameters + s.fixed, random);
  const double decay = std::pow(parameters[s.root_decay()], 2);
  const int first = data_.offsets[subject];
  double process = 0;
  for (int visit = first; visit < data_.offsets[subject + 1]; ++visit) {
    if (s.process == Process::kAutoregressive) {
      const double carried = visit == first ? 0 : std::exp(-decay * data_.gap(subject, visit));
      process = carried * process + std::sqrt(1 - carried * carried) * random.normal();
    } else if (s.process == Process::kBrownian) {
      process += std::sqrt(data_.gap(subject, visit)) * random.normal();
    }
    const int occasion = data_.occasion == nullptr ? 0 : data_.occasion[visit];
    double value = parameters[s.process_sd()] * process +
                   parameters[s.residual_sd() + occasion] * random.normal();
    for (int j = 0; j < s.fixed; ++j) value += data_.x(visit, j) * parameters[j];
    for (int j = 0; j < s.random; ++j) value += data_.z(visit, j) * effects[j];
    values[visit] = value;
  }
}

}  // namespace trajmix
