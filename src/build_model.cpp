// Builds a model of the core from its description in R.
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/blocks/filtered_mixed.h"
#include "core/blocks/independent.h"
#include "core/blocks/integrated.h"
#include "core/blocks/items.h"
#include "core/blocks/linked_mixed.h"
#include "core/blocks/reduced_mixed.h"
#include "core/structures/mixture.h"
#include "glue.h"

using namespace trajmix;

namespace glue {

MatrixView view(SEXP matrix) { return {REAL(matrix), Rf_nrows(matrix), Rf_ncols(matrix)}; }

Layout layout(const Rcpp::List& parameters) {
  const Rcpp::NumericMatrix table = parameters["table"];
  std::vector<int> index = parameters["index"];
  for (int& parameter : index) --parameter;
  return {table.nrow(), index, Table(table.begin(), table.end())};
}

const Model& model(SEXP engine) { return *Rcpp::XPtr<Model>(engine); }

void poll_interrupt() { Rcpp::checkUserInterrupt(); }

}  // namespace glue

namespace {

// A block is read in two steps, because all blocks have a say in the order of the subjects.
struct BlockReader {
  std::function<void(int subject, DesignKey&)> describe;
  std::function<std::unique_ptr<Block>(const Subjects&, const Kernels&, Worker&)> build;
};

template <typename Kind, typename Data>
BlockReader reader_of(const Data& data) {
  return {[data](int subject, DesignKey& key) { data.describe(subject, key); },
          [data](const Subjects& subjects, const Kernels& kernels, Worker& worker) {
            return std::make_unique<Kind>(data, subjects, kernels, worker);
          }};
}

const double* values_or_null(SEXP values) { return values == R_NilValue ? nullptr : REAL(values); }

MixedData mixed_data(const Rcpp::List& spec) {
  const std::map<std::string, Process> processes = {{"none", Process::kNone},
                                                    {"ar1", Process::kAutoregressive},
                                                    {"brownian", Process::kBrownian}};
  const MatrixView x = glue::view(spec["x"]);
  const MatrixView z = glue::view(spec["z"]);
  const MixedShape shape{x.columns,
                         spec["specific"],
                         z.columns,
                         spec["occasions"],
                         processes.at(spec["process"]),
                         spec["shared"],
                         spec["scaled"],
                         spec["linked"]};
  if (shape.random > kMostRandomEffects) Rcpp::stop("Too many random effects.");
  const bool has_process = shape.process != Process::kNone;
  return {shape,
          INTEGER(spec["offsets"]),
          REAL(spec["y"]),
          x,
          z,
          has_process ? REAL(spec["time"]) : nullptr,
          shape.occasions > 1 ? INTEGER(spec["occasion"]) : nullptr};
}

BlockReader read_mixed(const Rcpp::List& spec) {
  const MixedData data = mixed_data(spec);
  if (data.time != nullptr || data.occasion != nullptr || Rcpp::as<bool>(spec["smooths"])) {
    return reader_of<FilteredMixed>(data);
  }
  return reader_of<ReducedMixed>(data);
}

BlockReader read_linked(const Rcpp::List& spec) {
  LinkedData data{mixed_data(spec), {}, glue::view(spec["link_data"])};
  int first = data.mixed.shape.fixed - data.mixed.shape.linked;
  for (const Rcpp::List link : Rcpp::as<Rcpp::List>(spec["links"])) {
    data.links.push_back({link["is_beta"], first, link["size"]});
    first += data.links.back().size;
  }
  return reader_of<LinkedMixed>(data);
}

IndependentData independent_data(const Rcpp::List& spec) {
  const std::vector<int> first = spec["first"];
  const std::vector<int> sizes = spec["sizes"];
  std::vector<Channel> predictors(first.size());
  for (std::size_t p = 0; p < first.size(); ++p) predictors[p] = {first[p], sizes[p]};
  const double* offset = values_or_null(spec["offset"]);
  return {spec["family"],
          INTEGER(spec["offsets"]),
          glue::view(spec["data"]),
          glue::view(spec["x"]),
          predictors,
          spec["extras"],
          offset,
          spec["origin"]};
}

BlockReader read_independent(const Rcpp::List& spec) {
  const int subjects = Rf_length(spec["offsets"]) - 1;
  return reader_of<Independent>(Observations(independent_data(spec), subjects));
}

// Rows and columns count from 0.
BlockReader read_integrated(const Rcpp::List& spec) {
  const Rcpp::List rule = spec["rule"];
  IntegratedData data{{},
                      {spec["effects"], spec["scaled"]},
                      spec["effects_row"],
                      spec["width"],
                      {rule["central_weight"], rule["nodes"], rule["weights"], rule["tolerance"]}};
  if (data.effects.size > kMostIntegratedEffects) Rcpp::stop("Too many random effects.");
  for (const Rcpp::List response : Rcpp::as<Rcpp::List>(spec["responses"])) {
    std::vector<Loading> loadings;
    for (const Rcpp::List loading : Rcpp::as<Rcpp::List>(response["loadings"])) {
      const int predictor = loading.containsElementNamed("predictor") ? loading["predictor"] : 0;
      loadings.push_back({predictor, loading["strength"], {loading["first"], loading["fixed"]}});
    }
    data.members.push_back({independent_data(response), response["first_row"], loadings});
  }
  return reader_of<Integrated>(data);
}

BlockReader read_items(const Rcpp::List& spec) {
  SEXP answers = spec["answers"];
  return reader_of<Items>(ItemsData{spec["categories"], INTEGER(answers), Rf_nrows(answers),
                                    Rf_ncols(answers), spec["nodes"]});
}

ChainData read_chain(const Rcpp::List& spec) {
  const MatrixView x = glue::view(spec["x"]);
  const int own = spec["own"];
  const double* gap = values_or_null(spec["gap"]);
  return {{spec["statuses"], spec["movers"], spec["types"], spec["sets"], own, x.columns - own,
           gap != nullptr, spec["log_node_weights"]},
          INTEGER(spec["offsets"]),
          x,
          gap};
}

BlockReader read_block(const Rcpp::List& spec) {
  const std::map<std::string, BlockReader (*)(const Rcpp::List&)> readers = {
      {"mixed", read_mixed},
      {"linked", read_linked},
      {"integrated", read_integrated},
      {"independent", read_independent},
      {"items", read_items}};
  return readers.at(spec["kind"])(spec);
}

Subjects arrange(const std::vector<BlockReader>& readers, const Rcpp::NumericVector& weights) {
  std::vector<DesignKey> keys(weights.size());
  for (const BlockReader& reader : readers) {
    for (int i = 0; i < weights.size(); ++i) reader.describe(i, keys[i]);
  }
  return {keys, weights.begin()};
}

}  // namespace

// The engine keeps `spec` alive, since it reads the data in place.
// [[Rcpp::export(rng = false)]]
SEXP engine_build(const Rcpp::List& spec, bool baseline, int threads) {
  const Kernels& kernels = baseline ? baseline_kernels() : fastest_kernels();
  const Rcpp::List blocks = spec["blocks"];
  const Rcpp::List structure = spec["structure"];
  std::vector<BlockReader> readers;
  for (const Rcpp::List block : blocks) readers.push_back(read_block(block));

  std::optional<ChainData> waves;
  if (spec.containsElementNamed("chain")) waves = read_chain(spec["chain"]);
  const BlockReader of_waves{[&](int subject, DesignKey& key) { waves->describe(subject, key); },
                             nullptr};

  Subjects subjects = arrange(waves ? std::vector{of_waves} : readers, spec["weights"]);
  auto chain = waves ? std::make_unique<Chain>(*waves, subjects, kernels) : nullptr;
  auto mixture = std::make_unique<Mixture>(glue::view(structure["design"]), subjects, kernels);
  auto model = std::make_unique<Model>(std::move(subjects), kernels, std::move(mixture));
  {
    Workers workers(threads, glue::poll_interrupt);
    for (int i = 0; i < blocks.size(); ++i) {
      const Rcpp::List block = blocks[i];
      const Rcpp::IntegerVector margin = block["margin"];
      model->add(
          readers[i].build(chain ? chain->units() : model->subjects(), kernels, workers.main()),
          block["selects"], {margin[0], margin[1]});
    }
  }
  if (chain) model->add(std::move(chain));
  return Rcpp::XPtr<Model>(model.release(), true, R_NilValue, spec);
}

// R's collector does not see the engine's memory, and so would be slow to free it.
// [[Rcpp::export(rng = false)]]
void engine_release(SEXP engine) {
  Rcpp::XPtr<Model>(engine).release();
  R_SetExternalPtrProtected(engine, R_NilValue);
}
