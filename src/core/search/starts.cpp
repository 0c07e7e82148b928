#include "core/search/starts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/by_subject.h"
#include "core/math/dense.h"
#include "core/search/ascent.h"

namespace trajmix {
namespace {

Eigen::ArrayXf weights_of(const Subjects& subjects) {
  const Eigen::Index lanes = static_cast<Eigen::Index>(subjects.chunks()) * kChunk;
  return Eigen::Map<const Eigen::ArrayXd>(subjects.weight(0).data(), lanes).cast<float>();
}

Eigen::ArrayXf squared_distances(const Eigen::MatrixXf& points, const Eigen::VectorXf& from,
                                 const Eigen::VectorXf& metric) {
  Eigen::ArrayXf sum = Eigen::ArrayXf::Zero(points.rows());
  for (Eigen::Index j = 0; j < points.cols(); ++j) {
    sum += metric[j] * (points.col(j).array() - from[j]).square();
  }
  return sum;
}

}  // namespace

Parent::Parent(const Likelihood& likelihood, const Eigen::VectorXd& theta,
               const Summaries& summaries, Worker& worker)
    : table(likelihood.layout().table(theta)),
      posterior(summaries.values().rows(), likelihood.layout().classes()) {
  const Subjects& units = likelihood.model().units();
  const SweepPlan plan(likelihood.model(), classes(), false, false);
  for_chunks(plan, table, worker, [&](Sweep& sweep, int chunk) {
    const Row* waves = sweep.posteriors(chunk);
    for (int wave = 0; wave < units.waves(chunk); ++wave) {
      const Row* rows = sweep.by_class(waves, wave);
      const Eigen::Index first = Eigen::Index{units.first_wave(chunk) + wave} * kChunk;
      for (int k = 0; k < classes(); ++k) {
        // The floor keeps subnormal floats, which are slow, out of all that follows.
        std::transform(rows[k].begin(), rows[k].end(), &posterior(first, k),
                       [](double value) { return static_cast<float>(std::max(1e-12, value)); });
      }
    }
  });
  const Eigen::MatrixXf& values = summaries.values();
  centres = values.transpose().lazyProduct(posterior);
  centres.array().rowwise() /= posterior.colwise().sum().array();
  const Eigen::MatrixXf within = values - posterior.lazyProduct(centres.transpose());
  const Spectrum spectrum = spectrum_of(within.transpose().lazyProduct(within).cast<double>() /
                                        static_cast<double>(values.rows()));
  const Eigen::MatrixXf whitening =
      (spectrum.vectors * spectrum.values.array().max(1e-6).rsqrt().matrix().asDiagonal())
          .cast<float>();
  whitened = values.lazyProduct(whitening);
  misfit = within.lazyProduct(whitening).eval().rowwise().squaredNorm();
}

StartMaker::StartMaker(const Likelihood& likelihood, const Summaries& summaries, Random& random,
                       Worker& worker)
    : likelihood_(likelihood),
      summaries_(summaries),
      random_(random),
      worker_(worker),
      classes_(likelihood.layout().classes()),
      source_(classes_) {}

int StartMaker::draw_subject(const Eigen::ArrayXf& weight) {
  const Subjects& subjects = likelihood_.model().units();
  const auto lanes = [&](int chunk) {
    return weight.segment<kChunk>(Eigen::Index{chunk} * kChunk).cast<double>() *
           Eigen::Map<const Eigen::Array<double, kChunk, 1>>(subjects.weight(chunk).data());
  };
  const int chunk = random_.pick(subjects.chunks(), [&](int c) { return lanes(c).sum(); });
  return chunk * kChunk + random_.pick(kChunk, [&](int lane) { return lanes(chunk)[lane]; });
}

Eigen::VectorXd StartMaker::seeded(const Parent& parent) {
  const Eigen::MatrixXf& points = summaries_.values();
  const Eigen::VectorXf metric = summaries_.draw_metric(random_);
  assignment_.resize(points.rows(), classes_);
  Eigen::ArrayXf nearest = Eigen::ArrayXf::Ones(points.rows());
  for (int k = 0; k < classes_; ++k) {
    assignment_.col(k) = squared_distances(points, points.row(draw_subject(nearest)), metric);
    nearest = k == 0 ? assignment_.col(0).array() : nearest.min(assignment_.col(k).array()).eval();
    source_[k] = random_.below(parent.classes());
  }
  for (int k = 0; k < classes_; ++k) {
    assignment_.col(k) = (assignment_.col(k).array() <= nearest).cast<float>();
  }
  return maximise(parent, 3);
}

Eigen::VectorXd StartMaker::split(const Parent& parent, int cut) {
  // The new class may take any place, since places can differ in their constraints.
  const int added = random_.below(classes_);
  assignment_.setZero(parent.posterior.rows(), classes_);
  for (int k = 0; k < parent.classes(); ++k) {
    const int place = k == added ? classes_ - 1 : k;
    assignment_.col(place) = parent.posterior.col(k);
    source_[place] = k;
  }
  add_class(parent, cut == added ? classes_ - 1 : cut, added);
  return maximise(parent, 1);
}

Eigen::VectorXd StartMaker::split_and_merge(const Parent& parent, int removed, int cut) {
  const Eigen::MatrixXf centres = parent.centres.transpose();
  const Eigen::ArrayXf distances =
      squared_distances(centres, centres.row(removed), summaries_.draw_metric(random_));
  int neighbour = removed == 0 ? 1 : 0;
  for (int k = 0; k < classes_; ++k) {
    if (k != removed && distances[k] < distances[neighbour]) neighbour = k;
  }
  assignment_ = parent.posterior;
  std::iota(source_.begin(), source_.end(), 0);
  if (assignment_.col(removed).sum() > assignment_.col(neighbour).sum()) {
    source_[neighbour] = removed;
  }
  assignment_.col(neighbour) += assignment_.col(removed);
  add_class(parent, cut, removed);
  return maximise(parent, 1);
}

Eigen::VectorXd StartMaker::swapped(const Parent& parent, int k, int l) {
  assignment_ = parent.posterior;
  assignment_.col(k).swap(assignment_.col(l));
  std::iota(source_.begin(), source_.end(), 0);
  std::swap(source_[k], source_[l]);
  return maximise(parent, 2);
}

void StartMaker::add_class(const Parent& parent, int cut, int added) {
  assignment_.col(added).setZero();
  if (cut < 0) return gather_misfits(parent, added);
  cut_class(parent, cut, added);
}

void StartMaker::cut_class(const Parent& parent, int cut, int added) {
  const bool in_whitened = random_.uniform() < 0.5;
  const Eigen::MatrixXf& points = in_whitened ? parent.whitened : summaries_.values();
  const Eigen::VectorXf metric =
      in_whitened ? Eigen::VectorXf::Ones(points.cols()) : summaries_.draw_metric(random_);
  const Eigen::ArrayXf members = assignment_.col(cut);
  const Eigen::ArrayXf stay = squared_distances(points, points.row(draw_subject(members)), metric);
  const Eigen::ArrayXf leave =
      squared_distances(points, points.row(draw_subject(members * stay)), metric);
  assignment_.col(added) = members * (leave <= stay).cast<float>();
  assignment_.col(cut) -= assignment_.col(added);
  source_[added] = source_[cut];
}

void StartMaker::gather_misfits(const Parent& parent, int added) {
  const int seed =
      draw_subject((parent.misfit / parent.misfit.maxCoeff()).max(1e-4F).square().square());
  const Eigen::ArrayXf distances = squared_distances(parent.whitened, parent.whitened.row(seed),
                                                     Eigen::VectorXf::Ones(parent.whitened.cols()));
  const float radius = parent.misfit[seed] * static_cast<float>(std::pow(random_.uniform(), 2));
  parent.posterior.row(seed).maxCoeff(&source_[added]);
  const Eigen::ArrayXf inside = (distances <= radius).cast<float>();
  assignment_.array().colwise() *= 1 - inside;
  assignment_.col(added) = inside;
}

Eigen::VectorXd StartMaker::maximise(const Parent& parent, int steps) {
  const Model& model = likelihood_.model();
  const Layout& layout = likelihood_.layout();
  const Eigen::VectorXf weights = weights_of(model.units());
  Table table;
  std::vector<double> shares;
  for (int k = 0; k < classes_; ++k) {
    const auto column = parent.table.begin() + Eigen::Index{source_[k]} * layout.width();
    table.insert(table.end(), column, column + layout.width());
    shares.push_back((assignment_.col(k).dot(weights) + 0.5) / model.units().total_weight());
  }
  model.set_shares(shares, table);
  model.revive(table);

  const Assignment assumed = [this](int chunk, Row* probabilities) {
    for (int k = 0; k < classes_; ++k) {
      std::copy_n(&assignment_(Eigen::Index{chunk} * kChunk, k), kChunk, probabilities[k].begin());
    }
  };
  Eigen::VectorXd theta = layout.theta(table);
  for (int step = 0; step < steps; ++step) {
    const Evaluation at = likelihood_.evaluate(theta, true, worker_, assumed);
    Eigen::VectorXd change = Cholesky(damped_information(likelihood_, at)).solve(at.gradient);
    const Eigen::ArrayXd most = 0.7 * likelihood_.reach(theta);
    theta.array() += change.array().min(most).max(-most);
  }
  return theta;
}

Eigen::VectorXd StartMaker::perturbed(const Table& table) {
  Table revived = table;
  likelihood_.model().revive(revived);
  const Evaluation at = likelihood_.evaluate(likelihood_.layout().theta(revived), true, worker_);
  const Cholesky information(damped_information(likelihood_, at));
  Eigen::VectorXd noise(at.theta.size());
  for (Eigen::Index j = 0; j < noise.size(); ++j) noise[j] = random_.normal();
  const double subjects = likelihood_.model().subjects().total_weight();
  const double size = std::sqrt(subjects / classes_) * (0.5 + 1.5 * random_.uniform());
  const Eigen::ArrayXd change = size * information.solve_upper(noise);
  const Eigen::ArrayXd most = 0.7 * likelihood_.reach(at.theta);
  return at.theta.array() + change.min(most).max(-most);
}

}  // namespace trajmix
