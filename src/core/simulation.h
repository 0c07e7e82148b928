// Data drawn from a model, for the subjects and visits that it was built on.
#ifndef TRAJMIX_SIMULATION_H
#define TRAJMIX_SIMULATION_H

#include <cstdint>
#include <vector>

#include "core/layout.h"
#include "core/model.h"
#include "core/workers.h"

namespace trajmix {

struct Simulation {
  // For each of the model's units.
  std::vector<int> classes;
  // For each block that does not select.
  std::vector<std::vector<double>> values;
};

Simulation simulate(const Model& model, const Layout& layout, std::uint64_t seed, Worker& worker);

}  // namespace trajmix

#endif
