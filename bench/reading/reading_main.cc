// How fast tables and scenarios are read, and that a table's time is linear in its rows.
#include <benchmark/benchmark.h>

#include <string>

#include "absl/strings/str_format.h"
#include "scenarios/files/load.h"
#include "scenarios/files/text/table.h"

namespace goodputsim::scenarios {
namespace {

void BM_Table(benchmark::State& state) {
  std::string text = "time,node,cause,duration\n";
  for (int row = 0; row < state.range(0); ++row) {
    absl::StrAppendFormat(&text, "2025-03-%02d 04:11:%02d,gpu-%d,\"Xid 79, off the bus\",%d.5 h\n",
                          row % 28 + 1, row % 60, row % 2048, row % 100);
  }
  while (state.KeepRunning()) {
    const absl::StatusOr<Table> table = Table::Parse(text, "synthetic.csv", {"time"});
    for (size_t row = 0; row < table->rows(); ++row) {
      benchmark::DoNotOptimize(*table->Time(row, 0));
      benchmark::DoNotOptimize(*table->Quantity(row, 3, schema::TIME));
    }
  }
}
BENCHMARK(BM_Table)->Arg(100'000)->Arg(1'000'000)->Unit(benchmark::kMillisecond);

void BM_LoadScenario(benchmark::State& state) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(*ParseScenario("extends: llama3-405b-16k"));
}
BENCHMARK(BM_LoadScenario)->Unit(benchmark::kMicrosecond);

void BM_ApplySetting(benchmark::State& state) {
  const absl::StatusOr<ScenarioDocument> base = ScenarioDocument::FromFile("llama3-405b-16k");
  while (state.KeepRunning()) benchmark::DoNotOptimize(*base->With({{"cluster.nodes", "512"}}));
}
BENCHMARK(BM_ApplySetting)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace goodputsim::scenarios

BENCHMARK_MAIN();
