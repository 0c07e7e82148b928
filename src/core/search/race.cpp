#include "core/search/race.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/search/ascent.h"

namespace trajmix {
namespace {

constexpr int kHeatIterations = 6;
// A start is dropped if this many times its latest gains would still leave it short of the record.
constexpr double kOptimism = 6;
constexpr int kGainSpan = 4;
constexpr double kCloseToRecord = 2;
constexpr double kAtRecord = 0.005;

class Runner {
 public:
  Runner(const Likelihood& likelihood, const Entry& entry, Worker& worker)
      : likelihood_(likelihood),
        kind_(entry.kind),
        ascent_(likelihood, entry.make(worker), worker) {}

  void run(int until, const RaceRules& rules, Worker& worker) {
    while (!fate_ && ascent_.iterations() < until) {
      if (ascent_.iterations() >= rules.max_iterations) {
        end(Fate::kUnfinished, rules, worker);
      } else if (is_hopeless(rules) || is_degenerate(ascent_.at(), rules.bounds)) {
        end(Fate::kDropped, rules, worker);
      } else if (!ascent_.step(tolerance(rules), worker)) {
        end(Fate::kConverged, rules, worker);
      }
    }
  }

  // The log-likelihood of a start that can still win, and otherwise minus infinity.
  double standing() const {
    return !fate_ || fate_ == Fate::kConverged ? ascent_.at().log_likelihood : -HUGE_VAL;
  }

  Run result() const {
    const Evaluation& at = ascent_.at();
    std::vector<double> sizes(at.class_sizes.data(), at.class_sizes.data() + at.class_sizes.size());
    if (std::isfinite(at.log_likelihood)) std::sort(sizes.begin(), sizes.end());
    return {
        kind_, at.theta, at.log_likelihood, ascent_.iterations(), fate_.value_or(Fate::kUnfinished),
        sizes};
  }

 private:
  bool is_hopeless(const RaceRules& rules) const {
    return ascent_.iterations() >= kHeatIterations &&
           ascent_.at().log_likelihood + kOptimism * ascent_.recent_gain(kGainSpan) <
               rules.record - kCloseToRecord;
  }

  // The last digits of a maximum that is known already are not worth finding again.
  double tolerance(const RaceRules& rules) const {
    const double shortfall = rules.record - ascent_.at().log_likelihood;
    return shortfall >= 0 && shortfall < kAtRecord ? std::max(rules.tolerance, 2 * kAtRecord)
                                                   : rules.tolerance;
  }

  void end(Fate otherwise, const RaceRules& rules, Worker& worker) {
    fate_ = judge(likelihood_, ascent_.at(), rules.bounds, otherwise, worker);
  }

  const Likelihood& likelihood_;
  const char* kind_;
  Ascent ascent_;
  std::optional<Fate> fate_;
};

}  // namespace

std::vector<Run> race(const Likelihood& likelihood, const std::vector<Entry>& entries,
                      RaceRules rules, Worker& worker) {
  const int count = static_cast<int>(entries.size());
  std::vector<std::optional<Runner>> runners(count);
  worker.for_each(count, [&](int i, Worker& helper) {
    runners[i].emplace(likelihood, entries[i], helper).run(kHeatIterations, rules, helper);
  });

  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return runners[a]->standing() > runners[b]->standing(); });
  const auto run_out = [&](int begin, int end) {
    worker.for_each(end - begin, [&](int i, Worker& helper) {
      runners[order[begin + i]]->run(rules.max_iterations + 1, rules, helper);
    });
    for (int i = begin; i < end; ++i) {
      rules.record = std::max(rules.record, runners[order[i]]->standing());
    }
  };
  // The leaders set the record that the rest are held to.
  const int leaders = std::min(count, rules.finalists);
  run_out(0, leaders);
  run_out(leaders, count);

  std::vector<Run> runs;
  runs.reserve(count);
  for (const std::optional<Runner>& runner : runners) runs.push_back(runner->result());
  return runs;
}

}  // namespace trajmix
