#include "core/blocks/integrated.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/eigen.h"

namespace trajmix {
namespace {

// A typical error of a family, in its linear predictor.
constexpr double kNoise = 2;

}  // namespace

void IntegratedData::describe(int subject, DesignKey& key) const {
  for (const Member& member : members) {
    key.visits += member.observations.offsets[subject + 1] - member.observations.offsets[subject];
  }
}

Integrated::Integrated(const IntegratedData& data, const Subjects& subjects, const Kernels& kernels,
                       Worker& worker)
    : kernels_(kernels),
      subjects_(subjects.size()),
      shape_{data.effects, data.effects_row, data.width, {}, data.rule, 0, {}},
      storage_(subjects.chunks() * data.members.size()),
      chunks_(storage_.size()) {
  place(data);
  worker.for_each(static_cast<int>(storage_.size()), [&](int cell, Worker& /*helper*/) {
    const int count = static_cast<int>(responses_.size());
    const Response& response = responses_[cell % count];
    storage_[cell] = response.pack([&](int lane, std::vector<int>& list) {
      const int* range = response.data().offsets + subjects.at(cell / count, lane);
      for (int i = range[0]; i < range[1]; ++i) list.push_back(i);
    });
    chunks_[cell] = response.view(storage_[cell]);
  });
  for (int index = 0; index < subjects.chunks(); ++index) {
    int work = 0;
    for (std::size_t r = 0; r < responses_.size(); ++r) {
      work += chunks(index)[r].visits * ObservationWork(shape_.responses[r], effects()).rows();
    }
    most_work_ = std::max(most_work_, work);
  }
}

void Integrated::place(const IntegratedData& data) {
  std::vector<bool> in_predictor(shape_.width);
  responses_.reserve(data.members.size());
  for (const IntegratedData::Member& member : data.members) {
    const IndependentShape& own = responses_.emplace_back(member.observations, kernels_).shape();
    shape_.responses.push_back({&own, member.first_row, member.loadings, 1});
    for (Loading& loading : shape_.responses.back().loadings) {
      shape_.responses.back().moved =
          std::max(shape_.responses.back().moved, loading.predictor + 1);
      loading.x.first += own.visit_rows - member.observations.x.columns;
    }
    for (int p = 0; p < own.predictors; ++p)
      shape_.predictor_sums += triangle(own.channels[p].size);
    std::fill_n(in_predictor.begin() + member.first_row, own.width - own.extras(), true);
  }
  for (int row = 0; row < shape_.width; ++row) {
    if (!in_predictor[row]) shape_.other_rows.push_back(row);
  }
}

int Integrated::scratch_rows(int classes) const {
  return shape_.class_scratch(classes) + SubjectWork{effects()}.rows() + most_work_;
}

// The product over responses, so that the collapse of any one shows.
void Integrated::begin(const Pass& pass) const {
  for (int k = 0; k < pass.parameters.classes; ++k) {
    double product = 1;
    for (std::size_t r = 0; r < responses_.size(); ++r) {
      if (!responses_[r].has_variance()) continue;
      product *= responses_[r].variance(pass.parameters.of(k) + first_row(r));
    }
    pass.least_variance[k].fill(product);
  }
}

void Integrated::add_log_density(const Pass& pass, Row* log_density) const {
  for (int k = 0; k < pass.parameters.classes; ++k) {
    kernels_.integrated_density(shape_, chunks(pass.chunk), pass, k, log_density[k], nullptr);
  }
}

void Integrated::add_scores(const Pass& pass, const Row* weight) const {
  kernels_.integrated_scores(shape_, pass, weight);
}

void Integrated::add_information(const double* sums, int classes,
                                 const InformationSink& sink) const {
  const std::vector<int>& others = shape_.other_rows;
  const InformationSink of_others = [&](int a, int k, int b, int /*same*/, double value) {
    sink(others[a], k, others[b], k, value);
  };
  for (int k = 0; k < classes; ++k) {
    for (const ResponseShape& response : shape_.responses) {
      for (int p = 0, first = response.first_row; p < response.own->predictors; ++p) {
        sums = sink_triangle(sums, first, response.own->channels[p].size, k, sink);
        first += response.own->channels[p].size;
      }
    }
    sums = sink_triangle(sums, 0, static_cast<int>(others.size()), k, of_others);
  }
}

void Integrated::reach(const double* parameters, double* distance) const {
  std::fill_n(distance, width(), 1);
  for (std::size_t r = 0; r < responses_.size(); ++r) {
    responses_[r].reach(parameters + first_row(r), distance + first_row(r));
  }
  shape_.effects.reach(parameters + shape_.effects_row, distance + shape_.effects_row);
}

bool Integrated::is_spread(int row) const {
  for (std::size_t r = 0; r < responses_.size(); ++r) {
    const int own = row - first_row(r);
    if (own >= 0 && own < responses_[r].shape().width) return responses_[r].is_spread(own);
  }
  return row >= shape_.effects_row && row < shape_.effects_row + shape_.effects.width();
}

void Integrated::revive(double* parameters) const {
  for (std::size_t r = 0; r < responses_.size(); ++r) {
    responses_[r].revive(parameters + first_row(r));
  }
  shape_.effects.revive(kNoise, parameters + shape_.effects_row);
}

int Integrated::measurements() const {
  int count = subjects_ * effects();
  for (const Response& response : responses_) count += response.data().size();
  return count;
}

void Integrated::simulate(const double* parameters, int subject, Random& random,
                          double* values) const {
  const std::array<double, kMostRandomEffects> drawn =
      shape_.effects.draw(parameters + shape_.effects_row, random);
  for (std::size_t r = 0; r < responses_.size(); ++r) {
    const IndependentData& data = responses_[r].data();
    const int before = responses_[r].shape().visit_rows - data.x.columns;
    for (int i = data.offsets[subject]; i < data.offsets[subject + 1]; ++i) {
      std::array<double, kMostIntegratedEffects> shifts{};
      for (const Loading& loading : shape_.responses[r].loadings) {
        double value = 0;
        int column = loading.x.first - before;
        for (int j = 0; j < loading.x.size; ++j) value += parameters[j] * data.x(i, column++);
        for (int j = 0; j < effects(); ++j) value += drawn[j] * data.x(i, column++);
        shifts[loading.predictor] +=
            value * (loading.strength < 0 ? 1 : parameters[loading.strength]);
      }
      values[i] = responses_[r].draw(parameters + first_row(r), i, shifts.data(),
                                     shape_.responses[r].moved, random);
    }
    values += data.size();
  }
  for (int j = 0; j < effects(); ++j) values[j * subjects_ + subject] = drawn[j];
}

void Integrated::find_posteriors(const Parameters& parameters, const Subjects& subjects,
                                 const EffectPosteriors& result, Worker& worker) const {
  const int scratch = scratch_rows(parameters.classes);
  worker.for_each(subjects.chunks(), [&](int index, Worker& helper) {
    helper.rows.resize(scratch + rule_size());
    const Pass pass{index, parameters, helper.rows.data(), nullptr, nullptr, nullptr, nullptr};
    Row* const weights = pass.scratch + scratch;
    weights[0].fill(shape_.rule.central_weight);
    for (int k = 0; k < parameters.classes; ++k) {
      Row unused{};
      kernels_.integrated_density(shape_, chunks(index), pass, k, unused, weights + 1);
      copy_out(pass, weights, subjects, k, result);
    }
  });
}

void Integrated::copy_out(const Pass& pass, const Row* node_weights, const Subjects& subjects,
                          int k, const EffectPosteriors& result) const {
  using Square = Eigen::Matrix<double, -1, -1, 0, kMostIntegratedEffects, kMostIntegratedEffects>;
  const int q = effects();
  const SubjectWork rows{q};
  const Row* work = pass.scratch + shape_.class_scratch(pass.parameters.classes);
  const auto filled = [](Square matrix, const auto& entry) {
    for (int i = 0; i < matrix.rows(); ++i) {
      for (int j = 0; j < matrix.cols(); ++j) matrix(i, j) = entry(i, j);
    }
    return matrix;
  };
  const Square root = filled(Square(q, q), [&](int i, int j) {
    return shape_.effects.root(pass.parameters.of(k) + shape_.effects_row, i, j);
  });
  for (int lane = 0; lane < subjects.filled(pass.chunk); ++lane) {
    const auto read = [&](int columns, const auto& row) {
      return filled(Square(q, columns),
                    [&](int i, int j) { return row(i, j) < 0 ? 0 : work[row(i, j)][lane]; });
    };
    const auto write = [&](double* to, std::ptrdiff_t first, std::ptrdiff_t step,
                           const Square& values) {
      for (int i = 0; i < values.size(); ++i) {
        to[(first + i * step) * subjects_ + subjects.at(pass.chunk, lane)] = values(i);
      }
    };
    const Square mode =
        root.lazyProduct(read(1, [](int i, int /*j*/) { return SubjectWork::mode(i); }));
    const Square spread =
        root.lazyProduct(read(q, [&](int i, int j) { return i > j ? -1 : rows.spread(i, j); }));
    const Square shift =
        spread.lazyProduct(read(1, [&](int i, int /*j*/) { return rows.mean(i); }));
    // Laplace's one node has no spread of its own, but stands for a normal distribution.
    const Square half =
        shape_.rule.size() == 0
            ? spread
            : Square(spread.lazyProduct(read(q, [&](int i, int j) { return rows.product(i, j); })));
    write(result.mean, std::ptrdiff_t{k} * q, 1, mode + shift);
    write(result.covariance, std::ptrdiff_t{k} * q * q, 1,
          half.lazyProduct(spread.transpose()) - shift.lazyProduct(shift.transpose()));
    for (int node = 0; result.nodes != nullptr && node < rule_size(); ++node) {
      const Square x = filled(Square(q, 1), [&](int i, int /*j*/) {
        return node == 0 ? 0 : shape_.rule.nodes[(node - 1) * q + i];
      });
      const double weight = node_weights[node][lane] / work[rows.total()][lane];
      write(result.weights, k * rule_size() + node, 1, Square::Constant(1, 1, weight));
      write(result.nodes, k * q * rule_size() + node, rule_size(), mode + spread.lazyProduct(x));
    }
  }
}

}  // namespace trajmix
