// A rank's file, as the trace of both ranks of a job, on to their programs. And a file of groups.
#include <cstdint>
#include <string>
#include <vector>

#include "scenarios/formats/chakra/rank_file.h"
#include "sim/base/status.h"
#include "sim/program/usage.h"
#include "workloads/chakra/lower_trace.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace workloads = goodputsim::workloads;
  namespace scenarios = goodputsim::scenarios;
  const std::string bytes(data, data + size);
  scenarios::ParseGroupFile(bytes, "fuzz").IgnoreError();
  scenarios::ParseDeclaredGroups(bytes, "fuzz").IgnoreError();
  const auto file =
      scenarios::ParseRankFile(bytes, "fuzz", -1, {.flops_per_s = 1e9, .memory_bytes_per_s = 1e9});
  if (!file.ok()) return 0;

  workloads::ChakraTrace trace = {2, {file->graph, file->graph}, {}};
  for (const std::string& name : file->group_names) trace.groups.push_back({name, {0, 1}});
  for (int rank = 0; rank < 2; ++rank) {
    for (workloads::ChakraNode& node : trace.graphs[rank].nodes) node.peer = node.peer % 2 ^ rank;
  }
  const auto estimate = [](std::span<const int32_t> /*ranks*/, const auto& transfer) {
    return goodputsim::Duration::FromTicks(transfer.size.count());
  };
  std::vector<std::string> warnings;
  const auto workload = workloads::LowerTrace(trace, estimate, warnings);
  GOODPUT_CHECK(!workload.ok() || goodputsim::sim::CountUsage(*workload).ok());
  return 0;
}
