// The density of a chunk's observations in one class, as a function of the random effects.
#ifndef TRAJMIX_KERNELS_INTEGRAND_H
#define TRAJMIX_KERNELS_INTEGRAND_H

#include "core/kernels/independent.h"
#include "core/kernels/mixed_common.h"
#include "core/kernels/mixture.h"

namespace trajmix {
namespace {

TRAJMIX_INLINE void add_product(const Row& a, const Row& b, double factor, Row& sum) {
  TRAJMIX_UNROLL for (int v = 0; v < kVecs; ++v) at(sum, v) += factor * at(a, v) * at(b, v);
}

TRAJMIX_INLINE void add_multiple(const Row& row, double factor, Row& sum) {
  TRAJMIX_UNROLL for (int v = 0; v < kVecs; ++v) at(sum, v) += factor * at(row, v);
}

// The observations of one response, with their scratch.
struct ResponseWork {
  const ResponseShape& response;
  const IndependentShape& shape;
  IndependentChunk chunk;
  ObservationWork at;
  Row* first;

  TRAJMIX_INLINE Row* work(int visit) const { return first + std::ptrdiff_t{visit} * at.rows(); }
  TRAJMIX_INLINE const Row* data(int visit) const {
    return chunk.rows + std::ptrdiff_t{visit} * shape.visit_rows;
  }
};

class Integrand {
 public:
  Integrand(const IntegratedShape& shape, const IndependentChunk* chunks, const Pass& pass, int k)
      : shape_(shape),
        chunks_(chunks),
        parameters_(pass.parameters.of(k)),
        subjects_(pass.scratch + shape.class_scratch(pass.parameters.classes)) {
    for_runs([&](const ResponseWork& run) {
      for (int visit = 0; visit < run.chunk.visits; ++visit) prepare(run, visit);
    });
  }

  TRAJMIX_INLINE int effects() const { return shape_.effects.size; }
  TRAJMIX_INLINE SubjectWork layout() const { return {effects()}; }
  TRAJMIX_INLINE Row& subjects(int row) const { return subjects_[row]; }

  template <typename Action>
  TRAJMIX_INLINE void for_runs(Action action) const {
    Row* work = subjects_ + layout().rows();
    const IndependentChunk* chunk = chunks_;
    for (const ResponseShape& response : shape_.responses) {
      const ResponseWork run{response, *response.own, *chunk++, {response, effects()}, work};
      action(run);
      work = run.work(run.chunk.visits);
    }
  }

  // Calls action(work, at) for each observation.
  template <typename Action>
  TRAJMIX_INLINE void for_observations(Action action) const {
    for_runs([&](const ResponseWork& run) {
      for (int visit = 0; visit < run.chunk.visits; ++visit) action(run.work(visit), run.at);
    });
  }

  // Calls action(work, at, p) for each of their predictors that the effects move.
  template <typename Action>
  TRAJMIX_INLINE void for_predictors(Action action) const {
    for_observations([&](Row* work, ObservationWork rows) {
      for (int p = 0; p < rows.moved; ++p) action(work, rows, p);
    });
  }

  // Has the families find their terms at the predictors that have been written.
  void evaluate(Row& log_density) const {
    clear(&log_density, 1);
    for_runs([&](const ResponseWork& run) {
      const IndependentShape& own = run.shape;
      const double* extra = parameters_ + run.response.first_row + own.width - own.extras();
      for (int first = 0; first < run.chunk.visits; first += kFactorsPerLog) {
        Row product;
        for (int v = 0; v < kVecs; ++v) at(product, v) = all(1);
        Row* work = run.work(first);
        own.family->terms(
            {own.predictors, own.extras(), extra, run.data(first), run.data(first) + own.data(),
             work, &log_density, &product, work + run.at.slope(0), work + run.at.curvature(0),
             std::min(kFactorsPerLog, run.chunk.visits - first), own.visit_rows, run.at.rows()});
        for (int v = 0; v < kVecs; ++v) {
          if (any_nonzero(at(product, v) - 1)) at(log_density, v) += log(at(product, v));
        }
      }
    });
  }

  // Turns the observations' pulls into each subject's scores.
  void find_scores(Row* scores) const {
    clear(scores, shape_.width);
    for_runs([&](const ResponseWork& run) {
      for (int visit = 0; visit < run.chunk.visits; ++visit) add_scores(run, visit, scores);
    });
    // So far the derivatives are in w L.
    const double* rows = parameters_ + shape_.effects_row;
    Row* of_root = scores + shape_.effects_row;
    const int scale = shape_.effects.scale();
    for (int entry = 0; entry < triangle(shape_.effects.scaled); ++entry) {
      add_multiple(of_root[entry], rows[entry], of_root[scale]);
      for (int v = 0; v < kVecs; ++v) at(of_root[entry], v) *= rows[scale];
    }
  }

 private:
  TRAJMIX_INLINE double strength(const Loading& loading) const {
    return loading.strength < 0 ? 1 : parameters_[loading.strength];
  }
  TRAJMIX_INLINE double root(int i, int j) const {
    return shape_.effects.root(parameters_ + shape_.effects_row, i, j);
  }

  void prepare(const ResponseWork& run, int visit) const {
    const Row* data = run.data(visit);
    Row* work = run.work(visit);
    find_predictors(run.shape, data, parameters_ + run.response.first_row, work);
    for (int p = 0; p < run.at.moved; ++p) {
      work[run.at.base(p)] = work[p];
      clear(work + run.at.load(p), effects());
    }
    for (const Loading& loading : run.response.loadings) {
      const double factor = strength(loading);
      Row* base = work + run.at.base(loading.predictor);
      for (int j = 0; j < loading.x.size; ++j) {
        add_multiple(data[loading.x.first + j], factor * parameters_[j], *base);
      }
      for (int i = 0; i < effects(); ++i) {
        for (int j = 0; j <= i; ++j) {
          add_multiple(data[loading.z() + i], factor * root(i, j), base[1 + j]);
        }
      }
    }
  }

  void add_scores(const ResponseWork& run, int visit, Row* scores) const {
    const Row* data = run.data(visit);
    const Row* pull = run.work(visit) + run.at.pull(0);
    Row* own = scores + run.response.first_row;
    for (int c = 0; c < run.at.channels; ++c) {
      const Channel& channel = run.shape.channels[c];
      for (int j = 0; j < channel.size; ++j)
        add_product(pull[c], data[channel.first + j], 1, *own++);
    }
    for (const Loading& loading : run.response.loadings) {
      const Row* load_pull = run.work(visit) + run.at.load_pull(loading.predictor);
      const auto add_term = [&](const Row& slope, const Row& column, double value, Row& score) {
        add_product(slope, column, strength(loading), score);
        if (loading.strength >= 0) add_product(slope, column, value, scores[loading.strength]);
      };
      for (int j = 0; j < loading.x.size; ++j) {
        add_term(pull[loading.predictor], data[loading.x.first + j], parameters_[j], scores[j]);
      }
      for (int i = 0; i < effects(); ++i) {
        for (int j = 0; j <= i; ++j) {
          add_term(load_pull[j], data[loading.z() + i], root(i, j),
                   scores[shape_.effects_row + lower(i, j)]);
        }
      }
    }
  }

  const IntegratedShape& shape_;
  const IndependentChunk* chunks_;
  const double* parameters_;
  Row* subjects_;
};

}  // namespace
}  // namespace trajmix

#endif
