#include "core/blocks/effects.h"

#include <cmath>

namespace trajmix {

void lift(double& value, double least) {
  if (std::abs(value) < least) value = least;
}

void Effects::reach(const double* rows, double* distance) const {
  distance[scale()] = std::abs(rows[scale()]);
  for (int j = 0; j < size; ++j) {
    double squares = 0;
    for (int i = j; i < size; ++i) squares += std::pow(rows[lower(i, j)], 2);
    for (int i = j; i < size; ++i) distance[lower(i, j)] = std::sqrt(squares);
  }
}

void Effects::revive(double noise, double* rows) const {
  lift(rows[scale()], kStuck);
  for (int j = 0; j < size; ++j) {
    lift(rows[lower(j, j)], kStuck * noise / std::abs(factor(rows, j)));
  }
}

std::array<double, kMostRandomEffects> Effects::draw(const double* rows, Random& random) const {
  std::array<double, kMostRandomEffects> effects{};
  for (int j = 0; j < size; ++j) {
    const double standard = factor(rows, j) * random.normal();
    for (int i = j; i < size; ++i) effects[i] += rows[lower(i, j)] * standard;
  }
  return effects;
}

}  // namespace trajmix
