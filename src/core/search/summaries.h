// A few numbers for each subject that say how it departs from the one-class fit.
#ifndef TRAJMIX_SEARCH_SUMMARIES_H
#define TRAJMIX_SEARCH_SUMMARIES_H

#include "core/eigen.h"
#include "core/likelihood.h"
#include "core/math/random.h"

namespace trajmix {

// A subject's summary is its influence on those parameters of the one-class fit that may differ
// between classes. That needs only scores, so it serves every block.
class Summaries {
 public:
  Summaries() = default;
  // `layout` is that of the model with all its classes.
  Summaries(const Likelihood& one_class, const Eigen::VectorXd& theta, const Layout& layout,
            Worker& worker);

  // Principal components with unit variance. Rows follow the lanes of the chunks, spare ones too.
  const Eigen::MatrixXf& values() const { return values_; }
  // Weights for the components. No one metric separates every kind of class, so each start has its
  // own, between that of the parameters and that of the components.
  Eigen::VectorXf draw_metric(Random& random) const;

 private:
  Eigen::MatrixXf values_;
  // Relative to the first of its kind. Components of levels come before those of spreads.
  Eigen::VectorXd deviations_;
  Eigen::Index levels_ = 0;
};

}  // namespace trajmix

#endif
