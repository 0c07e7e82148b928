// Densities and scores of observations that are independent within a class.
#ifndef TRAJMIX_KERNELS_INDEPENDENT_H
#define TRAJMIX_KERNELS_INDEPENDENT_H

#include "core/kernels/mixture.h"

namespace trajmix {
namespace {

// Keeps a product of the factors of families in range.
inline constexpr int kFactorsPerLog = 16;
// As many vectors as stay in registers.
inline constexpr int kBatch = 8;

#define TRAJMIX_BATCH(v) _Pragma("GCC unroll 8") for (int v = 0; (v) < kBatch; ++(v))

TRAJMIX_INLINE void find_predictor(const Row* x, int columns, const double* coefficients,
                                   double origin, const Row* offset, Row& eta) {
  for (int first = 0; first < kVecs; first += kBatch) {
    Vec sum[kBatch];
    TRAJMIX_BATCH(v) sum[v] = offset == nullptr ? all(origin) : origin + at(*offset, first + v);
    for (int j = 0; j < columns; ++j) {
      const double coefficient = coefficients[j];
      TRAJMIX_BATCH(v) sum[v] += coefficient * at(x[j], first + v);
    }
    TRAJMIX_BATCH(v) at(eta, first + v) = sum[v];
  }
}

// Adds factor * x[j] to sums[j]; with `scale`, that times it too.
TRAJMIX_INLINE void add_products(const Row& factor, const Row* scale, const Row* x, int columns,
                                 Row* sums) {
  for (int first = 0; first < kVecs; first += kBatch) {
    Vec held[kBatch];
    TRAJMIX_BATCH(v) held[v] = at(factor, first + v);
    if (scale != nullptr) TRAJMIX_BATCH(v) held[v] *= at(*scale, first + v);
    for (int j = 0; j < columns; ++j) {
      TRAJMIX_BATCH(v) at(sums[j], first + v) += held[v] * at(x[j], first + v);
    }
  }
}

inline void add_visit(const IndependentShape& shape, const Row* visit, const Pass& pass, int k,
                      Row& log_density) {
  Row* const eta = pass.scratch;
  Row* const slope = eta + shape.predictors;
  Row* const curvature = slope + shape.channel_count();
  Row* const product = pass.scratch + shape.class_scratch(k);
  const double* parameters = pass.parameters.of(k);
  for (int p = 0; p < shape.predictors; ++p) {
    const Channel& channel = shape.channels[p];
    const Row* offset = p == 0 && shape.has_offset ? visit + IndependentShape::offset() : nullptr;
    find_predictor(visit + channel.first, channel.size, parameters, p == 0 ? shape.origin : 0,
                   offset, eta[p]);
    parameters += channel.size;
  }
  shape.family->terms({shape.predictors, shape.extras(), parameters,
                       visit + IndependentShape::observed(), visit + shape.data(), eta,
                       &log_density, product, slope, curvature});
  // A visit that did not take place has a design of zeros, and so adds nothing.
  Row* scores = product + 1;
  Row* information = scores + shape.width;
  for (int c = 0; c < shape.channel_count(); ++c) {
    const Row* x = visit + shape.channels[c].first;
    const int size = shape.channels[c].size;
    add_products(slope[c], nullptr, x, size, scores);
    scores += size;
    for (int a = 0; pass.information != nullptr && a < size; information += ++a) {
      add_products(curvature[c], x + a, x, a + 1, information);
    }
  }
}

inline void independent_density(const IndependentShape& shape, const IndependentChunk& chunk,
                                const Pass& pass, Row* log_density) {
  const int sums = shape.width + (pass.information == nullptr ? 0 : shape.information_sums);
  for (int visit = 0; visit < chunk.visits; ++visit) {
    for (int k = 0; k < pass.parameters.classes; ++k) {
      Row* const product = pass.scratch + shape.class_scratch(k);
      if (visit == 0) clear(product + 1, sums);
      if (visit % kFactorsPerLog == 0) {
        for (int v = 0; v < kVecs; ++v) at(*product, v) = all(1);
      }
      add_visit(shape, chunk.rows + static_cast<std::ptrdiff_t>(visit) * shape.visit_rows, pass, k,
                log_density[k]);
      if ((visit + 1) % kFactorsPerLog == 0 || visit + 1 == chunk.visits) {
        for (int v = 0; v < kVecs; ++v) at(log_density[k], v) += log(at(*product, v));
      }
    }
  }
}

TRAJMIX_INLINE Vec weighted_sum(const Row& values, const Row& weight) {
  Vec sum[2]{};
  TRAJMIX_UNROLL
  for (int v = 0; v < kVecs; ++v) sum[v % 2] += at(values, v) * at(weight, v);
  return sum[0] + sum[1];
}

inline void independent_scores(const IndependentShape& shape, const Pass& pass, const Row* weight) {
  const Scores scores(pass);
  for (int k = 0; k < pass.parameters.classes; ++k) {
    const Row* own = pass.scratch + shape.class_scratch(k) + 1;
    for (int j = 0; j < shape.width; ++j) {
      if (pass.subject_scores == nullptr) {
        scores(j, k, 0) += weighted_sum(own[j], weight[k]);
        continue;
      }
      for (int v = 0; v < kVecs; ++v) scores(j, k, v) += at(own[j], v) * at(weight[k], v);
    }
    for (int i = 0; pass.information != nullptr && i < shape.information_sums; ++i) {
      at(pass.information[k * shape.information_sums + i]) +=
          weighted_sum(own[shape.width + i], weight[k]);
    }
  }
}

}  // namespace
}  // namespace trajmix

#endif
