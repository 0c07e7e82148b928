// Results for each subject, and data simulated for each.
#ifndef TRAJMIX_BY_SUBJECT_H
#define TRAJMIX_BY_SUBJECT_H

#include <cstdint>
#include <functional>
#include <vector>

#include "core/layout.h"
#include "core/sweep.h"

namespace trajmix {

// Column-major arrays with a row for each subject, in input order. Null ones are not computed.
struct SubjectResults {
  double* log_likelihood = nullptr;
  double* posterior = nullptr;
  double* prior = nullptr;
  // Of the subject's data in each class.
  double* log_density = nullptr;
  // Unweighted, a column for each free parameter. Must arrive as zeros.
  double* scores = nullptr;
};

void evaluate_subjects(const Model& model, const Layout& layout, const Table& table,
                       const SubjectResults& results, Worker& worker);

struct Simulation {
  std::vector<int> classes;
  // For each block that does not select.
  std::vector<std::vector<double>> values;
};

Simulation simulate(const Model& model, const Layout& layout, std::uint64_t seed, Worker& worker);

// Runs action(sweep, chunk) for every chunk.
void for_chunks(const SweepPlan& plan, const Table& table, Worker& worker,
                const std::function<void(Sweep&, int)>& action);

}  // namespace trajmix

#endif
