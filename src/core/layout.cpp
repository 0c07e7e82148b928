#include "core/layout.h"

#include <algorithm>
#include <utility>

namespace trajmix {

Layout::Layout(int width, std::vector<int> index, Table values)
    : width_(width), index_(std::move(index)), values_(std::move(values)) {
  for (const int parameter : index_) size_ = std::max(size_, parameter + 1);
}

bool Layout::is_specific(int row) const {
  for (int k = 1; k < classes(); ++k) {
    if (index(row, k) != index(row, 0)) return true;
  }
  return false;
}

bool Layout::are_alike(int k, int l) const {
  for (int row = 0; row < width_; ++row) {
    if ((index(row, k) < 0) != (index(row, l) < 0)) return false;
  }
  return true;
}

Layout Layout::first_classes(int count) const {
  const int kept = count * width_;
  std::vector<int> index(index_.begin(), index_.begin() + kept);
  std::vector<int> renumbered(size_, -1);
  int used = 0;
  for (int& parameter : index) {
    if (parameter < 0) continue;
    if (renumbered[parameter] < 0) renumbered[parameter] = used++;
    parameter = renumbered[parameter];
  }
  return {width_, std::move(index), Table(values_.begin(), values_.begin() + kept)};
}

Table Layout::table(const Eigen::VectorXd& theta) const {
  Table result = values_;
  for (int cell = 0; cell < cells(); ++cell) {
    if (index_[cell] >= 0) result[cell] = theta[index_[cell]];
  }
  return result;
}

Eigen::VectorXd Layout::theta(const Table& table) const {
  Eigen::VectorXd result(size_);
  for (int cell = cells() - 1; cell >= 0; --cell) {
    if (index_[cell] >= 0) result[index_[cell]] = table[cell];
  }
  return result;
}

}  // namespace trajmix
