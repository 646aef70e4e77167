#include "scenarios/validate/forms.h"

#include "scenarios/files/load.h"
#include "scenarios/simulate/collective.h"
#include "scenarios/simulate/comparison.h"
#include "sim/base/format.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"
#include "sim/closed_forms/alpha_beta.h"

namespace goodputsim::scenarios {
namespace {

constexpr sim::AlphaBeta kTextbookLink = {5e-6, 50e9};
constexpr char kTextbookCluster[] = R"(
cluster:
  accelerator: h100-sxm
  accelerators_per_node: 1
  nic: {bandwidth: 50 GB/s, latency: 5 us}
  fabric: {kind: single_switch, hop_latency: 0}
  collective_library: ideal
)";

struct FormFamily {
  const char* group;
  const char* op;
  const char* algorithm;
  double (*form)(int ranks, double bytes, sim::AlphaBeta link);
  double tolerance;
  // Messages one by one are N^2 connections for AllToAll, and have no symmetry in a tree.
  int most_ranks_per_message;
};
constexpr FormFamily kFormFamilies[] = {
    {"Ring AllReduce against alpha-beta", "all_reduce", "ring", sim::RingAllReduceSeconds, 0.001,
     16384},
    {"Ring AllGather against alpha-beta", "all_gather", "ring", sim::RingPassSeconds, 0.001, 16384},
    {"Ring ReduceScatter against alpha-beta", "reduce_scatter", "ring", sim::RingPassSeconds, 0.001,
     16384},
    {"Pairwise AllToAll against alpha-beta", "all_to_all", "pairwise", sim::RingPassSeconds, 0.001,
     256},
    {"Tree AllReduce against alpha-beta", "all_reduce", "tree", sim::DoubleTreeAllReduceSeconds,
     0.05, 256},
};

struct FormCase {
  const FormFamily* family;
  int ranks;
  bool per_message;
};

absl::StatusOr<schema::Check> CheckCase(const FormCase& test, Options options) {
  constexpr Bytes kSize(1'000'000'000);
  const FormFamily& family = *test.family;
  ASSIGN_OR_RETURN(const schema::Scenario scenario,
                   ParseScenario(kTextbookCluster, {{"cluster.nodes", absl::StrCat(test.ranks)}}));
  options.per_message = test.per_message;
  options.progress = nullptr;
  ASSIGN_OR_RETURN(
      const schema::CollectiveResult result,
      SimulateCollective(scenario, {family.op, {kSize}, family.algorithm, {}, false}, options));
  return Compare(family.group,
                 absl::StrCat(FormatCount(test.ranks), " ranks, 1 GB, ",
                              test.per_message ? "per message" : "streamed"),
                 CheckUnit::kSeconds, result.points(0).time_s(),
                 family.form(test.ranks, kSize.value(), kTextbookLink), family.tolerance);
}

}  // namespace

absl::StatusOr<std::vector<schema::Check>> CheckCollectiveForms(const Options& options) {
  std::vector<FormCase> cases;
  for (const FormFamily& family : kFormFamilies) {
    for (const int ranks : {13, 256, 2048, 16384}) {
      cases.push_back({&family, ranks, false});
      if (ranks <= family.most_ranks_per_message) cases.push_back({&family, ranks, true});
    }
  }
  std::vector<absl::StatusOr<schema::Check>> outcomes(cases.size());
  ParallelFor(cases.size(), options.threads,
              [&](size_t c) { outcomes[c] = CheckCase(cases[c], options); });
  std::vector<schema::Check> checks;
  for (const absl::StatusOr<schema::Check>& outcome : outcomes) {
    RETURN_IF_ERROR(outcome.status());
    checks.push_back(*outcome);
  }
  return checks;
}

}  // namespace goodputsim::scenarios
