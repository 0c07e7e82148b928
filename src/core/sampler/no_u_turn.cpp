#include "core/sampler/no_u_turn.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

namespace trajmix::sampler {
namespace {

// An error in the energy beyond this means that the integrator has left the true path.
constexpr double kDivergence = 1000;

// Momentum and force are in the coordinates in which the mass matrix is the identity.
struct Particle {
  Point point;
  Eigen::VectorXd momentum;
  Eigen::VectorXd force;

  double energy() const { return 0.5 * momentum.squaredNorm() - point.log_density; }
};

// Consecutive points of a path: the momenta at its ends and their sum over all of it, and one point
// chosen in proportion to its weight.
struct Stretch {
  Eigen::VectorXd first;
  Eigen::VectorXd last;
  Eigen::VectorXd sum;
  Point chosen;
  double chosen_energy;
  double log_weight;
};

// The two further checks, across the seam, catch a turn that the ends alone would hide.
bool turns_back(const Stretch& old, const Stretch& added) {
  const auto turns = [](const auto& one_end, const auto& other_end, const auto& sum) {
    return one_end.dot(sum) <= 0 || other_end.dot(sum) <= 0;
  };
  return turns(old.first, added.last, old.sum + added.sum) ||
         turns(old.first, added.first, old.sum + added.first) ||
         turns(old.last, added.last, added.sum + old.last);
}

class Path {
 public:
  Path(const Target& target, const Tuning& tuning, Random& random, Worker& worker)
      : target_(target), tuning_(tuning), random_(random), worker_(worker) {}

  Transition run(Point& point) {
    const Particle start{point, standard_normal(point.position.size(), random_),
                         tuning_.root.transpose() * point.gradient};
    initial_energy_ = start.energy();
    Stretch whole = single(start);
    std::array<Particle, 2> ends{start, start};
    int side = 0;
    for (bool goes_on = true; goes_on && result_.depth < tuning_.max_depth; ++result_.depth) {
      // The last momentum of the whole is that of the end which grows.
      if (random_.below(2) == 1) {
        side = 1 - side;
        whole.first.swap(whole.last);
      }
      goes_on = grow(ends[side], result_.depth, side == 0 ? tuning_.step : -tuning_.step) &&
                extend(whole, halves_.back(), true);
    }
    point = std::move(whole.chosen);
    result_.energy = whole.chosen_energy;
    result_.acceptance /= result_.steps;
    return result_;
  }

 private:
  Stretch single(const Particle& at) const {
    const double energy = at.energy();
    return {at.momentum, at.momentum, at.momentum, at.point, energy, initial_energy_ - energy};
  }

  // False if it diverges.
  bool leapfrog(Particle& end, double step) {
    end.momentum += 0.5 * step * end.force;
    end.point = target_.at(end.point.position + step * (tuning_.root * end.momentum), worker_);
    end.force = tuning_.root.transpose() * end.point.gradient;
    end.momentum += 0.5 * step * end.force;
    ++result_.steps;
    const double error = end.energy() - initial_energy_;
    if (!(error < kDivergence)) {
      result_.diverged = true;
      return false;
    }
    result_.acceptance += std::exp(-std::max(error, 0.0));
    return true;
  }

  // Leaves the 2^depth points beyond `end` as the one stretch in `halves_`. False if they diverge
  // or turn back among themselves.
  bool grow(Particle& end, int depth, double step) {
    halves_.clear();
    for (int count = 1; count <= 1 << depth; ++count) {
      if (!leapfrog(end, step)) return false;
      halves_.push_back(single(end));
      // Stretches of equal length join, as the digits of a binary counter carry.
      for (int rest = count; rest % 2 == 0; rest /= 2) {
        if (!extend(halves_[halves_.size() - 2], halves_.back(), false)) return false;
        halves_.pop_back();
      }
    }
    return true;
  }

  // False if the joined stretch turns back. Favouring the added points takes the chain further.
  bool extend(Stretch& old, Stretch& added, bool favours_added) {
    const bool goes_on = !turns_back(old, added);
    const double log_total = std::max(old.log_weight, added.log_weight) +
                             std::log1p(std::exp(-std::abs(old.log_weight - added.log_weight)));
    const double log_chance = added.log_weight - (favours_added ? old.log_weight : log_total);
    if (std::log(random_.uniform()) < log_chance) {
      old.chosen = std::move(added.chosen);
      old.chosen_energy = added.chosen_energy;
    }
    old.last = std::move(added.last);
    old.sum += added.sum;
    old.log_weight = log_total;
    return goes_on;
  }

  const Target& target_;
  const Tuning& tuning_;
  Random& random_;
  Worker& worker_;
  double initial_energy_ = 0;
  std::vector<Stretch> halves_;
  Transition result_;
};

}  // namespace

Eigen::VectorXd standard_normal(Eigen::Index size, Random& random) {
  Eigen::VectorXd values(size);
  for (Eigen::Index i = 0; i < size; ++i) values[i] = random.normal();
  return values;
}

Transition advance(const Target& target, const Tuning& tuning, Point& point, Random& random,
                   Worker& worker) {
  return Path(target, tuning, random, worker).run(point);
}

}  // namespace trajmix::sampler
