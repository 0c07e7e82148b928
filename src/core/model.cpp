#include "core/model.h"

#include <utility>

namespace trajmix {

Model::Model(Subjects subjects, const Kernels& kernels, std::unique_ptr<Structure> structure)
    : subjects_(std::move(subjects)), kernels_(&kernels), structure_(std::move(structure)) {
  append(*structure_, nullptr, false, {});
}

void Model::add(std::unique_ptr<Block> block, bool selects, Margin margin) {
  append(*block, block.get(), selects, margin);
  blocks_.push_back(std::move(block));
  has_selection_ = has_selection_ || selects;
}

void Model::add(std::unique_ptr<Chain> chain) {
  append(*chain, nullptr, false, {});
  chain_ = std::move(chain);
}

void Model::set_shares(const std::vector<double>& shares, std::vector<double>& table) const {
  structure_->set_shares(shares, table.data(), width());
  if (chain_) chain_->set_shares(shares, table.data() + members_.back().first_row, width());
}

void Model::append(const Part& part, const Block* block, bool selects, Margin margin) {
  members_.push_back(
      {&part, block, selects ? members_.back().first_row : width(), selects, margin});
  for (int row = 0; !selects && row < part.width(); ++row) spread_.push_back(part.is_spread(row));
}

std::vector<double> Model::reach(const std::vector<double>& table) const {
  std::vector<double> distance(table.size());
  for (std::size_t column = 0; column < table.size(); column += width()) {
    for (const Member& member : members_) {
      const std::size_t first = column + member.first_row;
      member.part->reach(table.data() + first, distance.data() + first);
    }
  }
  return distance;
}

void Model::revive(std::vector<double>& table) const {
  for (std::size_t column = 0; column < table.size(); column += width()) {
    for (const Member& member : members_) {
      member.part->revive(table.data() + column + member.first_row);
    }
  }
}

}  // namespace trajmix
