// Densities and scores of observations that are independent within a class.
#ifndef TRAJMIX_KERNELS_INDEPENDENT_H
#define TRAJMIX_KERNELS_INDEPENDENT_H

#include "core/kernels/special.h"

namespace trajmix {
namespace {

// Keeps a product of the factors of families in range.
inline constexpr int kFactorsPerLog = 16;
static_assert(kFactorsPerLog % kVisitsAtOnce == 0);
// Longer channels go piece by piece, with their sums in memory.
inline constexpr int kMostInRegisters = 4;

// NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is being declared.
#define TRAJMIX_EACH(i, count) _Pragma("GCC unroll 10") for (int i = 0; (i) < (count); ++(i))

// Calls kernel(size) with a compile-time constant, from 1 to Largest.
template <int Largest, typename Kernel>
TRAJMIX_INLINE void with_size(int size, Kernel kernel) {
  if constexpr (Largest > 1) {
    if (size < Largest) return with_size<Largest - 1>(size, kernel);
  }
  kernel(Constant<Largest>{});
}

template <int Size>
void add_columns(const Row* x, const double* coefficients, double origin, const Row* base,
                 Row& eta) {
  Vec held[Size];
  TRAJMIX_EACH(j, Size) held[j] = all(coefficients[j]);
  TRAJMIX_UNROLL
  for (int v = 0; v < kVecs; ++v) {
    Vec sum = base == nullptr ? all(origin) : origin + at(*base, v);
    TRAJMIX_EACH(j, Size) sum += held[j] * at(x[j], v);
    at(eta, v) = sum;
  }
}

TRAJMIX_INLINE void find_predictor(const Row* x, int columns, const double* coefficients,
                                   double origin, const Row* offset, Row& eta) {
  if (columns == 0) {
    for (int v = 0; v < kVecs; ++v)
      at(eta, v) = origin + (offset != nullptr ? at(*offset, v) : Vec{});
  }
  for (int j = 0; j < columns; j += kMostInRegisters) {
    with_size<kMostInRegisters>(columns - j, [&](auto size) {
      add_columns<size>(x + j, coefficients + j, j == 0 ? origin : 0, j == 0 ? offset : &eta, eta);
    });
  }
}

// One channel over a few visits, whose rows are `x_step` and `term_step` apart.
struct Span {
  const Row* x;
  const Row* term;
  std::ptrdiff_t x_step;
  std::ptrdiff_t term_step;
  int visits;
  // Whether there are earlier sums to add to.
  bool continues;
};

// Runs add(x, term, v, held) over the visits, with Count sums held in registers.
template <int Count, typename Add>
TRAJMIX_INLINE void sum_visits(const Span span, Row* sums, Add add) {
  for (int v = 0; v < kVecs; ++v) {
    Vec held[Count];
    TRAJMIX_EACH(i, Count) held[i] = span.continues ? at(sums[i], v) : Vec{};
    TRAJMIX_EACH(visit, kVisitsAtOnce) {
      if (visit >= span.visits) break;
      add(span.x + visit * span.x_step, at(span.term[visit * span.term_step], v), v, held);
    }
    TRAJMIX_EACH(i, Count) at(sums[i], v) = held[i];
  }
}

// The sums of term * x[j], for Size columns from `first`; if Scaled, times x[by] too.
template <int Size, bool Scaled>
void sum_columns(const Span& span, int first, int by, Row* sums) {
  sum_visits<Size>(span, sums + first, [=](const Row* x, Vec term, int v, Vec* held) {
    if (Scaled) term *= at(x[by], v);
    TRAJMIX_EACH(j, Size) held[j] += term * at(x[first + j], v);
  });
}

template <bool Scaled>
TRAJMIX_INLINE void sum_products(const Span& span, int columns, int by, Row* sums) {
  for (int j = 0; j < columns; j += kMostInRegisters) {
    with_size<kMostInRegisters>(columns - j,
                                [&](auto size) { sum_columns<size, Scaled>(span, j, by, sums); });
  }
}

template <int Size>
void sum_corner(const Span& span, Row* sums) {
  sum_visits<triangle(Size)>(span, sums, [](const Row* x, Vec term, int v, Vec* held) {
    TRAJMIX_EACH(a, Size) {
      const Vec scaled = term * at(x[a], v);
      TRAJMIX_EACH(b, a + 1) held[lower(a, b)] += scaled * at(x[b], v);
    }
  });
}

// The sums of term * x[a] * x[b], as a triangle.
TRAJMIX_INLINE void sum_triangle(const Span& span, int columns, Row* sums) {
  if (columns == 0) return;
  with_size<kMostInRegisters>(columns, [&](auto size) { sum_corner<size>(span, sums); });
  for (int a = kMostInRegisters; a < columns; ++a) {
    sum_products<true>(span, a + 1, a, sums + triangle(a));
  }
}

// Writes a visit's predictors, and returns the parameters that follow theirs.
TRAJMIX_INLINE const double* find_predictors(const IndependentShape& shape, const Row* visit,
                                             const double* parameters, Row* eta) {
  for (int p = 0; p < shape.predictors; ++p) {
    const Channel& channel = shape.channels[p];
    const Row* offset = p == 0 && shape.has_offset ? visit + IndependentShape::offset() : nullptr;
    find_predictor(visit + channel.first, channel.size, parameters, p == 0 ? shape.origin : 0,
                   offset, eta[p]);
    parameters += channel.size;
  }
  return parameters;
}

// Writes the predictors of some visits in class k, and has the family find their terms.
inline void find_terms(const IndependentShape& shape, const Row* rows, int visits, const Pass& pass,
                       int k, Row& log_density) {
  const double* parameters = nullptr;
  for (std::ptrdiff_t i = 0; i < visits; ++i) {
    parameters = find_predictors(shape, rows + i * shape.visit_rows, pass.parameters.of(k),
                                 pass.scratch + i * shape.term_rows());
  }
  Row* const slope = pass.scratch + shape.predictors;
  shape.family->terms({shape.predictors, shape.extras(), parameters,
                       rows + IndependentShape::observed(), rows + shape.data(), pass.scratch,
                       &log_density, pass.scratch + shape.class_scratch(k), slope,
                       slope + shape.channel_count(), visits, shape.visit_rows, shape.term_rows()});
}

// A visit that did not take place has a design of zeros, and so adds nothing.
inline void sum_terms(const IndependentShape& shape, const Row* rows, int visits, bool continues,
                      const Pass& pass, int k) {
  Row* scores = pass.scratch + shape.class_scratch(k) + 1;
  Row* information = scores + shape.width;
  const Row* slope = pass.scratch + shape.predictors;
  for (const Channel& channel : shape.channels) {
    Span span{rows + channel.first, slope++, shape.visit_rows,
              shape.term_rows(),    visits,  continues};
    sum_products<false>(span, channel.size, 0, scores);
    span.term += shape.channel_count();
    if (pass.information != nullptr) sum_triangle(span, channel.size, information);
    scores += channel.size;
    information += triangle(channel.size);
  }
}

inline void independent_density(const IndependentShape& shape, const IndependentChunk& chunk,
                                const Pass& pass, Row* log_density) {
  for (int first = 0; first < chunk.visits; first += kVisitsAtOnce) {
    const int visits = std::min(kVisitsAtOnce, chunk.visits - first);
    const Row* rows = chunk.rows + static_cast<std::ptrdiff_t>(first) * shape.visit_rows;
    for (int k = 0; k < pass.parameters.classes; ++k) {
      Row& product = pass.scratch[shape.class_scratch(k)];
      if (first % kFactorsPerLog == 0) {
        for (int v = 0; v < kVecs; ++v) at(product, v) = all(1);
      }
      find_terms(shape, rows, visits, pass, k, log_density[k]);
      sum_terms(shape, rows, visits, first > 0, pass, k);
      if ((first + visits) % kFactorsPerLog != 0 && first + visits < chunk.visits) continue;
      for (int v = 0; v < kVecs; ++v) {
        if (any_nonzero(at(product, v) - 1)) at(log_density[k], v) += log(at(product, v));
      }
    }
  }
}

TRAJMIX_INLINE Vec weighted_sum(const Row& values, const Row& weight) {
  Vec sum[4]{};
  TRAJMIX_EACH(step, kVecs / 4) {
    TRAJMIX_EACH(i, 4) sum[i] += at(values, 4 * step + i) * at(weight, 4 * step + i);
  }
  return (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

// `own` has each subject's scores for `count` rows of class k, from row `first`.
inline void add_weighted_scores(const Pass& pass, const Row* own, int first, int count, int k,
                                const Row& weight) {
  const Scores scores(pass);
  for (int j = 0; j < count; ++j) {
    if (pass.subject_scores == nullptr) {
      scores(first + j, k, 0) += weighted_sum(own[j], weight);
      continue;
    }
    for (int v = 0; v < kVecs; ++v) scores(first + j, k, v) += at(own[j], v) * at(weight, v);
  }
}

inline void independent_scores(const IndependentShape& shape, const Pass& pass, const Row* weight) {
  for (int k = 0; k < pass.parameters.classes; ++k) {
    const Row* own = pass.scratch + shape.class_scratch(k) + 1;
    add_weighted_scores(pass, own, 0, shape.width, k, weight[k]);
    for (int i = 0; pass.information != nullptr && i < shape.information_sums; ++i) {
      at(pass.information[k * shape.information_sums + i]) +=
          weighted_sum(own[shape.width + i], weight[k]);
    }
  }
}

}  // namespace
}  // namespace trajmix

#endif
