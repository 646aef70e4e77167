#include "workloads/chakra/lower_trace.h"

#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "sim/base/status.h"
#include "workloads/chakra/graph_program.h"
#include "workloads/chakra/matching.h"

namespace goodputsim::workloads {
namespace {

// Equal for two programs exactly if they run alike. Names do not count.
std::vector<int64_t> Signature(const sim::Program& program) {
  std::vector<int64_t> words = {static_cast<int64_t>(program.ports.size())};
  for (const sim::Port& port : program.ports) {
    words.push_back(static_cast<int64_t>(port.activity) * 2 + (port.receives_only ? 1 : 0));
  }
  for (const std::vector<sim::Call>& stream : program.streams) {
    for (const sim::Call& call : stream) {
      for (const sim::Operation& operation : program.blocks[call.block].operations) {
        words.push_back(int64_t{operation.target} << 16 |
                        static_cast<int64_t>(operation.kind) << 8 |
                        static_cast<int64_t>(operation.activity));
        words.push_back(operation.argument + operation.time.ticks());  // One of them is 0.
      }
    }
    words.push_back(-1);
  }
  return words;
}

// Fills workload.transfers, and gives the index of each transfer of each channel.
std::vector<std::vector<int32_t>> NumberTransfers(const ChakraMatching& matching,
                                                  sim::Workload& workload) {
  std::map<sim::Transfer, int32_t> known;
  std::vector<std::vector<int32_t>> numbers;
  for (const ChakraChannel& channel : matching.channels) {
    numbers.emplace_back();
    for (const sim::Transfer& transfer : channel.transfers) {
      const auto [entry, is_new] = known.try_emplace(transfer, known.size());
      if (is_new) workload.transfers.push_back(transfer);
      numbers.back().push_back(entry->second);
    }
  }
  return numbers;
}

}  // namespace

absl::StatusOr<sim::Workload> LowerTrace(const ChakraTrace& trace, const TransferEstimate& estimate,
                                         std::vector<std::string>& warnings) {
  ASSIGN_OR_RETURN(const ChakraMatching matching, MatchCommunication(trace));
  ASSIGN_OR_RETURN(const auto orders, EstimateFinishOrder(trace, matching, estimate));
  warnings.insert(warnings.end(), matching.warnings.begin(), matching.warnings.end());

  sim::Workload workload;
  const std::vector<std::vector<int32_t>> transfers = NumberTransfers(matching, workload);
  absl::flat_hash_map<std::vector<int64_t>, int32_t> programs;
  for (size_t rank = 0; rank < trace.graphs.size(); ++rank) {
    sim::Program program =
        ProgramOfGraph(trace.graphs[rank], matching.graphs[rank], orders[rank], transfers);
    program.name = "trace";
    const auto [entry, is_new] = programs.try_emplace(Signature(program), programs.size());
    if (is_new) workload.programs.push_back(std::move(program));
    workload.ranks.push_back({.program = entry->second, .load = trace.graphs[rank].load});
  }
  workload.ranks.resize(trace.ranks, sim::Rank(workload.ranks.front()));

  for (const ChakraChannel& channel : matching.channels) {
    std::vector<sim::Member> members;
    members.reserve(channel.ranks.size());
    for (size_t i = 0; i < channel.ranks.size(); ++i) {
      members.push_back(
          {MakeId<RankId>(channel.ranks[i]), channel.ends[trace.shared() ? 0 : i].port});
    }
    workload.AddGroup(members);
  }
  return workload;
}

}  // namespace goodputsim::workloads
