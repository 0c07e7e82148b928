// Makes starts. Most are a guess at who is in which class, which an M step turns into parameters.
#ifndef TRAJMIX_SEARCH_STARTS_H
#define TRAJMIX_SEARCH_STARTS_H

#include <vector>

#include "core/eigen.h"
#include "core/search/summaries.h"

namespace trajmix {

// A solution that new starts are made from.
struct Parent {
  Parent(const Likelihood& likelihood, const Eigen::VectorXd& theta, const Summaries& summaries,
         Worker& worker);

  int classes() const { return static_cast<int>(posterior.cols()); }

  Table table;
  // Rows follow those of the summaries.
  Eigen::MatrixXf posterior;
  // The mean summary of each class, in columns.
  Eigen::MatrixXf centres;
  // The summaries, transformed to unit covariance within classes.
  Eigen::MatrixXf whitened;
  // The squared distance of each whitened summary from the centres of its classes.
  Eigen::ArrayXf misfit;
};

class StartMaker {
 public:
  StartMaker(const Likelihood& likelihood, const Summaries& summaries, Random& random,
             Worker& worker);

  // Classes around subjects that are drawn far apart, as in k-means++.
  Eigen::VectorXd seeded(const Parent& parent);
  // Adds a class to a parent with one too few, by cutting class `cut` in two. With a negative
  // `cut`, the new class gathers around a subject that the parent fits badly.
  Eigen::VectorXd split(const Parent& parent, int cut);
  // The same, once class `removed` of a full parent has been merged into a neighbour.
  Eigen::VectorXd split_and_merge(const Parent& parent, int removed, int cut);
  // Two classes change places, and with that their constraints.
  Eigen::VectorXd swapped(const Parent& parent, int k, int l);
  // Moves the parameters at random, by about the uncertainty that one subject in each class would
  // leave.
  Eigen::VectorXd perturbed(const Table& table);

 private:
  int draw_subject(const Eigen::ArrayXf& weight);
  void cut_class(const Parent& parent, int cut, int added);
  void gather_misfits(const Parent& parent, int added);
  void add_class(const Parent& parent, int cut, int added);
  Eigen::VectorXd maximise(const Parent& parent, int steps);

  const Likelihood& likelihood_;
  const Summaries& summaries_;
  Random& random_;
  Worker& worker_;
  int classes_;
  // Subjects x classes.
  Eigen::MatrixXf assignment_;
  // The class of the parent from which each class takes its first parameters.
  std::vector<int> source_;
};

}  // namespace trajmix

#endif
