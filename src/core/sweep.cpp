#include "core/sweep.h"

#include <algorithm>
#include <cstdint>
#include <limits>

namespace trajmix {
namespace {

constexpr int kMostSegments = 128;

int least_segment_chunks(const Model& model) {
  int least = 1;
  for (const Model::Member& member : model.members()) {
    least = std::max(least, member.part->least_segment_chunks());
  }
  // The parts count chunks of units.
  return std::max(1, least / (model.units().chunks() / model.subjects().chunks()));
}

}  // namespace

SweepPlan::SweepPlan(const Model& model, int classes, bool with_information, bool by_subject)
    : model(&model),
      classes(classes),
      columns(classes * model.nodes()),
      with_information(with_information),
      by_subject(by_subject),
      log_likelihood_sum(model.width() * classes),
      size_sums(log_likelihood_sum + 1),
      minima(size_sums + classes),
      minima_end(minima + static_cast<int>(model.members().size()) * classes),
      sums(minima_end),
      subject_score_rows((model.units().waves(0) + 1) * columns + classes + 2),
      rows(subject_score_rows + (by_subject ? model.width() * classes : 0)) {
  for (const Model::Member& member : model.members()) {
    information_sums.push_back(sums);
    scratch_rows.push_back(rows);
    sums += with_information ? member.part->information_sums(member.margin.count(classes)) : 0;
    rows += member.part->scratch_rows(member.margin.count(classes));
  }
}

Sweep::Sweep(const SweepPlan& plan, const double* table, Worker& worker)
    : plan_(plan), table_(table) {
  if (static_cast<int>(worker.rows.size()) < plan.rows) worker.rows.resize(plan.rows);
  worker.sums.assign(plan.sums, LaneSum{});
  rows_ = worker.rows.data();
  sums_ = worker.sums.data();
  for (int i = plan.minima; i < plan.minima_end; ++i) {
    sums_[i].fill(std::numeric_limits<double>::infinity());
  }
  entered_ = rows_;
  margin_ = entered_ + plan.classes;
  log_likelihood_ = margin_ + plan.columns;
  log_entry_ = log_likelihood_ + 1;
  joint_ = log_entry_ + 1;
  for (int i = 0; i < members(); ++i) plan.model->members()[i].part->begin(pass(i, 0));
  is_tabulated_ = plan.model->chain() != nullptr && members() == 3 &&
                  plan.model->members()[1].block->tabulate(pass(1, 0));
}

Pass Sweep::pass(int member, int chunk) const {
  const Model::Member& placed = plan_.model->members()[member];
  const bool informs = plan_.with_information && !placed.selects;
  const int minima = plan_.minima + member * plan_.classes;
  return {chunk,
          {table_ + placed.first_row, plan_.model->width() * placed.margin.step,
           placed.margin.count(plan_.classes)},
          rows_ + plan_.scratch_rows[member],
          sums_ + placed.first_row,
          plan_.by_subject ? rows_ + plan_.subject_score_rows + placed.first_row : nullptr,
          informs ? sums_ + plan_.information_sums[member] : nullptr,
          sums_ + minima};
}

// An action gets the block, its pass, and the number of rows that it has for the plan's columns.
template <typename Action>
void Sweep::for_blocks(bool selects, int unit, Action action) {
  for (int i = 1; i < members(); ++i) {
    const Model::Member& member = plan_.model->members()[i];
    if (member.block == nullptr || member.selects != selects) continue;
    action(member, pass(i, unit), member.margin.count(plan_.classes) * member.block->nodes());
  }
}

void Sweep::add_log_densities(bool selects, int unit, Row* into) {
  const Kernels& kernels = plan_.model->kernels();
  for_blocks(selects, unit, [&](const Model::Member& member, const Pass& pass, int rows) {
    if (rows == plan_.columns) return member.block->add_log_density(pass, into);
    kernels.clear(margin_, rows);
    member.block->add_log_density(pass, margin_);
    for (int k = 0; k < plan_.columns; ++k)
      kernels.add(margin_[member.margin.value(k) % rows], into[k]);
  });
}

void Sweep::add_block_scores(bool selects, int unit, const Row* weight) {
  const Kernels& kernels = plan_.model->kernels();
  for_blocks(selects, unit, [&](const Model::Member& member, const Pass& pass, int rows) {
    // Other waves have passed through the block since this one's densities.
    if (plan_.model->chain() != nullptr && member.block->keeps_chunk()) {
      kernels.clear(margin_, rows);
      member.block->add_log_density(pass, margin_);
    }
    if (rows == plan_.columns) return member.block->add_scores(pass, weight);
    kernels.clear(margin_, rows);
    for (int k = 0; k < plan_.columns; ++k)
      kernels.add(weight[k], margin_[member.margin.value(k) % rows]);
    member.block->add_scores(pass, margin_);
  });
}

void Sweep::infer(int chunk, int log_waves, Row* joint, Row& log_likelihood) {
  const Model& model = *plan_.model;
  for (int node = 0; node < model.nodes(); ++node) {
    model.structure().add_log_density(pass(0, chunk), joint + std::ptrdiff_t{node} * plan_.classes);
  }
  if (model.chain() != nullptr)
    return model.chain()->infer(chain_pass(chunk), log_waves, joint, log_likelihood);
  model.structure().infer(pass(0, chunk), joint, log_likelihood);
}

void Sweep::find_densities(int chunk, int log_waves) {
  const Subjects& units = plan_.model->units();
  for (int wave = 0; wave < units.waves(chunk); ++wave) {
    const int unit = units.first_wave(chunk) + wave;
    plan_.model->kernels().clear(wave_rows(wave), plan_.columns);
    if (wave < log_waves) {
      add_log_densities(false, unit, wave_rows(wave));
    } else {
      plan_.model->members()[1].block->add_density(pass(1, unit), wave_rows(wave));
    }
  }
}

const Row* Sweep::densities(int chunk) {
  find_densities(chunk, plan_.model->units().waves(chunk));
  return joint_;
}

const Row* Sweep::priors(int chunk) {
  Row* const rows = plan_.model->chain() != nullptr ? joint_ : entered_;
  plan_.model->kernels().clear(rows, plan_.model->units().waves(chunk) * plan_.columns);
  add_log_densities(true, chunk, rows);
  infer(chunk, plan_.model->units().waves(chunk), rows, *log_entry_);
  return rows;
}

const Row* Sweep::posteriors(int chunk) {
  const int log_waves = is_tabulated_ ? 1 : plan_.model->units().waves(chunk);
  find_densities(chunk, log_waves);
  infer(chunk, log_waves, joint_, *log_likelihood_);
  if (plan_.model->has_selection()) {
    priors(chunk);
    for (int lane = 0; lane < kChunk; ++lane) (*log_likelihood_)[lane] -= (*log_entry_)[lane];
  }
  return joint_;
}

void Sweep::assume(int chunk, const Assignment& assignment) {
  const Subjects& units = plan_.model->units();
  if (plan_.model->chain() == nullptr) {
    densities(chunk);
    priors(chunk);
    assignment(chunk, joint_);
  } else {
    // A chain takes them as strong evidence, and so finds the transitions that go with them.
    constexpr double kEvidence = 4;
    for (int wave = 0; wave < units.waves(chunk); ++wave) {
      assignment(units.first_wave(chunk) + wave, margin_);
      for (int k = 0; k < plan_.columns; ++k) {
        const Row& given = margin_[k % plan_.classes];
        std::transform(given.begin(), given.end(), wave_rows(wave)[k].begin(),
                       [](double p) { return kEvidence * p; });
      }
    }
    infer(chunk, units.waves(chunk), joint_, *log_likelihood_);
  }
  log_likelihood_->fill(0);
}

const Row* Sweep::by_class(const Row* rows, int wave) {
  rows += std::ptrdiff_t{wave} * plan_.columns;
  if (plan_.columns == plan_.classes) return rows;
  plan_.model->kernels().clear(margin_, plan_.classes);
  for (int k = 0; k < plan_.columns; ++k)
    plan_.model->kernels().add(rows[k], margin_[k % plan_.classes]);
  return margin_;
}

void Sweep::clear_subject_scores() {
  plan_.model->kernels().clear(rows_ + plan_.subject_score_rows,
                               plan_.model->width() * plan_.classes);
}

void Sweep::add_scores(int chunk, const Row& weight) {
  const Model& model = *plan_.model;
  if (plan_.by_subject) clear_subject_scores();
  model.kernels().weigh(weight, log_likelihood_, 1, sums_ + plan_.log_likelihood_sum);
  for (int wave = 0; wave < model.units().waves(chunk); ++wave) {
    for (int first = 0; first < plan_.columns; first += plan_.classes) {
      model.kernels().weigh(weight, wave_rows(wave) + first, plan_.classes,
                            sums_ + plan_.size_sums);
    }
    add_block_scores(false, model.units().first_wave(chunk) + wave, wave_rows(wave));
  }
  model.structure().add_scores(pass(0, chunk), by_class(joint_, 0));
  if (model.chain() != nullptr) model.chain()->add_scores(chain_pass(chunk), &weight);
  if (!model.has_selection()) return;
  for (int k = 0; k < plan_.classes; ++k) {
    for (int lane = 0; lane < kChunk; ++lane) entered_[k][lane] *= -weight[lane];
  }
  Pass uninformative = pass(0, chunk);
  uninformative.information = nullptr;
  model.structure().add_scores(uninformative, entered_);
  add_block_scores(true, chunk, entered_);
}

void Sweep::find_wave_scores(int chunk, int wave) {
  clear_subject_scores();
  add_block_scores(false, plan_.model->units().first_wave(chunk) + wave, wave_rows(wave));
}

void Sweep::flush(double* totals) {
  for (int i = 0; i < members(); ++i) plan_.model->members()[i].part->end(pass(i, 0));
  for (int i = 0; i < plan_.sums; ++i) totals[i] = sums_[i].total();
  for (int i = plan_.minima; i < plan_.minima_end; ++i) {
    totals[i] = *std::min_element(sums_[i].begin(), sums_[i].end());
  }
}

Segments::Segments(int chunks, int least_chunks)
    : chunks_(chunks), count_(std::clamp(chunks / least_chunks, 1, kMostSegments)) {}

Segments::Segments(const Model& model)
    : Segments(model.subjects().chunks(), least_segment_chunks(model)) {}

int Segments::begin(int segment) const {
  return static_cast<int>(static_cast<std::int64_t>(segment) * chunks_ / count_);
}

}  // namespace trajmix
