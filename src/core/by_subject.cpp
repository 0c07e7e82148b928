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

void copy_transitions(const Model& model, const Pass& pass, int wave, double* matrix) {
  const Subjects& units = model.units();
  const int unit = units.first_wave(pass.chunk) + wave;
  const int side = pass.parameters.classes;
  for (int i = 0; i < model.chain()->shape().types * side * side; ++i) {
    for (int lane = 0; lane < units.filled(unit); ++lane) {
      column(matrix, units, i)[units.at(unit, lane)] =
          model.chain()->transition(pass, i / (side * side), wave, i % side, i / side % side, lane);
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
  const Subjects& units = model.units();
  const SweepPlan plan(model, classes, false,
                       results.scores != nullptr || results.wave_scores != nullptr);
  for_chunks(plan, table, worker, [&](Sweep& sweep, int chunk) {
    const int first = units.first_wave(chunk);
    const auto copy_waves = [&](const Row* rows, double* matrix) {
      for (int wave = 0; wave < units.waves(chunk); ++wave) {
        copy_out(sweep.by_class(rows, wave), classes, units, first + wave, matrix);
      }
    };
    if (results.prior != nullptr) copy_waves(sweep.priors(chunk), results.prior);
    const Row* densities = results.log_density == nullptr ? nullptr : sweep.densities(chunk);
    for (int wave = 0; densities != nullptr && wave < units.waves(chunk);
         ++wave, densities += plan.columns) {
      copy_out(densities, plan.columns, units, first + wave, results.log_density);
    }
    copy_waves(sweep.posteriors(chunk), results.posterior);
    copy_out(&sweep.log_likelihood(), 1, subjects, chunk, results.log_likelihood);
    if (results.components != nullptr) {
      copy_out(model.chain()->components(sweep.chain_pass(chunk)),
               model.chain()->shape().components(), subjects, chunk, results.components);
    }
    for (int wave = 0; wave < units.waves(chunk); ++wave) {
      if (results.transitions != nullptr && wave > 0)
        copy_transitions(model, sweep.chain_pass(chunk), wave, results.transitions);
      if (results.wave_scores == nullptr) continue;
      sweep.find_wave_scores(chunk, wave);
      add_out(sweep.subject_scores(), layout, units, first + wave, results.wave_scores);
    }
    if (results.scores == nullptr) return;
    sweep.add_scores(chunk, ones);
    add_out(sweep.subject_scores(), layout, subjects, chunk, results.scores);
  });
}

}  // namespace trajmix
