// Distances for many pairs at once. Each pair of distinct sequences is compared once.
#ifndef TRAJMIX_SEQUENCES_DISTANCES_H
#define TRAJMIX_SEQUENCES_DISTANCES_H

#include "core/sequences/measure.h"

namespace trajmix::sequences {

// The lower triangle for all subjects, column by column.
void distances_within(const Collection& all, const Measure& measure, double* triangle,
                      Worker& worker);

// A matrix with a row for each subject of `rows`, which should be the larger collection.
void distances_between(const Collection& rows, const Collection& columns, const Measure& measure,
                       double* matrix, Worker& worker);

}  // namespace trajmix::sequences

#endif
