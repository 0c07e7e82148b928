// Where the kernels of a Markov chain find their data, parameters and scratch.
#ifndef TRAJMIX_STRUCTURES_CHAIN_LAYOUT_H
#define TRAJMIX_STRUCTURES_CHAIN_LAYOUT_H

#include <cstddef>
#include <vector>

#include "core/math/chunk.h"

namespace trajmix {

constexpr int kMostStatuses = 20;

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
  // These two follow from the data.
  int most_waves = 0;
  int patterns = 0;

  int nodes() const { return static_cast<int>(log_node_weights.size()); }
  int components() const { return types * nodes(); }
  int columns() const { return own + shared; }
  int type_rows() const { return types > 1 ? types : 0; }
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
  int set;
  // Waves in which all subjects share the set, gap and design are numbered by those, and a sweep
  // then has one matrix for each such pattern. Negative if subjects differ.
  int pattern;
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
        movers_(shape.movers),
        last_type_((shape.types - 1) * shape.nodes()),
        patterns_(shape.movers * waves_ * classes_ * classes_),
        forward_(patterns_ + (shape.patterns * movers_ * pattern_size() + kChunk - 1) / kChunk),
        backward_(forward_ + shape.components() * waves_ * (classes_ + 1)),
        component_(backward_ + shape.components() * waves_ * classes_),
        type_(component_ + shape.components()),
        work_(type_ + 2 * classes_ * shape.types) {}

  // The work rows hold a row for each status, or twelve matrices.
  int size() const { return static_cast<int>(work_ + classes_ * classes_); }
  // A matrix has a vector of lanes for each cell, origin by origin. Here is one for each vector of
  // the chunk.
  double* transitions(int type, int wave) const {
    return rows_[(type * waves_ + wave) * classes_ * classes_].data();
  }
  // Those of a pattern last for the sweep: its matrix, the derivatives of the log-likelihood in it,
  // and 1 once both are set up.
  double* matrix(int type, int pattern) const {
    return rows_[patterns_].data() + (pattern * movers_ + type) * pattern_size();
  }
  double* slopes(int type, int pattern) const { return matrix(type, pattern) + matrix_size(); }
  double& is_found(int type, int pattern) const { return slopes(type, pattern)[matrix_size()]; }
  // Rescaled densities, until the backward pass of the last type overwrites them.
  Row* emission(int node, int wave) const { return backward(last_type_ + node, wave); }
  // Proportional to the probabilities given the waves so far, and then the factor that rescaled
  // them.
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
  std::ptrdiff_t matrix_size() const { return classes_ * classes_ * kMaxLanes; }
  std::ptrdiff_t pattern_size() const { return 2 * matrix_size() + kMaxLanes; }

  Row* rows_;
  std::ptrdiff_t classes_;
  std::ptrdiff_t waves_;
  std::ptrdiff_t movers_;
  int last_type_;
  std::ptrdiff_t patterns_;
  std::ptrdiff_t forward_;
  std::ptrdiff_t backward_;
  std::ptrdiff_t component_;
  std::ptrdiff_t type_;
  std::ptrdiff_t work_;
};

}  // namespace trajmix

#endif
