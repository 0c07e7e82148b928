// Carries the measurements of a chunk through their links, and adds the Jacobian (see LinkedMixed).
#ifndef TRAJMIX_KERNELS_LINK_H
#define TRAJMIX_KERNELS_LINK_H

#include "core/families/links.h"
#include "core/kernels/independent.h"
#include "core/kernels/mixture.h"

namespace trajmix {
namespace {

template <typename Point, typename Mask>
TRAJMIX_INLINE void add_log_slopes(const Point& point, Mask is_own, int size, bool informs, int v,
                                   Row* sums) {
  for (int a = 0; a < size; ++a) {
    const Vec slope = is_own ? point.of_log_slope(a) : Vec{};
    at(sums[a], v) += slope;
    for (int b = 0; informs && b <= a; ++b) {
      at(sums[size + lower(a, b)], v) += is_own ? slope * point.of_log_slope(b) : Vec{};
    }
  }
}

// Multiplies `product` by the link's slopes.
template <typename Link>
TRAJMIX_INLINE void link_visit(const Link& link, const LinkedChunk& chunk, int number, int visit,
                               bool informs, Row* sums, Row& product) {
  const LinkShape shape = (*chunk.links)[number];
  Row* design = chunk.design + std::ptrdiff_t{visit} * chunk.layout.design_rows();
  Row* columns = design + chunk.layout.x(shape.first);
  const Row* data = chunk.data + std::ptrdiff_t{visit} * chunk.data_rows;
  for (int v = 0; v < kVecs; ++v) {
    const Vec own = at(design[FilterLayout::occasion()], v) == static_cast<double>(number)
                        ? at(design[FilterLayout::observed()], v)
                        : Vec{};
    if (!any_nonzero(own)) continue;
    const auto is_own = own > 0;
    const auto point = link([data, v](int column) { return at(data[column], v); });
    at(chunk.outcome[visit], v) = is_own ? point.value : at(chunk.outcome[visit], v);
    at(product, v) *= is_own ? point.slope : all(1);
    for (int j = 0; j < shape.size; ++j) at(columns[j], v) = is_own ? -point.of_value(j) : Vec{};
    add_log_slopes(point, is_own, shape.size, informs, v, sums);
  }
}

template <typename Link>
void apply_link(const LinkedChunk& chunk, int number, const Pass& pass, Row* sums, Row& jacobian) {
  const LinkShape& shape = (*chunk.links)[number];
  const Link link(pass.parameters.of(0) + shape.first, shape.size);
  for (int first = 0; first < chunk.visits; first += kFactorsPerLog) {
    Row product;
    product.fill(1);
    for (int visit = first; visit < std::min(chunk.visits, first + kFactorsPerLog); ++visit) {
      link_visit(link, chunk, number, visit, pass.information != nullptr, sums, product);
    }
    for (int v = 0; v < kVecs; ++v) at(jacobian, v) += log(at(product, v));
  }
}

inline void link_outcomes(const LinkedChunk& chunk, const Pass& pass, Row* log_density) {
  Row jacobian{};
  Row* sums = chunk.sums;
  for (int number = 0; number < static_cast<int>(chunk.links->size()); ++number) {
    const LinkShape& shape = (*chunk.links)[number];
    clear(sums, pass.information != nullptr ? shape.sums() : shape.size);
    if (shape.is_beta) {
      apply_link<BetaLink>(chunk, number, pass, sums, jacobian);
    } else {
      apply_link<BasisLink>(chunk, number, pass, sums, jacobian);
    }
    sums += shape.sums();
  }
  for (int k = 0; k < pass.parameters.classes; ++k) add(jacobian, log_density[k]);
}

inline void link_scores(const LinkedChunk& chunk, const Pass& pass, const Row* weight) {
  Row total{};
  for (int k = 0; k < pass.parameters.classes; ++k) add(weight[k], total);
  const Row* sums = chunk.sums;
  for (const LinkShape& shape : *chunk.links) {
    add_weighted_scores(pass, sums, shape.first, shape.size, 0, total);
    for (int a = 0; pass.information != nullptr && a < shape.size; ++a) {
      for (int b = 0; b <= a; ++b) {
        at(pass.information[lower(shape.first + a, shape.first + b)]) +=
            weighted_sum(sums[shape.size + lower(a, b)], total);
      }
    }
    sums += shape.sums();
  }
}

// The mean sum of the `steps` whose `cuts` a normal variable exceeds.
inline void normal_steps(const Row& mean, const Row& sd, const double* cuts, const double* steps,
                         int count, Row& sum) {
  for (int v = 0; v < kVecs; ++v) {
    const Vec precision = 1 / at(sd, v);
    Vec total{};
    for (int j = 0; j < count; ++j) {
      const Vec z = (at(mean, v) - cuts[j]) * precision;
      const Vec tail = mills_ratio(abs(z)) * exp(normal_log_density(z));
      total += steps[j] * (z < 0 ? tail : 1 - tail);
    }
    at(sum, v) = total;
  }
}

}  // namespace
}  // namespace trajmix

#endif
