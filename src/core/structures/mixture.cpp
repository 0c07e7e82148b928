#include "core/structures/mixture.h"

#include <algorithm>
#include <cmath>

namespace trajmix {

Mixture::Mixture(const MatrixView& design, const Subjects& subjects, const Kernels& kernels)
    : kernels_(kernels),
      columns_(design.columns),
      design_(static_cast<std::size_t>(subjects.chunks()) * columns_),
      constant_(columns_) {
  Row* rows = design_.data();
  for (int chunk = 0; chunk < subjects.chunks(); ++chunk, rows += columns_) {
    for (int j = 0; j < columns_; ++j) {
      for (int lane = 0; lane < kChunk; ++lane) {
        rows[j][lane] = design(subjects.at(chunk, lane), j);
        constant_[j] += rows[j][lane] * subjects.weight(chunk)[lane] / subjects.total_weight();
      }
    }
    chunks_.push_back({rows, columns_, is_uniform(rows, columns_)});
  }
}

void Mixture::add_log_density(const Pass& pass, Row* log_density) const {
  kernels_.membership_density(chunks_[pass.chunk], pass, log_density);
}

void Mixture::add_scores(const Pass& pass, const Row* weight) const {
  kernels_.membership_scores(chunks_[pass.chunk], pass, weight);
}

void Mixture::add_information(const double* sums, int classes, const InformationSink& sink) const {
  for (int k = 0; k < classes; ++k) {
    for (int l = 0; l <= k; ++l) {
      for (int a = 0; a < columns_; ++a) {
        for (int b = 0; b <= a; ++b, ++sums) {
          sink(a, k, b, l, *sums);
          if (a != b && k != l) sink(b, k, a, l, *sums);
        }
      }
    }
  }
}

void Mixture::reach(const double* /*parameters*/, double* distance) const {
  std::fill_n(distance, columns_, 3.0);
}

void Mixture::infer(const Pass& pass, Row* joint, Row& log_likelihood) const {
  kernels_.softmax(joint, pass.parameters.classes, log_likelihood);
}

void Mixture::set_shares(const std::vector<double>& shares, double* table, int stride) const {
  for (const double share : shares) {
    for (int j = 0; j < columns_; ++j) table[j] = constant_[j] * std::log(share);
    table += stride;
  }
}

}  // namespace trajmix
