// Which subject sits in which lane of which chunk.
#ifndef TRAJMIX_SUBJECTS_H
#define TRAJMIX_SUBJECTS_H

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/math/chunk.h"

namespace trajmix {

// A column-major matrix that the caller keeps alive.
struct MatrixView {
  const double* values = nullptr;
  std::ptrdiff_t rows = 0;
  int columns = 0;

  double operator()(std::ptrdiff_t row, int column) const { return values[column * rows + row]; }
};

// Subjects with equal keys have the same design, and are placed side by side.
struct DesignKey {
  int visits = 0;
  std::uint64_t hash = 0;
  // Independent observations (see Observations): a chunk costs as much as its longest lane.
  int singles = 0;
  int cells = 0;

  void add(double value);
};

class Subjects {
 public:
  Subjects(const std::vector<DesignKey>& keys, const double* weights);
  // The waves of `subjects`, as subjects of their own: those of subject i are numbered from
  // offsets[i] up to offsets[i + 1]. Each chunk of subjects becomes one for each wave.
  Subjects(const Subjects& subjects, const int* offsets);

  int size() const { return size_; }
  int chunks() const { return static_cast<int>(weight_.size()); }
  // Where the waves of a chunk of subjects start, and how many there are.
  int first_wave(int chunk) const { return first_wave_.empty() ? chunk : first_wave_[chunk]; }
  int waves(int chunk) const { return first_wave(chunk + 1) - first_wave(chunk); }
  // How many lanes of a chunk hold a subject of their own.
  int filled(int chunk) const { return filled_[chunk]; }
  // The input number of the subject in a lane. Spare lanes repeat the last one, at zero weight.
  int at(int chunk, int lane) const { return order_[std::size_t{kChunk} * chunk + lane]; }
  const Row& weight(int chunk) const { return weight_[chunk]; }
  double total_weight() const { return total_weight_; }

 private:
  void add_chunk(const int* numbers, const double* weights, int count);

  int size_;
  std::vector<int> order_;
  std::vector<int> filled_;
  std::vector<int> first_wave_;
  Rows weight_;
  double total_weight_ = 0;
};

}  // namespace trajmix

#endif
