#include "core/search/search.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "core/search/starts.h"

namespace trajmix {
namespace {

constexpr double kTolerance = 1e-4;
// Solutions with fewer classes are only stepping stones.
constexpr double kRoughTolerance = 2e-2;
constexpr int kFinalists = 2;
// The search ends once this many starts that owe nothing to the best solution have reached it.
constexpr int kReplications = 3;
constexpr int kMostWidening = 6;
// A better maximum hides where others lie close below the best, and hardly ever where none does.
constexpr double kClearLead = 10;
constexpr double kCrowdedLead = 5;

constexpr const char* kSeeded = "seeded";
constexpr const char* kSplit = "split";

const Run& best_of(const std::vector<Run>& runs) {
  return *std::min_element(runs.begin(), runs.end(),
                           [](const Run& a, const Run& b) { return a.beats(b); });
}

// A variance component that the data hardly need has small maxima of its own. Perturbations explore
// those; fresh starts only have to agree on the classes.
bool has_same_classes(const Run& run, const Run& best) {
  constexpr double kNearby = 2;
  constexpr double kSameSize = 0.1;
  return !best.beats(run, kSameMaximum) ||
         (!best.beats(run, kNearby) &&
          std::equal(run.class_sizes.begin(), run.class_sizes.end(), best.class_sizes.begin(),
                     [](double a, double b) { return std::abs(a - b) < kSameSize; }));
}

class Search {
 public:
  Search(const Model& model, const Layout& layout, const SearchOptions& options, Progress& progress,
         Worker& worker)
      : model_(model),
        layout_(layout),
        full_(model, layout, options.prior),
        options_(options),
        progress_(progress),
        worker_(worker) {}

  std::vector<Run> run(const std::vector<Table>& supplied) {
    progress_.planned = options_.starts;
    for (const Table& table : supplied) {
      entries_.push_back({"supplied", [&](Worker& /*worker*/) { return layout_.theta(table); }});
    }
    if (!entries_.empty()) run_round(static_cast<int>(entries_.size()));
    if (options_.starts == 0) return runs_;
    if (layout_.classes() == 1) {
      search_one_class();
    } else if (options_.is_nearby) {
      search_nearby();
    } else {
      search_classes();
    }
    return runs_;
  }

 private:
  template <typename Make>
  void enter(const Likelihood& likelihood, const char* kind, Make make) {
    const std::uint64_t task = tasks_++;
    entries_.push_back({kind, [this, &likelihood, make, task](Worker& worker) {
                          ++progress_.started;
                          Random random(options_.seed, task);
                          StartMaker maker(likelihood, *summaries_, random, worker);
                          return make(maker);
                        }});
  }

  std::vector<Run> run_entries(const Likelihood& likelihood, double tolerance, int finalists,
                               double record) {
    const std::vector<Entry> entries = std::exchange(entries_, {});
    progress_.planned = std::max<int>(progress_.planned, static_cast<int>(tasks_));
    return race(likelihood, entries,
                {options_.bounds, options_.max_iterations, tolerance, finalists, record}, worker_);
  }

  // Whether the round found a new best solution.
  bool run_round(int finalists = kFinalists) {
    const Run before = runs_.empty() ? Run{} : best_of(runs_);
    const double record = before.fate == Fate::kConverged ? before.log_likelihood : -HUGE_VAL;
    for (Run& run : run_entries(full_, kTolerance, finalists, record)) {
      runs_.push_back(std::move(run));
    }
    return best_of(runs_).beats(before, kSameMaximum);
  }

  void enter_guess(const Layout& layout) {
    entries_.push_back(
        {"default", [&layout](Worker& /*worker*/) { return layout.theta(layout.values()); }});
  }

  void search_one_class() {
    summaries_ = std::make_unique<Summaries>();
    enter_guess(layout_);
    for (int i = 1; i < options_.starts; ++i) {
      enter(full_, "perturbed",
            [this](StartMaker& maker) { return maker.perturbed(layout_.values()); });
    }
    run_round();
  }

  // The supplied starts come from searches of simpler models.
  void search_nearby() {
    summaries_ = std::make_unique<Summaries>();
    bool improved = true;
    for (int round = 0; improved && round < kMostWidening; ++round) {
      const Table best = layout_.table(best_of(runs_).theta);
      for (int i = 0; i < options_.starts; ++i) {
        enter(full_, "perturbed", [&best](StartMaker& maker) { return maker.perturbed(best); });
      }
      improved = run_round();
    }
  }

  void enter_splits(const Likelihood& likelihood, const Parent& parent) {
    for (int cut = -1; cut < parent.classes(); ++cut) {
      enter(likelihood, kSplit,
            [&parent, cut](StartMaker& maker) { return maker.split(parent, cut); });
    }
  }

  // A variance that has run to zero would pass to every later start, so such a rung is tried again.
  Run climb_rung(const Likelihood& likelihood, const std::optional<Parent>& below) {
    if (!below) {
      enter_guess(likelihood.layout());
      return best_of(run_entries(likelihood, kRoughTolerance, 1, -HUGE_VAL));
    }
    for (int tries = 1;; ++tries) {
      enter_splits(likelihood, *below);
      Run best = best_of(run_entries(likelihood, kRoughTolerance, 1, -HUGE_VAL));
      if (best.fate < Fate::kDegenerate || tries == kMostWidening) return best;
    }
  }

  // Adds one class at a time, up to one fewer than are wanted.
  Parent climb_ladder() {
    std::optional<Parent> parent;
    for (int classes = 1; classes < layout_.classes(); ++classes) {
      const Layout layout = layout_.first_classes(classes);
      const Likelihood likelihood(model_, layout);
      const Eigen::VectorXd theta = climb_rung(likelihood, parent).theta;
      if (!summaries_)
        summaries_ = std::make_unique<Summaries>(likelihood, theta, layout_, worker_);
      parent.emplace(likelihood, theta, *summaries_, worker_);
    }
    return std::move(*parent);
  }

  void enter_fresh_starts(const Parent& smaller) {
    enter_splits(full_, smaller);
    for (int i = 0; i < layout_.classes() + 3; ++i) {
      enter(full_, kSeeded, [&smaller](StartMaker& maker) { return maker.seeded(smaller); });
    }
  }

  // Removes each class in turn. Successive rounds pair it with a different class to cut.
  void enter_moves(const Parent& best, int round) {
    const int classes = best.classes();
    for (int removed = 0; removed < classes; ++removed) {
      for (const int cut : {(removed + 1 + round % std::max(1, classes - 1)) % classes, -1}) {
        enter(full_, "split and merge", [&best, removed, cut](StartMaker& maker) {
          return maker.split_and_merge(best, removed, cut);
        });
      }
    }
    for (int i = 0; i < 2; ++i) {
      enter(full_, "perturbed", [&best](StartMaker& maker) { return maker.perturbed(best.table); });
    }
  }

  void enter_swaps(const Parent& best) {
    for (int k = 1; k < best.classes(); ++k) {
      for (int l = 0; l < k; ++l) {
        if (layout_.are_alike(k, l)) continue;
        enter(full_, "swapped",
              [&best, k, l](StartMaker& maker) { return maker.swapped(best, k, l); });
      }
    }
  }

  bool is_replicated() const {
    const Run& best = best_of(runs_);
    return std::count_if(runs_.begin(), runs_.end(), [&best](const Run& run) {
             return (run.kind == kSeeded || run.kind == kSplit) && has_same_classes(run, best);
           }) >= kReplications;
  }

  void search_classes() {
    Parent smaller = climb_ladder();
    progress_.planned += static_cast<int>(tasks_);
    enter_fresh_starts(smaller);
    bool improved = run_round();
    std::optional<Parent> best;
    for (int round = 0; goes_on(improved, round); ++round) {
      if (best_of(runs_).fate >= Fate::kDegenerate) smaller = climb_ladder();
      if (improved || !best) {
        enter_swaps(best.emplace(full_, best_of(runs_).theta, *summaries_, worker_));
      }
      enter_moves(*best, round);
      if (!is_replicated() || round % 2 == 1) enter_fresh_starts(smaller);
      improved = run_round();
    }
  }

  // How far the best solution is above any other.
  double lead() const {
    const double top = best_of(runs_).log_likelihood;
    double least = HUGE_VAL;
    for (const Run& run : runs_) {
      const double shortfall = top - run.log_likelihood;
      if (run.fate < Fate::kDegenerate && std::abs(shortfall) > kSameMaximum) {
        least = std::min(least, shortfall);
      }
    }
    return least;
  }

  int least_starts(int rounds_of_moves) const {
    if (best_of(runs_).fate != Fate::kConverged) return options_.starts;
    if (lead() < kCrowdedLead) return options_.crowded_starts;
    return rounds_of_moves > 0 && lead() > kClearLead ? options_.clear_starts : options_.starts;
  }

  bool goes_on(bool improved, int rounds_of_moves) const {
    const int made = static_cast<int>(runs_.size());
    if (made < least_starts(rounds_of_moves)) return true;
    return (improved || !is_replicated()) && made < kMostWidening * options_.starts;
  }

  const Model& model_;
  const Layout& layout_;
  const Likelihood full_;
  const SearchOptions& options_;
  Progress& progress_;
  Worker& worker_;
  std::unique_ptr<Summaries> summaries_;
  std::vector<Entry> entries_;
  std::vector<Run> runs_;
  std::uint64_t tasks_ = 0;
};

}  // namespace

std::vector<Run> search(const Model& model, const Layout& layout,
                        const std::vector<Table>& supplied, const SearchOptions& options,
                        Progress& progress, Worker& worker) {
  return Search(model, layout, options, progress, worker).run(supplied);
}

}  // namespace trajmix
