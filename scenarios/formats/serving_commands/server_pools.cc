#include "scenarios/formats/serving_commands/server_pools.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/text/record_counter.h"
#include "scenarios/formats/launch_scripts/readers.h"
#include "scenarios/formats/launch_scripts/translations.h"

namespace goodputsim::scenarios {
namespace {

using ServerRole = ServerShape::Role;

// A server, translated by itself.
struct LoneServer {
  ServerShape shape;
  std::string settings;
  std::vector<schema::RecordCounts> records;
};

void AddPorts(absl::string_view text, std::set<std::string>& ports) {
  for (const auto part : absl::StrSplit(text, absl::ByAnyChar(":/,=[] "), absl::SkipEmpty())) {
    ports.emplace(part);
  }
}

// The ports that a proxy takes for those of one pool: after a flag that starts with `flag`, or
// under `section` in the file of `trtllm-serve disaggregated`.
std::set<std::string> PortsOfPool(const Launch& script, const ImportRequest& request,
                                  absl::string_view flag, absl::string_view section) {
  std::set<std::string> ports;
  std::optional<std::string> path;
  for (const ShellCommand& command : script.run.commands) {
    if (ServingToolOf(command)) continue;
    const bool is_trtllm = std::ranges::count(command.words, "disaggregated") > 0;
    absl::string_view last_flag;
    for (const std::string& word : command.words) {
      if (absl::StartsWith(word, "-")) {
        last_flag = word;
      } else if (is_trtllm && (last_flag == "-c" || absl::StartsWith(last_flag, "--config"))) {
        path = word;
      }
      if (absl::StartsWith(last_flag, flag)) AddPorts(word, ports);
    }
  }
  const std::optional<NamedText> file = path ? FindNamedFile(request, script, *path) : std::nullopt;
  const absl::StatusOr<Node> root = ParseWithUnknowns(file ? file->text : "", "");
  const Node* pool = root.ok() ? root->Find(section) : nullptr;
  if (const Node* urls = pool != nullptr ? pool->Find("urls") : nullptr) {
    for (const Node& url : urls->children) AddPorts(url.text, ports);
  }
  return ports;
}

std::vector<LoneServer> TranslateEach(const std::vector<ServingCommand>& servers,
                                      const Launch& script, const ImportRequest& request) {
  const auto prefill = PortsOfPool(script, request, "--prefill", "context_servers");
  const auto decode = PortsOfPool(script, request, "--decode", "generation_servers");
  std::vector<LoneServer> each;
  for (const ServingCommand& server : servers) {
    Draft draft;
    FlagReader flags(server.launch, draft);
    LoneServer& lone = each.emplace_back();
    lone.shape = TranslateServer(server.tool, flags, request, draft);
    lone.records = OtherFlags(flags, ServingFlagTable(server.tool), draft);
    lone.settings = draft.ToYaml();
    if (lone.shape.role == ServerRole::kBoth && prefill.contains(lone.shape.port) &&
        !decode.contains(lone.shape.port)) {
      lone.shape.role = ServerRole::kPrefill;
    }
  }
  return each;
}

// Two commands that differ in nothing are more likely a restart, or the branches of a test.
bool IsSameCommand(const ServingCommand& one, const ServingCommand& other) {
  return one.environment == other.environment &&
         std::ranges::equal(one.launch.flags, other.launch.flags, [](const auto& a, const auto& b) {
           return a.name == b.name && a.values == b.values;
         });
}

}  // namespace

ServerShape TranslateServer(ServingTool tool, FlagReader& flags, const ImportRequest& request,
                            Draft& draft) {
  for (const std::string& doubt : flags.launch().run.doubts) draft.Unresolved(doubt);
  flags.Text({"--config"});
  flags.Find({""}, 0);  // So that unknowns among the loose words are reported.
  const std::optional<bool> has_experts = ServedModel(flags, request, draft);
  if (tool == ServingTool::kVllm) return VllmServer(flags, has_experts, draft);
  if (tool == ServingTool::kSglang) return SglangServer(flags, has_experts, request, draft);
  return TensorRtLlmServer(flags, has_experts, draft);
}

std::vector<schema::RecordCounts> RecordsOfLeftOut(const ServingCommand& command) {
  std::vector<schema::RecordCounts> records;
  for (const Launch::Source& source : command.launch.sources) {
    RecordCounter counter(source.file, source.unit);
    counter.Skip(
        "of a command that was left out",
        std::ranges::count(command.launch.flags, std::ssize(records), &LaunchFlag::source));
    records.push_back(counter.counts());
  }
  return records;
}

ServerPools SortIntoPools(const std::vector<ServingCommand>& servers, const Launch& script,
                          const ImportRequest& request, Draft& draft) {
  const std::vector<LoneServer> each = TranslateEach(servers, script, request);
  const auto prefills = [](const LoneServer& one) {
    return one.shape.role == ServerRole::kPrefill;
  };
  const auto leads = [&](bool prefill) {
    return std::ranges::any_of(each, [&](const LoneServer& one) {
      return prefills(one) == prefill && !one.shape.joins_another;
    });
  };
  const bool has_leader[] = {leads(false), leads(true)};
  std::optional<ServerPool> pools[2];  // Decode, and prefill.
  ServerPools sorted;
  for (size_t i = 0; i < each.size(); ++i) {
    std::optional<ServerPool>& pool = pools[prefills(each[i]) ? 1 : 0];
    const bool joins =
        each[i].shape.joins_another && (pool || has_leader[prefills(each[i]) ? 1 : 0]);
    if (!joins && !pool) {
      pool = ServerPool{i};
      continue;
    }
    std::vector<schema::RecordCounts> records = each[i].records;
    const bool repeats =
        std::any_of(servers.begin(), servers.begin() + i,
                    [&](const auto& earlier) { return IsSameCommand(earlier, servers[i]); });
    if (!joins && !repeats && each[i].settings == each[pool->first].settings) {
      ++pool->servers;
    } else if (!joins) {
      records = RecordsOfLeftOut(servers[i]);
      draft.Unresolved(absl::StrCat("line ", servers[i].line, " starts a server ",
                                    repeats ? "again" : "with other settings", ", and only line ",
                                    servers[pool->first].line, " was taken"));
    }
    sorted.other_records.insert(sorted.other_records.end(), records.begin(), records.end());
  }
  sorted.decode = pools[0] ? *pools[0] : *pools[1];
  if (pools[0]) sorted.prefill = pools[1];
  if (!sorted.prefill && each[sorted.decode.first].shape.transfers_kv) {
    draft.Unresolved(absl::StrCat(
        "the server of line ", servers[sorted.decode.first].line, " transfers KV, but no prefill ",
        "and decode servers could be told apart, so it does both; see serving.prefill"));
  }
  return sorted;
}

}  // namespace goodputsim::scenarios
