#include "core/sampler/chains.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "core/math/dense.h"
#include "core/sampler/adaptation.h"

namespace trajmix::sampler {
namespace {

// In standard deviations. Starts wider apart than the posterior let R-hat see a failure to mix.
constexpr double kScatter = 1.5;
constexpr int kMostStarts = 30;
constexpr double kFirstStep = 0.3;
// Keeps rounding error from making the first metric singular.
constexpr double kRidge = 1e-8;

class MarkovChain {
 public:
  MarkovChain(const Target& target, const Eigen::MatrixXd& root, const SamplerOptions& options,
              int number, std::atomic<std::int64_t>& done, Worker& worker)
      : target_(target),
        options_(options),
        done_(done),
        worker_(worker),
        random_(options.seed, number),
        tuning_{root, kFirstStep, options.max_depth},
        point_(scattered_start()) {}

  void warm_up() {
    const std::vector<int> ends = window_ends(options_.warmup);
    StepSearch search(tuning_.step, options_.acceptance);
    std::vector<Point> window;
    for (int count = 1; count <= options_.warmup; ++count) {
      tuning_.step = search.update(move().acceptance);
      // The first points are still on their way from the start.
      if (!ends.empty() && count > ends.front() / 2) window.push_back(point_);
      if (!std::binary_search(ends.begin(), ends.end(), count)) continue;
      tuning_.root = adapted_root(tuning_.root, std::exchange(window, {}));
      tuning_.step = search.settled();
      search = StepSearch(tuning_.step, options_.acceptance);
    }
    tuning_.step = search.settled();
  }

  Sample draw() {
    Transition all;
    for (int i = 0; i < options_.thin; ++i) {
      const Transition before = std::exchange(all, move());
      all.steps += before.steps;
      all.depth = std::max(all.depth, before.depth);
      all.diverged = all.diverged || before.diverged;
    }
    return {target_.theta(point_.position), point_.log_density, tuning_.step, all};
  }

 private:
  // Where the posterior is far from normal, the scatter shrinks until the start is a plausible one.
  Point scattered_start() {
    Point centre = target_.at(target_.origin(), worker_);
    const Eigen::VectorXd normal = standard_normal(centre.position.size(), random_);
    const double most_fall = kScatter * kScatter * normal.squaredNorm();
    Eigen::VectorXd shift = kScatter * product(tuning_.root, normal);
    for (int tries = 0; tries < kMostStarts; ++tries, shift *= 0.7) {
      Point start = target_.at(centre.position + shift, worker_);
      if (start.log_density > centre.log_density - most_fall) return start;
    }
    return centre;
  }

  Transition move() {
    ++done_;
    return advance(target_, tuning_, point_, random_, worker_);
  }

  const Target& target_;
  const SamplerOptions& options_;
  std::atomic<std::int64_t>& done_;
  Worker& worker_;
  Random random_;
  Tuning tuning_;
  Point point_;
};

}  // namespace

std::vector<Sample> sample(const Target& target, const Eigen::MatrixXd& covariance,
                           const SamplerOptions& options, std::atomic<std::int64_t>& done,
                           Worker& worker) {
  Eigen::MatrixXd metric = target.covariance(covariance);
  metric.diagonal() *= 1 + kRidge;
  const Cholesky factor(metric);
  if (!factor.exists()) throw std::domain_error("The first metric is singular.");
  const Eigen::MatrixXd root = factor.lower();
  const auto iterations = static_cast<std::size_t>(options.iterations);
  std::vector<Sample> draws(iterations * options.chains);
  worker.for_each(options.chains, [&](int number, Worker& helper) {
    MarkovChain chain(target, root, options, number, done, helper);
    chain.warm_up();
    for (std::size_t i = 0; i < iterations; ++i) draws[number * iterations + i] = chain.draw();
  });
  return draws;
}

}  // namespace trajmix::sampler
