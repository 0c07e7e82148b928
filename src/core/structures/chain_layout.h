// Where the kernels of a Markov chain find their data, parameters and scratch.
#ifndef TRAJMIX_STRUCTURES_CHAIN_LAYOUT_H
#define TRAJMIX_STRUCTURES_CHAIN_LAYOUT_H

#include <cstddef>
#include <vector>

#include "core/math/chunk.h"

namespace trajmix {

// A subject is of one of several types, and has one value of a random intercept, which is a node of
// a quadrature. Each pair of these is a component. Types are movers, and perhaps last the stayers.
//
// Columns of the table are destinations. With several types there is first a row for each: its
// logit given the first status. Then, for each type of movers and each set of transitions, come the
// `own` coefficients of each origin, and those that origins share.
struct ChainShape {
  int statuses;
  int movers;
  int types;
  // One for all intervals, or one for each.
  int sets;
  int own;
  int shared;
  // Whether cells are log rates in continuous time, rather than logits.
  bool continuous;
  std::vector<double> log_node_weights;
  int most_waves;

  int nodes() const { return static_cast<int>(log_node_weights.size()); }
  int components() const { return types * nodes(); }
  int columns() const { return own + shared; }
  int type_rows() const { return types > 1 ? types : 0; }
  int set(int type, int wave) const { return type * sets + (sets > 1 ? wave - 1 : 0); }
  int first_row(int set) const { return type_rows() + set * (statuses * own + shared); }
  int row(int set, int origin, int column) const {
    return first_row(set) + (column < own ? origin * own + column : statuses * own + column - own);
  }
  int width() const { return first_row(movers * sets); }
  // Information: one for each type's logit, then a triangle for each set, origin and destination.
  int first_sum(int set, int classes) const {
    return type_rows() * classes + set * classes * classes * triangle(columns());
  }
};

// One wave of a chunk. The gap and design are those of the transition into it.
struct WaveChunk {
  // 1 for the subjects who have this wave.
  const Row* present;
  const Row* gap;
  const Row* x;
  // Whether subjects share the gap and design. Only the first vector of a matrix is then filled.
  bool uniform;
};

struct ChainChunk {
  const WaveChunk* wave;
  int waves;
};

class ChainScratch {
 public:
  ChainScratch(const ChainShape& shape, int classes, Row* rows)
      : rows_(rows),
        classes_(classes),
        waves_(shape.most_waves),
        emission_(shape.movers * waves_ * classes_ * classes_),
        forward_(emission_ + shape.nodes() * waves_ * classes_),
        backward_(forward_ + shape.components() * waves_ * (classes_ + 1)),
        component_(backward_ + shape.components() * waves_ * classes_),
        type_(component_ + shape.components()),
        work_(type_ + 2 * classes_ * shape.types) {}

  int size() const { return static_cast<int>(work_ + 3 * classes_ * classes_ + classes_ + 1); }
  // Origin by origin.
  Row* transitions(int type, int wave) const {
    return rows_ + (type * waves_ + wave) * classes_ * classes_;
  }
  // Densities over the largest of them.
  Row* emission(int node, int wave) const {
    return rows_ + emission_ + (node * waves_ + wave) * classes_;
  }
  // Probabilities given the waves so far, and then the factor that made them sum to 1.
  Row* forward(int component, int wave) const {
    return rows_ + forward_ + (component * waves_ + wave) * (classes_ + 1);
  }
  // The derivatives of the log-likelihood in the probabilities given the earlier waves.
  Row* backward(int component, int wave) const {
    return rows_ + backward_ + (component * waves_ + wave) * classes_;
  }
  // Posterior probabilities, with nodes varying fastest.
  Row* components() const { return rows_ + component_; }
  // Of the type given each first status, and the posterior of both together.
  Row* type_prior(int type) const { return rows_ + type_ + 2 * classes_ * type; }
  Row* type_posterior(int type) const { return type_prior(type) + classes_; }
  Row* work() const { return rows_ + work_; }

 private:
  Row* rows_;
  std::ptrdiff_t classes_;
  std::ptrdiff_t waves_;
  std::ptrdiff_t emission_;
  std::ptrdiff_t forward_;
  std::ptrdiff_t backward_;
  std::ptrdiff_t component_;
  std::ptrdiff_t type_;
  std::ptrdiff_t work_;
};

}  // namespace trajmix

#endif
