// A latent structure over blocks, bound to their data.
#ifndef TRAJMIX_MODEL_H
#define TRAJMIX_MODEL_H

#include <memory>
#include <vector>

#include "core/kernels/kernels.h"
#include "core/part.h"
#include "core/structures/chain.h"

namespace trajmix {

class Model {
 public:
  // With two class variables there is a class for each combination, and a block may depend on one
  // variable alone: in class k, that has the value k / step % size. A size of 0 means the class.
  struct Margin {
    int step = 1;
    int size = 0;

    int count(int classes) const { return size == 0 ? classes : size; }
    int value(int k) const { return size == 0 ? k : k / step % size; }
  };

  // A part and its place in the parameter table.
  struct Member {
    const Part* part;
    const Block* block;  // null for the structure and the chain
    int first_row;
    bool selects;
    Margin margin;
  };

  Model(Subjects subjects, const Kernels& kernels, std::unique_ptr<Structure> structure);

  // A block that `selects` gives the probability of having entered the sample, as with delayed
  // entry, from the parameters of the block before it. Each subject's likelihood is then divided by
  // its mixture over classes.
  void add(std::unique_ptr<Block> block, bool selects, Margin margin);

  // After the blocks, which must have been built on its units.
  void add(std::unique_ptr<Chain> chain);

  const Subjects& subjects() const { return subjects_; }
  // What has a class: each subject or, with a chain, each of their waves.
  const Subjects& units() const { return chain_ ? chain_->units() : subjects_; }
  // Null if classes never change.
  const Chain* chain() const { return chain_.get(); }
  int nodes() const { return chain_ ? chain_->shape().nodes() : 1; }
  const Kernels& kernels() const { return *kernels_; }
  const Structure& structure() const { return *structure_; }
  // The structure first, then the blocks, then any chain.
  const std::vector<Member>& members() const { return members_; }
  int width() const { return static_cast<int>(spread_.size()); }
  bool has_selection() const { return has_selection_; }
  bool is_spread(int row) const { return spread_[row]; }

  // These apply the methods of Part to a whole table.
  std::vector<double> reach(const std::vector<double>& table) const;
  void revive(std::vector<double>& table) const;
  void set_shares(const std::vector<double>& shares, std::vector<double>& table) const;

 private:
  void append(const Part& part, const Block* block, bool selects, Margin margin);

  Subjects subjects_;
  const Kernels* kernels_;
  std::unique_ptr<Structure> structure_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::unique_ptr<Chain> chain_;
  std::vector<Member> members_;
  std::vector<bool> spread_;
  bool has_selection_ = false;
};

}  // namespace trajmix

#endif
