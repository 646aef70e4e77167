#include "scenarios/validate/serving/published_runs.h"

#include <optional>
#include <utility>

#include "scenarios/builtin/builtin.h"
#include "scenarios/files/load.h"
#include "scenarios/files/text/table.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kServingRuns[] = "data/serving_runs.csv";

// A preset replaces its section, so it goes before the keys inside it.
constexpr std::pair<const char*, const char*> kKeyOfColumn[] = {
    {"accelerator", "cluster.accelerator"},
    {"accelerators_per_node", "cluster.accelerators_per_node"},
    {"nodes", "cluster.nodes"},
    {"engine", "serving.engine"},
    {"model", "serving.model"},
    {"precision", "serving.precision"},
    {"kv_precision", "serving.kv_precision"},
    {"replicas", "serving.replicas"},
    {"tensor", "serving.parallelism.tensor"},
    {"expert", "serving.parallelism.expert"},
    {"prefill_replicas", "serving.prefill.replicas"},
    {"prefill_tensor", "serving.prefill.parallelism.tensor"},
    {"prefill_expert", "serving.prefill.parallelism.expert"},
    {"concurrency", "serving.load.concurrency"},
    {"requests", "serving.load.requests"},
    {"input_tokens", "serving.load.input_tokens"},
    {"output_tokens", "serving.load.output_tokens"},
    {"max_batch", "serving.max_batch"},
    {"max_batch_tokens", "serving.max_batch_tokens"},
    {"memory_fraction", "serving.memory_fraction"},
    {"prefill_wait_steps", "serving.engine.prefill_wait_steps"},
    {"all_reduce_bits", "serving.engine.all_reduce_bits"}};

absl::StatusOr<PublishedService> ServiceOfRow(const Table& table, size_t row) {
  const auto cell = [&](const char* column) {
    return std::string(table.cell(row, table.Find(column).value()));
  };
  std::vector<Setting> settings;
  for (const auto& [column, key] : kKeyOfColumn) {
    if (!cell(column).empty()) settings.push_back({key, cell(column), cell("id")});
  }
  ASSIGN_OR_RETURN(schema::Scenario scenario, ParseScenario("format: 1", settings));
  absl::StatusOr<ResolvedService> service = ResolveService(std::move(scenario));
  if (!service.ok()) return BadInput("", cell("id"), ": ", service.status().message());
  const auto number = [&](const char* column) {
    return table.Number(row, table.Find(column).value()).value_or(0);
  };
  schema::ServingFit::Figures measured;
  measured.set_ttft_s(number("ttft_s"));
  measured.set_tpot_s(number("tpot_s"));
  measured.set_output_tokens_per_s(number("output_tokens_per_s"));
  return PublishedService{cell("id"), cell("source"), *std::move(service), measured};
}

}  // namespace

absl::StatusOr<std::vector<PublishedService>> PublishedServices(int threads) {
  ASSIGN_OR_RETURN(const Table table,
                   Table::Parse(BuiltinFiles().at(kServingRuns), kServingRuns, {"id"}));
  std::vector<std::optional<PublishedService>> rows(table.rows());
  RETURN_IF_ERROR(TryParallelFor(rows.size(), threads, [&](size_t row) -> absl::Status {
    ASSIGN_OR_RETURN(rows[row], ServiceOfRow(table, row));
    return absl::OkStatus();
  }));
  std::vector<PublishedService> runs;
  for (std::optional<PublishedService>& row : rows) runs.push_back(*std::move(row));
  return runs;
}

absl::StatusOr<schema::ServingFit::Figures> PredictFigures(const ResolvedService& service) {
  ASSIGN_OR_RETURN(const schema::Result result, SimulateService(service, {}, kNoExtras));
  schema::ServingFit::Figures figures;
  figures.set_ttft_s(result.serving().ttft_s().mean());
  figures.set_tpot_s(result.serving().tpot_s().mean());
  figures.set_output_tokens_per_s(result.serving().output_tokens_per_s());
  return figures;
}

}  // namespace goodputsim::scenarios
