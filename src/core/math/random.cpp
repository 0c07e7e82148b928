#include "core/math/random.h"

namespace trajmix {
namespace {

// Counts below this are drawn one trial at a time. Larger ones are split at an order statistic.
constexpr double kFewTrials = 16;

// Marsaglia and Tsang (2000), on the log scale so that small shapes do not underflow.
double log_gamma_draw(double shape, Random& random) {
  const double lift = shape < 1 ? std::log(random.uniform()) / shape : 0;
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  if (!std::isfinite(d)) return d;
  for (;;) {
    const double x = random.normal();
    const double v = std::pow(1 + x / std::sqrt(9 * d), 3);
    if (v > 0 && std::log(random.uniform()) < 0.5 * x * x + d * (1 - v + std::log(v)))
      return lift + std::log(d * v);
  }
}

}  // namespace

double Random::gamma(double shape) { return std::exp(log_gamma_draw(shape, *this)); }

double Random::beta(double a, double b) {
  const double first = log_gamma_draw(a, *this);
  return 1 / (1 + std::exp(log_gamma_draw(b, *this) - first));
}

double Random::binomial(double trials, double chance) {
  double count = 0;
  while (trials > kFewTrials) {
    const double rank = std::floor(trials / 2);
    const double value = beta(rank, trials + 1 - rank);
    if (value < chance) count += rank;
    trials = value < chance ? trials - rank : rank - 1;
    chance = value < chance ? (chance - value) / (1 - value) : chance / value;
  }
  for (int i = 0; i < trials; ++i) count += uniform() < chance ? 1 : 0;
  return count;
}

double Random::poisson(double mean) {
  if (!std::isfinite(mean)) return mean;
  double count = 0;
  while (mean > kFewTrials) {
    const double rank = std::floor(0.875 * mean);
    const double arrival = gamma(rank);
    if (arrival >= mean) return count + binomial(rank - 1, mean / arrival);
    count += rank;
    mean -= arrival;
  }
  while ((mean += std::log(uniform())) > 0) ++count;
  return count;
}

}  // namespace trajmix
