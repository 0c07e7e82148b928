#include "core/math/normal_steps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/kernels/kernels.h"

namespace trajmix {

namespace {

// Evenly spaced nodes that reach beyond `low` and `high`, or one node if those are equal.
class Axis {
 public:
  static constexpr int kStencil = 6;
  using Weights = std::array<double, kStencil>;

  Axis(double low, double high, double step) : low_(low), high_(high), step_(step) {}

  // A double, since a wide range may have more nodes than can be counted.
  double size() const { return std::floor((high_ - low_) / step_) + stencil(); }
  int stencil() const { return low_ == high_ ? 1 : kStencil; }
  double node(int number) const { return low_ + (number - margin()) * step_; }

  // Sets Lagrange's weights for the nodes around `x`, and returns the first of those.
  int locate(double x, Weights& weights) const {
    if (stencil() == 1) {
      weights[0] = 1;
      return 0;
    }
    const double place = (x - low_) / step_;
    const auto first = static_cast<int>(place);
    const double t = place - first;
    // The nodes are at -2 to 3. These are the products of the distances to three pairs of them.
    const double outer = (t + 2) * (t - 3);
    const double middle = (t + 1) * (t - 2);
    const double inner = t * (t - 1);
    const double to_outer = middle * inner * (1.0 / 120);
    const double to_middle = outer * inner * (1.0 / 24);
    const double to_inner = outer * middle * (1.0 / 12);
    weights = {(3 - t) * to_outer, (t - 2) * to_middle,  (1 - t) * to_inner,
               t * to_inner,       (-1 - t) * to_middle, (t + 2) * to_outer};
    return first;
  }

 private:
  int margin() const { return (stencil() - 1) / 2; }

  double low_, high_, step_;
};

void sum_directly(const Normals& normals, const Steps& steps, double* out) {
  std::array<Row, 3> rows{};
  for (std::size_t first = 0; first < normals.count; first += kChunk) {
    const std::size_t count = std::min<std::size_t>(kChunk, normals.count - first);
    std::copy_n(normals.mean + first, count, rows[0].begin());
    std::copy_n(normals.sd + first, count, rows[1].begin());
    fastest_kernels().normal_steps(rows[0], rows[1], steps.cuts, steps.heights, steps.count,
                                   rows[2]);
    std::copy_n(rows[2].begin(), count, out + first);
  }
}

void sum_from_grid(const Normals& normals, const Steps& steps, const Axis& means, const Axis& sds,
                   double* out) {
  const auto stride = static_cast<std::size_t>(means.size());
  const std::size_t size = stride * static_cast<std::size_t>(sds.size());
  std::vector<double> mean(size);
  std::vector<double> sd(size);
  std::vector<double> sums(size);
  for (std::size_t i = 0; i < size; ++i) {
    mean[i] = means.node(static_cast<int>(i % stride));
    sd[i] = sds.node(static_cast<int>(i / stride));
  }
  sum_directly({mean.data(), sd.data(), size}, steps, sums.data());
  Axis::Weights along{};
  Axis::Weights across{};
  for (std::size_t i = 0; i < normals.count; ++i) {
    const std::size_t corner =
        means.locate(normals.mean[i], along) + stride * sds.locate(normals.sd[i], across);
    double sum = 0;
    for (int j = 0; j < sds.stencil(); ++j) {
      const double* line = &sums[corner + j * stride];
      sum += across[j] * std::inner_product(line, line + means.stencil(), along.begin(), 0.0);
    }
    out[i] = sum;
  }
}

// With nodes this share of the least deviation apart, the grid is right to 1e-9 of the steps.
constexpr double kSpacing = 1.0 / 32;
// Fewer steps cost less than a reading of the grid.
constexpr int kLeastSteps = 12;

}  // namespace

void sum_normal_steps(const Normals& normals, const Steps& steps, double* out) {
  double least = HUGE_VAL;
  double most = 0;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  double total = 0;
  for (std::size_t i = 0; i < normals.count; ++i) {
    least = std::min(least, normals.sd[i]);
    most = std::max(most, normals.sd[i]);
    low = std::min(low, normals.mean[i]);
    high = std::max(high, normals.mean[i]);
    total += normals.mean[i] + normals.sd[i];
  }
  const Axis means(low, high, kSpacing * least);
  const Axis sds(least, most, kSpacing * least);
  const bool pays = steps.count >= kLeastSteps && least > 0 && std::isfinite(total) &&
                    2 * means.size() * sds.size() < static_cast<double>(normals.count);
  if (pays) {
    sum_from_grid(normals, steps, means, sds, out);
  } else {
    sum_directly(normals, steps, out);
  }
}

}  // namespace trajmix
