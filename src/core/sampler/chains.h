// Markov chains from the posterior, each on a thread and with random numbers of its own.
#ifndef TRAJMIX_SAMPLER_CHAINS_H
#define TRAJMIX_SAMPLER_CHAINS_H

#include <atomic>
#include <cstdint>
#include <vector>

#include "core/sampler/no_u_turn.h"

namespace trajmix::sampler {

struct SamplerOptions {
  int chains;
  int warmup;
  // Those that are kept, with `thin` transitions for each.
  int iterations;
  int thin;
  double acceptance;
  int max_depth;
  std::uint64_t seed;
};

struct Sample {
  Eigen::VectorXd theta;
  double log_density;
  double step;
  // The last since the draw before, but with the steps and any divergence of them all.
  Transition transition;
};

// The draws of one chain after another. The chains start scattered around the target's origin,
// where the free parameters have about this `covariance`. `done` counts transitions, for another
// thread.
std::vector<Sample> sample(const Target& target, const Eigen::MatrixXd& covariance,
                           const SamplerOptions& options, std::atomic<std::int64_t>& done,
                           Worker& worker);

}  // namespace trajmix::sampler

#endif
