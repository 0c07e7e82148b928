// The map from free parameters to the parameter table, which states every constraint of a model.
#ifndef TRAJMIX_LAYOUT_H
#define TRAJMIX_LAYOUT_H

#include <vector>

#include "core/eigen.h"

namespace trajmix {

// Column-major: a row for each parameter of each part, a column for each class.
using Table = std::vector<double>;

class Layout {
 public:
  // Cells with the same `index` share a parameter. Those with a negative one keep their `values`.
  Layout(int width, std::vector<int> index, Table values);

  int width() const { return width_; }
  int classes() const { return static_cast<int>(index_.size()) / width_; }
  int cells() const { return static_cast<int>(index_.size()); }
  int size() const { return size_; }
  int index(int cell) const { return index_[cell]; }
  int index(int row, int k) const { return index_[k * width_ + row]; }
  const Table& values() const { return values_; }
  // Whether classes differ in this row.
  bool is_specific(int row) const;
  // Whether the same cells are held in two classes, so that they could change places.
  bool are_alike(int k, int l) const;

  Layout first_classes(int count) const;
  Table table(const Eigen::VectorXd& theta) const;
  // Takes each parameter from the first cell that holds it.
  Eigen::VectorXd theta(const Table& table) const;

 private:
  int width_;
  int size_ = 0;
  std::vector<int> index_;
  Table values_;
};

}  // namespace trajmix

#endif
