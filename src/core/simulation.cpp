#include "core/simulation.h"

#include <cmath>

#include "core/by_subject.h"

namespace trajmix {
namespace {

// Returns the node of the random intercept.
int draw_path(const Model& model, const Pass& pass, int lane, Random& random, int* statuses) {
  const Chain& chain = *model.chain();
  const ChainShape& shape = chain.shape();
  const int type =
      random.pick(shape.types, [&](int m) { return chain.type_probability(pass, m, statuses[0]); });
  const int first = model.units().first_wave(pass.chunk);
  for (int wave = 1;
       wave < model.units().waves(pass.chunk) && lane < model.units().filled(first + wave);
       ++wave) {
    statuses[wave] = random.pick(pass.parameters.classes, [&](int k) {
      return chain.transition(pass, type, wave, statuses[wave - 1], k, lane);
    });
  }
  return random.pick(shape.nodes(), [&](int q) { return std::exp(shape.log_node_weights[q]); });
}

}  // namespace

Simulation simulate(const Model& model, const Layout& layout, std::uint64_t seed, Worker& worker) {
  const Subjects& units = model.units();
  Simulation result{std::vector<int>(units.size()), {}};
  std::vector<Model::Member> outcomes;
  for (const Model::Member& member : model.members()) {
    if (member.block == nullptr || member.selects) continue;
    outcomes.push_back(member);
    result.values.emplace_back(member.block->measurements());
  }
  const Parameters table{layout.values().data(), layout.width(), layout.classes()};
  const SweepPlan plan(model, table.classes, false, false);
  for_chunks(plan, layout.values(), worker, [&](Sweep& sweep, int chunk) {
    const Row* prior = sweep.by_class(sweep.priors(chunk), 0);
    const int first = units.first_wave(chunk);
    std::vector<double> cells;
    for (int lane = 0; lane < units.filled(first); ++lane) {
      Random random(seed, model.subjects().at(chunk, lane));
      int* classes = &result.classes[units.at(first, lane)];
      classes[0] = random.pick(table.classes, [&](int k) { return prior[k][lane]; });
      const int node = model.chain() == nullptr
                           ? 0
                           : draw_path(model, sweep.chain_pass(chunk), lane, random, classes);
      for (int wave = 0; wave < units.waves(chunk) && lane < units.filled(first + wave); ++wave) {
        for (std::size_t b = 0; b < outcomes.size(); ++b) {
          const double* own = table.of(classes[wave]) + outcomes[b].first_row;
          cells.assign(own, own + outcomes[b].block->width());
          outcomes[b].block->move_to_node(node, cells.data());
          outcomes[b].block->simulate(cells.data(), units.at(first + wave, lane), random,
                                      result.values[b].data());
        }
      }
    }
  });
  return result;
}

}  // namespace trajmix
