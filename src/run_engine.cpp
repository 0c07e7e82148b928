// Calls into the core, with results mapped to R.
#include <algorithm>

#include "core/blocks/filtered_mixed.h"
#include "core/blocks/integrated.h"
#include "core/by_subject.h"
#include "core/math/gram_schmidt.h"
#include "core/search/newton.h"
#include "core/search/search.h"
#include "core/simulation.h"
#include "glue.h"

using namespace trajmix;
using Rcpp::Named;

namespace {

Rcpp::NumericMatrix to_r(const Eigen::MatrixXd& matrix) {
  return {static_cast<int>(matrix.rows()), static_cast<int>(matrix.cols()), matrix.data()};
}

Rcpp::NumericMatrix table_to_r(const Layout& layout, const Eigen::VectorXd& theta) {
  return {layout.width(), layout.classes(), layout.table(theta).begin()};
}

Bounds bounds_of(const Rcpp::List& control) {
  return {control["min_variance_ratio"], control["spare_subjects"]};
}

Rcpp::List runs_to_r(const std::vector<Run>& runs, const Layout& layout) {
  const auto count = static_cast<R_xlen_t>(runs.size());
  Rcpp::CharacterVector kind(count);
  Rcpp::CharacterVector fate(count);
  Rcpp::IntegerVector rank(count);
  Rcpp::IntegerVector iterations(count);
  Rcpp::NumericVector log_likelihood(count);
  Rcpp::List tables(count);
  for (R_xlen_t i = 0; i < count; ++i) {
    kind[i] = runs[i].kind;
    fate[i] = name_of(runs[i].fate);
    rank[i] = static_cast<int>(runs[i].fate);
    iterations[i] = runs[i].iterations;
    log_likelihood[i] = runs[i].log_likelihood;
    tables[i] = table_to_r(layout, runs[i].theta);
  }
  return Rcpp::List::create(Named("kind") = kind, Named("fate") = fate, Named("rank") = rank,
                            Named("iterations") = iterations, Named("loglik") = log_likelihood,
                            Named("tables") = tables, Named("same_maximum") = kSameMaximum);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List engine_search(SEXP engine, const Rcpp::List& parameters, const Rcpp::List& supplied,
                         const Rcpp::List& control, const Rcpp::Function& report) {
  const Layout layout = glue::layout(parameters);
  std::vector<Table> tables;
  for (SEXP table : supplied) tables.push_back(Rcpp::as<Table>(table));
  const std::unique_ptr<Prior> prior = glue::prior(parameters);
  const SearchOptions options{control["starts"],
                              control["clear_starts"],
                              control["crowded_starts"],
                              control["max_iterations"],
                              Rcpp::as<unsigned int>(control["seed"]),
                              bounds_of(control),
                              control["is_nearby"],
                              prior.get()};
  Progress progress;
  std::vector<Run> runs;
  {
    Workers workers(control["threads"], [&] {
      glue::poll_interrupt();
      report(progress.started.load(), progress.planned.load());
    });
    runs = search(glue::model(engine), layout, tables, options, progress, workers.main());
  }
  return runs_to_r(runs, layout);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List engine_finish(SEXP engine, const Rcpp::List& parameters, const Rcpp::List& control) {
  const Layout layout = glue::layout(parameters);
  const std::unique_ptr<Prior> prior = glue::prior(parameters);
  const Likelihood likelihood(glue::model(engine), layout, prior.get());
  const Bounds bounds = bounds_of(control);
  Finish result;
  Fate fate = Fate::kFailed;
  {
    Workers workers(control["threads"], glue::poll_interrupt);
    result = finish(likelihood, layout.theta(layout.values()), control["max_iterations"],
                    control["tolerance"], workers.main());
    fate = judge(likelihood, result.at, bounds,
                 result.converged ? Fate::kConverged : Fate::kUnfinished, workers.main());
  }
  return Rcpp::List::create(
      Named("table") = table_to_r(layout, result.at.theta),
      Named("loglik") = result.at.log_likelihood, Named("root") = to_r(result.curvature.root),
      Named("undetermined") = to_r(result.curvature.undetermined),
      Named("information_if_known") = to_r(result.at.information),
      Named("upward") = result.curvature.upward, Named("promised_gain") = result.promised_gain,
      Named("iterations") = result.iterations, Named("converged") = result.converged,
      Named("fate") = name_of(fate), Named("rank") = static_cast<int>(fate));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List engine_evaluate(SEXP engine, const Rcpp::List& parameters, int threads) {
  const Layout layout = glue::layout(parameters);
  const Model& model = glue::model(engine);
  const Evaluation at = Likelihood(model, layout)
                            .evaluate(layout.theta(layout.values()), false,
                                      Workers(threads, glue::poll_interrupt).main());
  return Rcpp::List::create(
      Named("loglik") = at.log_likelihood, Named("gradient") = to_r(at.gradient),
      Named("class_sizes") = to_r(at.class_sizes), Named("kernels") = model.kernels().name);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List engine_subjects(SEXP engine, const Rcpp::List& parameters,
                           const std::vector<std::string>& wanted, int threads) {
  const Layout layout = glue::layout(parameters);
  const Model& model = glue::model(engine);
  Rcpp::List result;
  const auto allocate = [&](const char* name, const Subjects& rows, int columns) -> double* {
    if (std::find(wanted.begin(), wanted.end(), name) == wanted.end()) return nullptr;
    Rcpp::NumericMatrix values(rows.size(), columns);
    result[name] = values;
    return values.begin();
  };
  const int classes = layout.classes();
  SubjectResults results{allocate("loglik", model.subjects(), 1),
                         allocate("posterior", model.units(), classes),
                         allocate("prior", model.units(), classes),
                         allocate("log_density", model.units(), classes * model.nodes()),
                         allocate("scores", model.subjects(), layout.size())};
  if (model.chain() != nullptr) {
    const ChainShape& shape = model.chain()->shape();
    results.components = allocate("components", model.subjects(), shape.components());
    results.transitions = allocate("transitions", model.units(), shape.types * classes * classes);
  }
  evaluate_subjects(model, layout, layout.values(), results,
                    Workers(threads, glue::poll_interrupt).main());
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List engine_simulate(SEXP engine, const Rcpp::List& parameters, unsigned int seed,
                           unsigned int replicate, int threads) {
  const Simulation drawn =
      simulate(glue::model(engine), glue::layout(parameters), scramble(seed) + replicate,
               Workers(threads, glue::poll_interrupt).main());
  return Rcpp::List::create(Named("class") = drawn.classes, Named("values") = drawn.values);
}

// `block` counts from 1, and was built with `smooths`.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_smooth(SEXP engine, const Rcpp::List& parameters, int block, int effects,
                         bool with_densities, int threads) {
  const Layout layout = glue::layout(parameters);
  const Model& model = glue::model(engine);
  const Model::Member& member = model.members().at(block);
  const auto& mixed = dynamic_cast<const FilteredMixed&>(*member.part);
  Rcpp::NumericMatrix signal(mixed.measurements(), layout.classes());
  Rcpp::NumericMatrix variance(mixed.measurements(), layout.classes());
  Rcpp::NumericMatrix densities(with_densities ? mixed.measurements() : 0, layout.classes());
  Rcpp::NumericMatrix random(model.subjects().size(), effects * layout.classes());
  mixed.smooth({layout.values().data() + member.first_row, layout.width(), layout.classes()},
               model.subjects(),
               {signal.begin(), variance.begin(), with_densities ? densities.begin() : nullptr,
                random.begin()},
               Workers(threads, glue::poll_interrupt).main());
  return Rcpp::List::create(Named("mean") = signal, Named("variance") = variance,
                            Named("log_density") = densities, Named("effects") = random);
}

// `block` counts from 1, and integrates its random effects by quadrature.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_effects(SEXP engine, const Rcpp::List& parameters, int block, bool with_nodes,
                          int threads) {
  const Layout layout = glue::layout(parameters);
  const Model& model = glue::model(engine);
  const Model::Member& member = model.members().at(block);
  const auto& integrated = dynamic_cast<const Integrated&>(*member.part);
  const int effects = integrated.effects();
  const int size = with_nodes ? integrated.rule_size() : 0;
  const auto by_class = [&](int columns) {
    return Rcpp::NumericMatrix(model.subjects().size(), columns * layout.classes());
  };
  Rcpp::NumericMatrix mean = by_class(effects);
  Rcpp::NumericMatrix covariance = by_class(effects * effects);
  Rcpp::NumericMatrix weights = by_class(size);
  Rcpp::NumericMatrix nodes = by_class(size * effects);
  integrated.find_posteriors(
      {layout.values().data() + member.first_row, layout.width(), layout.classes()},
      model.subjects(),
      {mean.begin(), covariance.begin(), weights.begin(), with_nodes ? nodes.begin() : nullptr},
      Workers(threads, glue::poll_interrupt).main());
  return Rcpp::List::create(Named("effects") = mean, Named("covariance") = covariance,
                            Named("weights") = weights, Named("nodes") = nodes);
}

// The triangular factor of a design, with a row of zeros for each aliased column.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix design_factor(const Rcpp::NumericMatrix& design, double tolerance) {
  std::vector<double> columns(design.begin(), design.end());
  Rcpp::NumericMatrix factor(design.ncol(), design.ncol());
  gram_schmidt(columns.data(), design.nrow(), design.ncol(), tolerance, 2, factor.begin());
  return factor;
}
