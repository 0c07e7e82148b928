// The two interfaces that every model is made of: a latent structure and its blocks.
#ifndef TRAJMIX_PART_H
#define TRAJMIX_PART_H

#include <functional>
#include <vector>

#include "core/math/random.h"
#include "core/pass.h"
#include "core/subjects.h"

namespace trajmix {

// Receives one entry, and with it the mirrored one, of an information matrix over table cells.
using InformationSink =
    std::function<void(int row_a, int class_a, int row_b, int class_b, double value)>;

constexpr int kLeastSegmentChunks = 8;

// A factor of each class's likelihood. A part sees a full set of parameters for every class; which
// of them are shared or held is the business of the Layout.
class Part {
 public:
  virtual ~Part() = default;

  // Its number of rows in the parameter table.
  virtual int width() const = 0;
  virtual int scratch_rows(int classes) const = 0;
  virtual int information_sums(int classes) const = 0;

  // Before the first chunk of a sweep, and after the last one's scores: for work that chunks share.
  virtual void begin(const Pass& /*pass*/) const {}
  virtual void end(const Pass& /*pass*/) const {}
  // How many chunks it takes for that work to pay.
  virtual int least_segment_chunks() const { return kLeastSegmentChunks; }
  // Adds the derivatives of the log densities, each times its entry of `weight`.
  virtual void add_scores(const Pass& pass, const Row* weight) const = 0;
  // Reads its sums as the information there would be if classes were known. This only scales the
  // optimiser's steps, so any positive semi-definite approximation gives the same estimates.
  virtual void add_information(const double* sums, int classes,
                               const InformationSink& sink) const = 0;

  // How far each of one class's parameters may sensibly move in one step.
  virtual void reach(const double* parameters, double* distance) const = 0;
  // Whether a row describes variability rather than level.
  virtual bool is_spread(int /*row*/) const { return false; }
  // Moves one class's parameters off any boundary at which a new start would stay stuck.
  virtual void revive(double* /*parameters*/) const {}
};

// A Part that is a term of each class's log density.
class Term : public Part {
 public:
  // Adds to `log_density`, a row for each class.
  virtual void add_log_density(const Pass& pass, Row* log_density) const = 0;
};

// log f(data of a subject | class).
class Block : public Term {
 public:
  // With a random intercept, densities and weights have a row for each node and, within it, class.
  virtual int nodes() const { return 1; }
  // Changes one class's parameters to what `simulate` needs at a node.
  virtual void move_to_node(int /*node*/, double* /*parameters*/) const {}
  // Whether `add_scores` reads what `add_log_density` left for the same chunk.
  virtual bool keeps_chunk() const { return true; }
  // After `begin`: whether it has made a table of its densities, none of them tiny in all classes.
  // `add_density` then saves a chain from exponentiating them for every wave.
  virtual bool tabulate(const Pass& /*pass*/) const { return false; }
  virtual void add_density(const Pass& /*pass*/, Row* /*density*/) const {}
  // The number of values that `simulate` writes over all subjects.
  virtual int measurements() const = 0;
  // Draws the data of a subject, numbered as in the input, from one class.
  virtual void simulate(const double* parameters, int subject, Random& random,
                        double* values) const = 0;
};

// How classes arise. It gives the log prior probability of each class or, before a Chain, of each
// first status.
class Structure : public Term {
 public:
  // Turns log joint densities into posterior probabilities, and gives the log-likelihoods.
  virtual void infer(const Pass& pass, Row* joint, Row& log_likelihood) const = 0;
  // Sets its rows of a table so that classes have these shares.
  virtual void set_shares(const std::vector<double>& shares, double* table, int stride) const = 0;
};

}  // namespace trajmix

#endif
