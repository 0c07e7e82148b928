// Observations from one Family, with their linear predictors: what their rows of the table mean.
#ifndef TRAJMIX_BLOCKS_RESPONSE_H
#define TRAJMIX_BLOCKS_RESPONSE_H

#include <functional>
#include <vector>

#include "core/blocks/observations.h"
#include "core/kernels/kernels.h"
#include "core/part.h"

namespace trajmix {

class Response {
 public:
  Response(IndependentData data, const Kernels& kernels);

  const IndependentData& data() const { return data_; }
  const IndependentShape& shape() const { return shape_; }

  // `list` adds the observations of a lane.
  Rows pack(const std::function<void(int lane, std::vector<int>&)>& list) const;
  IndependentChunk view(const Rows& rows) const {
    return {rows.data(), static_cast<int>(rows.size()) / shape_.visit_rows};
  }

  // As in Part.
  void reach(const double* parameters, double* distance) const;
  bool is_spread(int row) const;
  void revive(double* parameters) const;

  bool has_variance() const { return is_spread(shape_.width - 1); }
  // See Pass::least_variance.
  double variance(const double* parameters) const;
  // `shifts` are added to the first `moved` predictors.
  double draw(const double* parameters, int observation, const double* shifts, int moved,
              Random& random) const;

 private:
  IndependentData data_;
  IndependentShape shape_;
};

// Passes on a triangle of sums for the `size` rows from `first`, and returns the sums that follow.
const double* sink_triangle(const double* sums, int first, int size, int k,
                            const InformationSink& sink);

}  // namespace trajmix

#endif
