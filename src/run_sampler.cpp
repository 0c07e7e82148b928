// Calls into the core about priors and the posterior.
#include <algorithm>
#include <utility>

#include "core/sampler/chains.h"
#include "glue.h"

using namespace trajmix;
using namespace trajmix::sampler;
using Rcpp::Named;

namespace {

Eigen::MatrixXd from_r(const Rcpp::NumericMatrix& matrix) {
  return Eigen::Map<const Eigen::MatrixXd>(matrix.begin(), matrix.nrow(), matrix.ncol());
}

// Where some cells, numbered from 1, now are in the table.
std::vector<int> placed(SEXP numbers, const std::vector<int>& places) {
  auto cells = Rcpp::as<std::vector<int>>(numbers);
  for (int& cell : cells) cell = places.at(cell - 1);
  return cells;
}

PriorUnit unit_of(const Rcpp::List& unit, const std::vector<int>& places) {
  return {placed(unit["cells"], places), unit["is_exponential"], unit["factor"], unit["power"],
          placed(unit["counted"], places)};
}

PriorTerm term_of(const Rcpp::List& term, const std::vector<int>& places) {
  const std::vector<int> numbers = placed(term["cells"], places);
  const Rcpp::LogicalVector is_logged = term["is_logged"];
  std::vector<PriorTerm::Cell> cells(numbers.size());
  for (int i = 0; i < is_logged.size(); ++i) cells[i] = {numbers[i], is_logged[i] != 0};
  return {static_cast<PriorTerm::Kind>(Rcpp::as<int>(term["kind"]) - 1),
          std::move(cells),
          from_r(term["weights"]),
          from_r(term["offsets"]),
          term["shape"],
          term["spread"]};
}

std::vector<TriangleRow> rows_of(const Rcpp::List& parameters) {
  return Rcpp::as<std::vector<TriangleRow>>(parameters["polar_rows"]);
}

Rcpp::NumericVector to_r(const Eigen::VectorXd& values) {
  return {values.data(), values.data() + values.size()};
}

Rcpp::List draws_to_r(const std::vector<Sample>& draws, int size) {
  Rcpp::NumericMatrix theta(size, static_cast<int>(draws.size()));
  double* next = theta.begin();
  for (const Sample& draw : draws) next = std::copy_n(draw.theta.data(), size, next);
  const auto each = [&draws](double (*of)(const Sample&)) {
    Rcpp::NumericVector values(draws.size());
    std::transform(draws.begin(), draws.end(), values.begin(), of);
    return values;
  };
  return Rcpp::List::create(
      Named("theta") = theta,
      Named("log_density") = each([](const Sample& d) { return d.log_density; }),
      Named("step_size") = each([](const Sample& d) { return d.step; }),
      Named("acceptance") = each([](const Sample& d) { return d.transition.acceptance; }),
      Named("energy") = each([](const Sample& d) { return d.transition.energy; }),
      Named("depth") = each([](const Sample& d) -> double { return d.transition.depth; }),
      Named("steps") = each([](const Sample& d) -> double { return d.transition.steps; }),
      Named("divergent") = each([](const Sample& d) { return d.transition.diverged ? 1.0 : 0.0; }));
}

}  // namespace

std::unique_ptr<Prior> glue::prior(const Rcpp::List& parameters) {
  if (!parameters.containsElementNamed("prior")) return nullptr;
  const Rcpp::List given = parameters["prior"];
  const std::vector<int> origins = given["cells"];
  std::vector<int> places(origins.size());
  for (std::size_t i = 0; i < origins.size(); ++i) places.at(origins[i] - 1) = static_cast<int>(i);
  std::vector<PriorTerm> terms;
  for (SEXP term : Rcpp::List(given["terms"])) terms.push_back(term_of(term, places));
  std::vector<PriorUnit> units;
  for (SEXP unit : Rcpp::List(given["units"])) units.push_back(unit_of(unit, places));
  return std::make_unique<Prior>(std::move(terms), std::move(units));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List engine_prior(const Rcpp::List& parameters) {
  const Layout layout = glue::layout(parameters);
  Eigen::VectorXd gradient = Eigen::VectorXd::Zero(layout.size());
  Eigen::MatrixXd unwanted;
  const double value = glue::prior(parameters)->add(layout, layout.values(), gradient, unwanted);
  return Rcpp::List::create(Named("log_density") = value, Named("gradient") = to_r(gradient));
}

// What the sampler sees at a `shift` from its origin.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_target(SEXP engine, const Rcpp::List& parameters,
                         const Rcpp::NumericMatrix& shift) {
  const Layout layout = glue::layout(parameters);
  const std::unique_ptr<Prior> prior = glue::prior(parameters);
  const Target target(glue::model(engine), layout, *prior, rows_of(parameters));
  Workers workers(1, glue::poll_interrupt);
  const Point point = target.at(target.origin() + from_r(shift), workers.main());
  return Rcpp::List::create(Named("log_density") = point.log_density,
                            Named("gradient") = to_r(point.gradient),
                            Named("theta") = to_r(target.theta(point.position)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List engine_sample(SEXP engine, const Rcpp::List& parameters,
                         const Rcpp::NumericMatrix& covariance, const Rcpp::List& settings,
                         const Rcpp::Function& report) {
  const Layout layout = glue::layout(parameters);
  const std::unique_ptr<Prior> prior = glue::prior(parameters);
  const Target target(glue::model(engine), layout, *prior, rows_of(parameters));
  const SamplerOptions options{settings["chains"],
                               settings["warmup"],
                               settings["iterations"],
                               settings["thin"],
                               settings["acceptance"],
                               settings["max_depth"],
                               Rcpp::as<unsigned int>(settings["seed"])};
  std::atomic<std::int64_t> done{0};
  std::vector<Sample> draws;
  {
    Workers workers(settings["threads"], [&] {
      glue::poll_interrupt();
      report(static_cast<double>(done.load()));
    });
    draws = sample(target, from_r(covariance), options, done, workers.main());
  }
  return draws_to_r(draws, layout.size());
}
