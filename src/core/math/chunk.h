// The memory layout that vector kernels work on: rows holding one value per subject of a chunk.
#ifndef TRAJMIX_MATH_CHUNK_H
#define TRAJMIX_MATH_CHUNK_H

#include <array>
#include <vector>

namespace trajmix {

constexpr int kChunk = 64;
constexpr int kMaxLanes = 4;

struct alignas(64) Row : std::array<double, kChunk> {};
using Rows = std::vector<Row>;

// A running sum, kept lane by lane until a whole segment of chunks is done.
struct alignas(32) LaneSum : std::array<double, kMaxLanes> {
  double total() const { return ((*this)[0] + (*this)[1]) + ((*this)[2] + (*this)[3]); }
};

constexpr int triangle(int side) { return side * (side + 1) / 2; }

// Position of (row, column), column <= row, in a lower triangle stored row by row.
constexpr int lower(int row, int column) { return triangle(row) + column; }

// Whether every subject has the same values in `count` rows, so that one computation serves all.
inline bool is_uniform(const Row* rows, int count) {
  for (int i = 0; i < count; ++i) {
    for (const double value : rows[i]) {
      if (value != rows[i][0]) return false;
    }
  }
  return true;
}

}  // namespace trajmix

#endif
