#include "scenarios/formats/chakra/groups.h"

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "scenarios/files/text/limits.h"
#include "scenarios/files/text/node.h"
#include "scenarios/files/text/number.h"
#include "scenarios/files/text/spelling.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

absl::StatusOr<workloads::ChakraGroup> GroupOf(const std::string& group_name, const Node& list,
                                               absl::string_view file) {
  const auto refuse = [&](const Node& at, const auto&... cause) {
    return BadInput("", file, ":", at.line, ": group ", Excerpt(group_name), cause...);
  };
  if (!list.is_list()) return refuse(list, " needs a list of ranks, such as [0, 1].");
  workloads::ChakraGroup group{Excerpt(group_name), {}};
  for (const Node& item : list.children) {
    const absl::StatusOr<int64_t> rank = ParseInteger(item.text);
    if (!rank.ok() || *rank < 0 || *rank >= kMaxRanks) {
      return refuse(item, " holds ", item.is_scalar() ? Excerpt(item.text) : "a value",
                    ", which is not a rank. Use whole numbers from 0.");
    }
    group.ranks.push_back(static_cast<int32_t>(*rank));
  }
  std::vector<int32_t> sorted = group.ranks;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    return refuse(list, " holds rank ", *twice, " twice. Remove one.");
  }
  return group;
}

}  // namespace

absl::StatusOr<ChakraGroups> ParseGroupFile(absl::string_view text, absl::string_view name) {
  ASSIGN_OR_RETURN(const Node root, ParseJson(text, name));
  if (!root.is_map()) {
    return BadInput("", name, R"(: it must map groups to ranks, as in {"1": [0, 1]}.)");
  }
  ChakraGroups groups;
  for (const Node& entry : root.children) {
    ASSIGN_OR_RETURN(groups.emplace_back(), GroupOf(entry.key, entry, name));
  }
  return groups;
}

std::string WriteGroupFile(const ChakraGroups& groups) {
  rapidjson::StringBuffer text;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> json(text);
  json.SetIndent(' ', 2).SetFormatOptions(rapidjson::kFormatSingleLineArray).StartObject();
  for (const workloads::ChakraGroup& group : groups) {
    json.Key(group.name.c_str());
    json.StartArray();
    for (const int32_t rank : group.ranks) json.Int(rank);
    json.EndArray();
  }
  json.EndObject();
  return absl::StrCat(text.GetString(), "\n");
}

absl::StatusOr<ChakraGroups> ParseDeclaredGroups(absl::string_view values, absl::string_view name) {
  // The JSON is the one string of a printed Python list: ['[{"pg_name": "0", "ranks": []}]'].
  constexpr size_t kWrapping = 2;
  ChakraGroups groups;
  if (!absl::StrContains(values, "\"pg_name\"")) return groups;
  ASSIGN_OR_RETURN(const Node root,
                   ParseJson(values.substr(kWrapping, values.size() - 2 * kWrapping), name));
  for (const Node& entry : root.children) {
    const Node* group_name = entry.Find("pg_name");
    const Node* ranks = entry.Find("ranks");
    if (group_name == nullptr || ranks == nullptr) continue;
    ASSIGN_OR_RETURN(groups.emplace_back(), GroupOf(group_name->text, *ranks, name));
  }
  return groups;
}

}  // namespace goodputsim::scenarios
