#include "core/by_subject.h"

namespace trajmix {
namespace {

double* column(double* matrix, const Subjects& subjects, int index) {
  return matrix + static_cast<std::ptrdiff_t>(index) * subjects.size();
}

void copy_out(const Row* rows, int count, const Subjects& subjects, int chunk, double* matrix) {
  if (matrix == nullptr) return;
  for (int i = 0; i < count; ++i) {
    double* values = column(matrix, subjects, i);
    for (int lane = 0; lane < subjects.filled(chunk); ++lane) {
      values[subjects.at(chunk, lane)] = rows[i][lane];
    }
  }
}

void add_out(const Row* cells, const Layout& layout, const Subjects& subjects, int chunk,
             double* scores) {
  for (int cell = 0; cell < layout.cells(); ++cell) {
    if (layout.index(cell) < 0) continue;
    double* values = column(scores, subjects, layout.index(cell));
    for (int lane = 0; lane < subjects.filled(chunk); ++lane) {
      values[subjects.at(chunk, lane)] += cells[cell][lane];
    }
  }
}

}  // namespace

void for_chunks(const SweepPlan& plan, const Table& table, Worker& worker,
                const std::function<void(Sweep&, int)>& action) {
  const Segments segments(*plan.model);
  worker.for_each(segments.size(), [&](int segment, Worker& helper) {
    Sweep sweep(plan, table.data(), helper);
    for (int chunk = segments.begin(segment); chunk < segments.end(segment); ++chunk) {
      action(sweep, chunk);
    }
  });
}

void evaluate_subjects(const Model& model, const Layout& layout, const Table& table,
                       const SubjectResults& results, Worker& worker) {
  const Subjects& subjects = model.subjects();
  const int classes = layout.classes();
  Row ones;
  ones.fill(1);
  const SweepPlan plan(model, classes, false, results.scores != nullptr);
  for_chunks(plan, table, worker, [&](Sweep& sweep, int chunk) {
    if (results.prior != nullptr) {
      copy_out(sweep.priors(chunk), classes, subjects, chunk, results.prior);
    }
    if (results.log_density != nullptr) {
      copy_out(sweep.densities(chunk), classes, subjects, chunk, results.log_density);
    }
    copy_out(sweep.posteriors(chunk), classes, subjects, chunk, results.posterior);
    copy_out(&sweep.log_likelihood(), 1, subjects, chunk, results.log_likelihood);
    if (results.scores == nullptr) return;
    sweep.add_scores(chunk, ones);
    add_out(sweep.subject_scores(), layout, subjects, chunk, results.scores);
  });
}

Simulation simulate(const Model& model, const Layout& layout, std::uint64_t seed, Worker& worker) {
  const Subjects& subjects = model.subjects();
  Simulation result{std::vector<int>(subjects.size()), {}};
  std::vector<Model::Member> outcomes;
  for (const Model::Member& member : model.members()) {
    if (member.block == nullptr || member.selects) continue;
    outcomes.push_back(member);
    result.values.emplace_back(member.block->measurements());
  }
  const Parameters table{layout.values().data(), layout.width(), layout.classes()};
  const SweepPlan plan(model, table.classes, false, false);
  for_chunks(plan, layout.values(), worker, [&](Sweep& sweep, int chunk) {
    const Row* prior = sweep.priors(chunk);
    for (int lane = 0; lane < subjects.filled(chunk); ++lane) {
      const int subject = subjects.at(chunk, lane);
      Random random(seed, subject);
      const int drawn = random.pick(table.classes, [&](int k) { return prior[k][lane]; });
      result.classes[subject] = drawn;
      for (std::size_t b = 0; b < outcomes.size(); ++b) {
        outcomes[b].block->simulate(table.of(drawn) + outcomes[b].first_row, subject, random,
                                    result.values[b].data());
      }
    }
  });
  return result;
}

}  // namespace trajmix
