// A prior on the parameter table, as a product of a few kinds of term.
#ifndef TRAJMIX_PRIOR_H
#define TRAJMIX_PRIOR_H

#include <cstdint>
#include <utility>
#include <vector>

#include "core/layout.h"

namespace trajmix {

// A function of the forms z = weights * x + offsets, where x has some cells of the table, or the
// logs of their sizes.
struct PriorTerm {
  // In the last two, r is the first form plus the log of the length of any others.
  enum class Kind : std::uint8_t {
    kNormal,      // -|z|^2 / 2
    kPower,       // sum(z)
    kDirichlet,   // shape * sum(log(softmax(z)))
    kHalfNormal,  // shape * r - exp(2 r) / 2
    kLogNormal    // shape * r - (r / spread)^2 / 2
  };

  struct Cell {
    int number;
    bool is_logged;
  };

  Kind kind;
  std::vector<Cell> cells;
  Eigen::MatrixXd weights;
  Eigen::VectorXd offsets;
  double shape;
  double spread;
};

// An arbitrary unit, in which the terms count the `counted` cells. It is `factor` times a `power`
// of the sum of the squares of its `cells`, or of the exponential of the only one.
struct PriorUnit {
  std::vector<int> cells;
  bool is_exponential;
  double factor;
  double power;
  std::vector<int> counted;
};

// The density is that of the free parameters, with the log in place of each that some term logs.
// It is known up to a constant.
class Prior {
 public:
  Prior(std::vector<PriorTerm> terms, std::vector<PriorUnit> units)
      : terms_(std::move(terms)), units_(std::move(units)) {}

  // Returns the log density, and adds its slopes in the free parameters to `gradient`. A rough
  // curvature is added to `information`, unless that is empty.
  double add(const Layout& layout, const Table& table, Eigen::VectorXd& gradient,
             Eigen::MatrixXd& information) const;
  std::vector<int> logged_parameters(const Layout& layout) const;

 private:
  double add_terms(const Layout& layout, const Table& table, Eigen::VectorXd& gradient,
                   Eigen::MatrixXd& information) const;

  std::vector<PriorTerm> terms_;
  std::vector<PriorUnit> units_;
};

}  // namespace trajmix

#endif
