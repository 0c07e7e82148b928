#include "core/structures/chain.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace trajmix {

void ChainData::describe(int subject, DesignKey& key) const {
  key.visits = offsets[subject + 1] - offsets[subject];
  for (int unit = offsets[subject] + 1; unit < offsets[subject + 1]; ++unit) {
    if (gap != nullptr) key.add(gap[unit]);
    for (int j = 1; j < x.columns; ++j) key.add(x(unit, j));
  }
}

Chain::Chain(const ChainData& data, const Subjects& subjects, const Kernels& kernels)
    : kernels_(kernels),
      shape_(data.shape),
      units_(subjects, data.offsets),
      rows_(static_cast<std::size_t>(units_.chunks()) * (2 + data.x.columns)) {
  shape_.most_waves = units_.waves(0);
  Row* rows = rows_.data();
  for (int index = 0; index < units_.chunks(); ++index, rows += 2 + data.x.columns) {
    for (int lane = 0; lane < kChunk; ++lane) {
      const int unit = units_.at(index, lane);
      rows[0][lane] = lane < units_.filled(index) ? 1 : 0;
      rows[1][lane] = data.gap == nullptr ? 1 : data.gap[unit];
      for (int j = 0; j < data.x.columns; ++j) rows[2 + j][lane] = data.x(unit, j);
    }
    waves_.push_back({rows, rows + 1, rows + 2, 0, -1});
  }
  find_patterns(subjects.chunks());
}

void Chain::find_patterns(int chunks) {
  std::map<std::vector<double>, int> numbers;
  for (int index = 0; index < chunks; ++index) {
    for (int w = 1; w < units_.waves(index); ++w) {
      WaveChunk& wave = waves_[units_.first_wave(index) + w];
      wave.set = shape_.sets > 1 ? w - 1 : 0;
      if (!is_uniform(wave.gap, 1) || !is_uniform(wave.x, shape_.columns())) continue;
      std::vector<double> key{static_cast<double>(wave.set), (*wave.gap)[0]};
      for (int j = 0; j < shape_.columns(); ++j) key.push_back(wave.x[j][0]);
      const auto [place, is_new] = numbers.emplace(key, shape_.patterns);
      wave.pattern = place->second;
      if (is_new) patterns_.push_back(wave);
      shape_.patterns = static_cast<int>(patterns_.size());
    }
  }
}

void Chain::begin(const Pass& pass) const {
  const ChainScratch own = scratch(pass);
  for (int pattern = 0; pattern < shape_.patterns; ++pattern) {
    for (int type = 0; type < shape_.movers; ++type) own.is_found(type, pattern) = 0;
  }
  for (int k = 0; k < pass.parameters.classes; ++k) {
    const double* logits = pass.parameters.of(k);
    for (int type = 0; type < shape_.types; ++type) {
      double inverse = 1;
      for (int other = 0; other < shape_.types; ++other) {
        if (other != type) inverse += std::exp(logits[other] - logits[type]);
      }
      own.type_prior(type)[k].fill(1 / inverse);
    }
  }
}

void Chain::end(const Pass& pass) const {
  kernels_.chain_pattern_scores(shape_, {patterns_.data(), shape_.patterns}, pass);
}

void Chain::infer(const Pass& pass, int log_waves, Row* joint, Row& log_likelihood) const {
  kernels_.chain_infer(shape_, chunk(pass.chunk), pass, log_waves, joint, log_likelihood);
}

void Chain::add_scores(const Pass& pass, const Row* weight) const {
  kernels_.chain_scores(shape_, chunk(pass.chunk), pass, *weight);
}

void Chain::add_information(const double* sums, int classes, const InformationSink& sink) const {
  for (int type = 0; type < shape_.type_rows(); ++type) {
    for (int k = 0; k < classes; ++k) sink(type, k, type, k, *sums++);
  }
  for (int set = 0; set < shape_.movers * shape_.sets; ++set) {
    for (int cell = 0; cell < classes * classes; ++cell) {
      const int from = cell / classes;
      const int to = cell % classes;
      for (int j = 0; j < shape_.columns(); ++j) {
        for (int l = 0; l <= j; ++l) {
          sink(shape_.row(set, from, j), to, shape_.row(set, from, l), to, *sums++);
        }
      }
    }
  }
}

void Chain::reach(const double* /*parameters*/, double* distance) const {
  std::fill_n(distance, width(), 3.0);
}

void Chain::revive(double* parameters) const {
  constexpr double kFarthest = 4;
  for (int row = 0; row < width(); ++row) {
    parameters[row] = std::clamp(parameters[row], -kFarthest, kFarthest);
  }
}

void Chain::set_shares(const std::vector<double>& shares, double* table, int stride) const {
  for (std::size_t to = 0; to < shares.size(); ++to, table += stride) {
    std::fill_n(table, width(), 0.0);
    for (int set = 0; set < shape_.movers * shape_.sets; ++set) {
      // Equal types would be a saddle point.
      const int type = set / shape_.sets;
      const double moving = (1.0 + type) / (1 + shape_.movers);
      for (int from = 0; from < shape_.statuses; ++from) {
        const double staying = from == static_cast<int>(to) ? 1 - moving : 0;
        table[shape_.row(set, from, 0)] = std::log(staying + moving * shares[to]);
      }
    }
  }
}

double Chain::transition(const Pass& pass, int type, int wave, int from, int to, int lane) const {
  if (type >= shape_.movers) return from == to ? 1 : 0;
  const int side = pass.parameters.classes;
  const int lanes = kernels_.lanes;
  const int cell = (from * side + to) * lanes;
  const int pattern = chunk(pass.chunk).wave[wave].pattern;
  if (pattern >= 0) return scratch(pass).matrix(type, pattern)[cell];
  return scratch(pass).transitions(type,
                                   wave)[lane / lanes * side * side * lanes + cell + lane % lanes];
}

double Chain::type_probability(const Pass& pass, int type, int status) const {
  return scratch(pass).type_prior(type)[status][0];
}

}  // namespace trajmix
