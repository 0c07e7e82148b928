// Results for each subject.
#ifndef TRAJMIX_BY_SUBJECT_H
#define TRAJMIX_BY_SUBJECT_H

#include <functional>
#include <vector>

#include "core/layout.h"
#include "core/sweep.h"

namespace trajmix {

// Column-major arrays with a row for each subject, in input order. With a chain, those by class
// have a row for each wave. Null ones are not computed.
struct SubjectResults {
  double* log_likelihood = nullptr;
  double* posterior = nullptr;
  double* prior = nullptr;
  // Of the subject's data in each class, and at each node.
  double* log_density = nullptr;
  // Unweighted, a column for each free parameter. Must arrive as zeros.
  double* scores = nullptr;
  // The same for each wave's own data.
  double* wave_scores = nullptr;
  // Of a chain: the posterior of each component, and for each wave and type the matrix into it,
  // column by column.
  double* components = nullptr;
  double* transitions = nullptr;
};

void evaluate_subjects(const Model& model, const Layout& layout, const Table& table,
                       const SubjectResults& results, Worker& worker);

// Runs action(sweep, chunk) for every chunk.
void for_chunks(const SweepPlan& plan, const Table& table, Worker& worker,
                const std::function<void(Sweep&, int)>& action);

}  // namespace trajmix

#endif
