// The normal observations of an independent outcome, from their NormalSums.
#ifndef TRAJMIX_KERNELS_NORMAL_H
#define TRAJMIX_KERNELS_NORMAL_H

#include "core/kernels/independent.h"

namespace trajmix {
namespace {

// Leaves each subject's scores and information where independent_density() does, and adds to those
// of that kernel if it `continues`.
inline void normal_density(const IndependentShape& shape, const Row* sums, bool continues,
                           const Pass& pass, Row* log_density) {
  const NormalSums rows{shape.channels[0].size};
  const Row& count = sums[NormalSums::count()];
  Row& residuals = pass.scratch[0];
  Row& squares = pass.scratch[1];
  const auto add = [continues](Row& sum, int v, Vec term) {
    at(sum, v) = continues ? at(sum, v) + term : term;
  };
  for (int k = 0; k < pass.parameters.classes; ++k) {
    const double* parameters = pass.parameters.of(k);
    const double log_sd = parameters[rows.size];
    const double precision = std::exp(-2 * log_sd);
    Row* const scores = pass.scratch + shape.class_scratch(k) + 1;
    const Row* so_far = sums + NormalSums::squares();
    for (int j = 0; j < rows.size; ++j, so_far = &squares) {
      const Row* products = sums + rows.products(j);
      find_predictor(products + 1, rows.size, parameters, 0, products, residuals);
      const Vec coefficient = all(parameters[j]);
      for (int v = 0; v < kVecs; ++v) {
        at(squares, v) = at(*so_far, v) - coefficient * (at(*products, v) + at(residuals, v));
        add(scores[j], v, precision * at(residuals, v));
      }
    }
    for (int v = 0; v < kVecs; ++v) {
      const Vec scaled = precision * at(*so_far, v);
      at(log_density[k], v) -= 0.5 * scaled + (log_sd + 0.5 * kLogTwoPi) * at(count, v);
      add(scores[rows.size], v, scaled - at(count, v));
    }
    if (pass.information == nullptr) continue;
    Row* information = scores + shape.width;
    for (int a = 0; a < rows.size; ++a) {
      for (int b = 0; b <= a; ++b, ++information) {
        const Row& products = sums[rows.products(a) + 1 + b];
        for (int v = 0; v < kVecs; ++v) add(*information, v, -precision * at(products, v));
      }
    }
    for (int v = 0; v < kVecs; ++v) add(*information, v, 2 * at(count, v));
  }
}

}  // namespace
}  // namespace trajmix

#endif
