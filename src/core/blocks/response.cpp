#include "core/blocks/response.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace trajmix {
namespace {

// Root mean squares of a linear predictor: what one step may add, where it has run off to a
// boundary, and where it starts again.
constexpr double kStride = 3;
constexpr double kRunaway = 7;
constexpr double kRestart = 3;
constexpr double kLeastRoot = 0.2;

IndependentShape shape_of(const IndependentData& data, const Kernels& kernels) {
  IndependentShape shape{kernels.find_family(data.family),
                         static_cast<int>(data.predictors.size()),
                         data.predictors,
                         data.offset != nullptr,
                         data.origin,
                         0,
                         0,
                         0};
  if (shape.family == nullptr) throw std::invalid_argument("Unknown family.");
  const int design = shape.data() + data.data.columns;
  shape.visit_rows = design + data.x.columns;
  for (Channel& channel : shape.channels) channel.first += design;
  shape.channels.insert(shape.channels.end(), data.extras, {IndependentShape::observed(), 1});
  for (const Channel& channel : shape.channels) {
    shape.width += channel.size;
    shape.information_sums += triangle(channel.size);
  }
  return shape;
}

double length(const double* values, int size) {
  return std::sqrt(std::inner_product(values, values + size, values, 0.0));
}

}  // namespace

Response::Response(IndependentData data, const Kernels& kernels)
    : data_(std::move(data)), shape_(shape_of(data_, kernels)) {}

Rows Response::pack(const std::function<void(int, std::vector<int>&)>& list) const {
  std::vector<int> observations;
  std::array<std::size_t, kChunk + 1> starts{};
  std::size_t visits = 0;
  for (int lane = 0; lane < kChunk; ++lane) {
    list(lane, observations);
    starts[lane + 1] = observations.size();
    visits = std::max(visits, starts[lane + 1] - starts[lane]);
  }
  const std::vector<const double*> columns = data_.columns();
  Rows rows(visits * shape_.visit_rows);
  for (int lane = 0; lane < kChunk; ++lane) {
    Row* row = rows.data();
    for (std::size_t i = starts[lane]; i < starts[lane + 1]; ++i) {
      (*row++)[lane] = 1;
      for (const double* column : columns) (*row++)[lane] = column[observations[i]];
    }
  }
  return rows;
}

void Response::reach(const double* parameters, double* distance) const {
  for (const Channel& predictor : data_.predictors) {
    // A curve on its way to a boundary gets there in a few steps.
    distance =
        std::fill_n(distance, predictor.size,
                    std::max(kStride, 0.5 * std::min(length(parameters, predictor.size), 1e2)));
    parameters += predictor.size;
  }
  for (int j = 0; j < shape_.extras(); ++j)
    distance[j] = shape_.family->extra == Extra::kRoot ? std::abs(parameters[j]) : 1;
}

bool Response::is_spread(int row) const {
  const Extra extra = shape_.family->extra;
  return (extra == Extra::kLogSd || extra == Extra::kLogWidth) &&
         row >= shape_.width - shape_.extras();
}

void Response::revive(double* parameters) const {
  for (const Channel& predictor : data_.predictors) {
    const double size = length(parameters, predictor.size);
    for (int j = 0; size > kRunaway && j < predictor.size; ++j) parameters[j] *= kRestart / size;
    parameters += predictor.size;
  }
  if (shape_.family->extra == Extra::kBetaLink) revive_beta_link(parameters);
  for (int j = 0; j < shape_.extras() && shape_.family->extra == Extra::kRoot; ++j) {
    parameters[j] = std::max(std::abs(parameters[j]), kLeastRoot);
  }
}

double Response::variance(const double* parameters) const {
  const double variance = std::exp(2 * parameters[shape_.width - 1]);
  return shape_.family->extra == Extra::kLogWidth ? std::min(variance, 1.0) : variance;
}

double Response::draw(const double* parameters, int observation, const double* shifts, int moved,
                      Random& random) const {
  std::array<double, kMostCategories> eta;
  for (int p = 0; p < shape_.predictors; ++p) {
    const Channel& columns = data_.predictors[p];
    eta[p] = p > 0 ? 0 : data_.origin + (shape_.has_offset ? data_.offset[observation] : 0);
    if (p < moved) eta[p] += shifts[p];
    for (int j = 0; j < columns.size; ++j) {
      eta[p] += *parameters++ * data_.x(observation, columns.first + j);
    }
  }
  // No family draws from more than the outcome and the number of trials.
  const std::array<double, 2> data{data_.data(observation, 0),
                                   data_.data(observation, data_.data.columns > 1 ? 1 : 0)};
  return shape_.family->draw(
      {shape_.predictors, shape_.extras(), parameters, data.data(), eta.data()}, random);
}

const double* sink_triangle(const double* sums, int first, int size, int k,
                            const InformationSink& sink) {
  for (int a = 0; a < size; ++a) {
    for (int b = 0; b <= a; ++b) sink(first + a, k, first + b, k, *sums++);
  }
  return sums;
}

}  // namespace trajmix
