#include "core/blocks/observations.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/sweep.h"

namespace trajmix {
namespace {

constexpr int kLeastCellUses = 2;
constexpr int kMostCells = 2048;
// Each segment fills a table of its own, which takes as long as many chunks of look-ups.
constexpr int kTalliedSegmentChunks = 48;

Frequent find_cells(const IndependentData& data, int segments) {
  const std::vector<const double*> columns = data.columns();
  const auto key = [&columns](int observation) {
    double sum = 0;
    for (const double* column : columns) sum = 1.1234567 * sum + column[observation];
    std::uint64_t bits = 0;
    std::memcpy(&bits, &sum, sizeof bits);
    return bits;
  };
  Frequent cells = find_frequent(data.size(), key, kLeastCellUses * segments, kMostCells);
  for (const double* column : columns) {
    for (int i = 0; i < data.size(); ++i) {
      int& cell = cells.number[i];
      if (cell >= 0 && column[i] != column[cells.first[cell]]) cell = -1;
    }
  }
  return cells;
}

int count_singles(const Frequent& cells, int begin, int end) {
  return static_cast<int>(std::count(cells.number.begin() + begin, cells.number.begin() + end, -1));
}

}  // namespace

std::vector<const double*> IndependentData::columns() const {
  std::vector<const double*> result;
  if (offset != nullptr) result.push_back(offset);
  for (const MatrixView& matrix : {data, x}) {
    for (int j = 0; j < matrix.columns; ++j) result.push_back(matrix.values + j * matrix.rows);
  }
  return result;
}

Observations::Observations(IndependentData data, int subjects)
    : data_(std::move(data)), least_segment_chunks_(kTalliedSegmentChunks) {
  const auto find = [&] {
    const int chunks = (subjects + kChunk - 1) / kChunk;
    return std::make_shared<Frequent>(
        find_cells(data_, Segments(chunks, least_segment_chunks_).size()));
  };
  cells_ = find();
  // Where singles are most of the work, short segments serve the threads better.
  if (count_singles(*cells_, 0, data_.size()) > data_.size() / 2) {
    least_segment_chunks_ = kLeastSegmentChunks;
    if (!cells_->first.empty()) cells_ = find();
  }
  // The sums cost about as much as one observation for each column of the design.
  sums_normals_ = std::strcmp(data_.family, kCensoredNormal) == 0 &&
                  count_singles(*cells_, 0, data_.size()) / subjects >= data_.x.columns;
}

void Observations::describe(int subject, DesignKey& key) const {
  const int begin = data_.offsets[subject];
  const int end = data_.offsets[subject + 1];
  const int singles = count_singles(*cells_, begin, end);
  key.singles += singles;
  for (int i = begin; i < end; ++i) key.singles -= static_cast<int>(is_summed(i));
  key.cells += end - begin - singles;
}

}  // namespace trajmix
