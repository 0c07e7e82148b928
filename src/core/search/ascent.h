// Climbs from one start towards a maximum.
#ifndef TRAJMIX_SEARCH_ASCENT_H
#define TRAJMIX_SEARCH_ASCENT_H

#include <deque>
#include <vector>

#include "core/likelihood.h"
#include "core/math/dense.h"

namespace trajmix {

// The information if classes were known, damped so that solving it against the gradient gives an EM
// step in which no parameter goes much beyond its reach.
Eigen::MatrixXd damped_information(const Likelihood& likelihood, const Evaluation& at);

// Backtracks along `direction` until the likelihood has risen enough. False if it never does.
bool search_line(const Likelihood& likelihood, const Eigen::VectorXd& direction,
                 bool with_information, Evaluation& at, Worker& worker);

// Takes EM steps first. Their matrix then serves as the initial one of limited-memory BFGS, which
// learns the information that not knowing the classes takes away (Jamshidian and Jennrich 1997).
class Ascent {
 public:
  Ascent(const Likelihood& likelihood, Eigen::VectorXd theta, Worker& worker);

  // False once there is nothing left to gain but `tolerance`, or no way further.
  bool step(double tolerance, Worker& worker);

  const Evaluation& at() const { return at_; }
  int iterations() const { return static_cast<int>(path_.size()) - 1; }
  // The rise in log-likelihood over the last few iterations.
  double recent_gain(int span) const;

 private:
  struct Secant {
    Eigen::VectorXd step;
    Eigen::VectorXd fall;
    double inverse_product;
  };

  Eigen::VectorXd direction() const;
  bool climb(Eigen::VectorXd direction, Worker& worker);

  Likelihood likelihood_;
  Evaluation at_;
  Cholesky metric_;
  std::deque<Secant> secants_;
  std::vector<double> path_;
  // Grows while the likelihood curves upwards, as it does on the way out of a saddle.
  double stride_ = 1;
};

}  // namespace trajmix

#endif
