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
  return least;
}

}  // namespace

SweepPlan::SweepPlan(const Model& model, int classes, bool with_information, bool by_subject)
    : model(&model),
      classes(classes),
      with_information(with_information),
      by_subject(by_subject),
      log_likelihood_sum(model.width() * classes),
      size_sums(log_likelihood_sum + 1),
      minima(size_sums + classes),
      minima_end(minima + static_cast<int>(model.members().size()) * classes),
      sums(minima_end),
      subject_score_rows(3 * classes + 2),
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
  joint_ = rows_;
  entered_ = joint_ + plan.classes;
  margin_ = entered_ + plan.classes;
  log_likelihood_ = margin_ + plan.classes;
  log_entry_ = log_likelihood_ + 1;
  for (int i = 0; i < members(); ++i) plan.model->members()[i].part->begin(pass(i, 0));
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

template <typename Action>
void Sweep::for_parts(Factor factor, int chunk, Action action) {
  for (int i = 0; i < members(); ++i) {
    const Model::Member& member = plan_.model->members()[i];
    const Factor of_block = member.selects ? Factor::kSelection : Factor::kOutcomes;
    if (factor == (i == 0 ? Factor::kStructure : of_block)) action(member, pass(i, chunk));
  }
}

void Sweep::add_log_densities(Factor factor, int chunk, Row* into) {
  const Kernels& kernels = plan_.model->kernels();
  for_parts(factor, chunk, [&](const Model::Member& member, const Pass& pass) {
    if (member.margin.size == 0) return member.part->add_log_density(pass, into);
    kernels.clear(margin_, member.margin.size);
    member.part->add_log_density(pass, margin_);
    for (int k = 0; k < plan_.classes; ++k) kernels.add(margin_[member.margin.value(k)], into[k]);
  });
}

void Sweep::add_scores(Factor factor, int chunk, const Row* weight) {
  const Kernels& kernels = plan_.model->kernels();
  for_parts(factor, chunk, [&](const Model::Member& member, const Pass& pass) {
    if (member.margin.size == 0) return member.part->add_scores(pass, weight);
    kernels.clear(margin_, member.margin.size);
    for (int k = 0; k < plan_.classes; ++k) kernels.add(weight[k], margin_[member.margin.value(k)]);
    member.part->add_scores(pass, margin_);
  });
}

const Row* Sweep::densities(int chunk) {
  plan_.model->kernels().clear(joint_, plan_.classes);
  add_log_densities(Factor::kOutcomes, chunk, joint_);
  return joint_;
}

const Row* Sweep::priors(int chunk) {
  plan_.model->kernels().clear(entered_, plan_.classes);
  add_log_densities(Factor::kStructure, chunk, entered_);
  add_log_densities(Factor::kSelection, chunk, entered_);
  plan_.model->structure().infer(pass(0, chunk), entered_, *log_entry_);
  return entered_;
}

const Row* Sweep::posteriors(int chunk) {
  densities(chunk);
  add_log_densities(Factor::kStructure, chunk, joint_);
  plan_.model->structure().infer(pass(0, chunk), joint_, *log_likelihood_);
  if (plan_.model->has_selection()) {
    priors(chunk);
    for (int lane = 0; lane < kChunk; ++lane) (*log_likelihood_)[lane] -= (*log_entry_)[lane];
  }
  return joint_;
}

void Sweep::assume(int chunk, const Row* probabilities) {
  densities(chunk);
  priors(chunk);
  std::copy_n(probabilities, plan_.classes, joint_);
  log_likelihood_->fill(0);
}

void Sweep::add_scores(int chunk, const Row& weight) {
  const Kernels& kernels = plan_.model->kernels();
  if (plan_.by_subject) {
    kernels.clear(rows_ + plan_.subject_score_rows, plan_.model->width() * plan_.classes);
  }
  kernels.weigh(weight, log_likelihood_, 1, sums_ + plan_.log_likelihood_sum);
  kernels.weigh(weight, joint_, plan_.classes, sums_ + plan_.size_sums);
  add_scores(Factor::kStructure, chunk, joint_);
  add_scores(Factor::kOutcomes, chunk, joint_);
  if (!plan_.model->has_selection()) return;
  for (int k = 0; k < plan_.classes; ++k) {
    for (int lane = 0; lane < kChunk; ++lane) entered_[k][lane] *= -weight[lane];
  }
  Pass uninformative = pass(0, chunk);
  uninformative.information = nullptr;
  plan_.model->structure().add_scores(uninformative, entered_);
  add_scores(Factor::kSelection, chunk, entered_);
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
