// A distance between sequences: which kernel scores a pair, and what distance a score stands for.
#ifndef TRAJMIX_SEQUENCES_MEASURE_H
#define TRAJMIX_SEQUENCES_MEASURE_H

#include <vector>

#include "core/sequences/kernels.h"

namespace trajmix::sequences {

enum class Comparison { kEdits, kByPeriod, kSubsequences };
enum class Scaling { kNone, kLongest, kGeometricMean, kLargestDistance, kYujianBo };

struct Costs {
  PairTable substitution;
  // Of inserting or deleting each state.
  const double* indel;
};

// What scaling takes to be the cost of one period: present in one sequence only, in both, and in
// Yujian and Bo's bound.
struct PeriodCosts {
  double unpaired;
  double paired;
  double bound;
};

// What a distance needs of one sequence alone.
struct Extent {
  // Its score against itself if nothing is substituted, halved.
  double half_score;
  int length;
};

class Measure {
 public:
  // No sequence may be longer than `longest`.
  Measure(Comparison comparison, const Costs& costs, Scaling scaling, PeriodCosts period_costs,
          int longest, const SequenceKernels& kernels);

  void score(const Batch& batch, Worker& worker) const;
  Extent extent(Sequence sequence, Worker& worker) const;
  // Replaces one query's scores by distances.
  void to_distances(Extent query, const Extent* targets, int count, double* scores) const;

 private:
  void choose_alignment(int longest, const SequenceKernels& kernels);
  double scaled(double distance, double first_length, double second_length) const;

  Comparison comparison_;
  Costs costs_;
  Scaling scaling_;
  PeriodCosts period_costs_;
  Kernel kernel_;
  // In place of the substitution costs, unless periods are compared one by one.
  std::vector<double> gains_;
  // The cost that a score of 1 stands for.
  double unit_ = 1;
};

}  // namespace trajmix::sequences

#endif
