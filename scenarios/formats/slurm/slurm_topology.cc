#include "scenarios/formats/slurm/slurm_topology.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/formats/slurm/host_list.h"
#include "scenarios/formats/slurm/slurm_records.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// A switch or a block.
struct SlurmEntry {
  const SlurmRecord* record;
  std::string name;
  std::string order = {};
  std::vector<std::string> hosts = {};
  std::vector<std::string> children = {};
  bool has_parent = false;
  bool is_open = false;  // On the path of the walk.
  int index = -1;        // In the tree, once walked.
};

// Text that sorts "rack9" before "rack10".
std::string NaturalOrder(absl::string_view name) {
  std::string order;
  while (!name.empty()) {
    const size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
    if (digits > 0) order.append(20 - std::min<size_t>(digits, 20), '0');
    absl::StrAppend(&order, absl::AsciiStrToLower(name.substr(0, std::max<size_t>(digits, 1))));
    name.remove_prefix(std::max<size_t>(digits, 1));
  }
  return order;
}

absl::Status CheckRecordKeys(const SlurmRecord& record, const std::vector<std::string>& known) {
  for (const auto& pair : record.pairs) {
    const auto matches = [&](const std::string& key) {
      return absl::EqualsIgnoreCase(key, pair.first);
    };
    if (std::ranges::none_of(known, matches)) {
      return record.Error("unknown key ", Excerpt(pair.first), " here.",
                          SuggestOrList(pair.first, known));
    }
  }
  return absl::OkStatus();
}

// Sizes above the base only guide Slurm's scheduler.
absl::Status CheckBlockSizes(const SlurmRecord& record) {
  RETURN_IF_ERROR(CheckRecordKeys(record, {"BlockSizes"}));
  for (const absl::string_view text :
       absl::StrSplit(*record.Find("BlockSizes"), absl::ByAnyChar(",;"))) {
    if (int size = 0; !absl::SimpleAtoi(text, &size) || size < 1) {
      return record.Error("BlockSizes: ", Excerpt(text), " is not a number of nodes. Write 18,36.");
    }
  }
  return absl::OkStatus();
}

class SlurmTopologyBuilder {
 public:
  absl::StatusOr<SlurmTopology> Build(const std::vector<SlurmRecord>& records,
                                      const std::string& path) && {
    for (const SlurmRecord& record : records) RETURN_IF_ERROR(AddRecord(record));
    if (entries_.empty()) {
      return BadInput(
          "", NameOfFile(path),
          ": has no SwitchName or BlockName line. Give a topology.conf in tree or block form.");
    }
    std::ranges::stable_sort(entries_, {}, &SlurmEntry::order);
    for (SlurmEntry& entry : entries_) {
      const auto [other, is_new] = by_name_.emplace(absl::AsciiStrToLower(entry.name), &entry);
      if (is_new) continue;
      return entry.record->Error(Excerpt(entry.name), " is also defined at ",
                                 other->second->record->place,
                                 ". Rename one, or join the two lines.");
    }
    RETURN_IF_ERROR(is_tree_ ? BuildTree() : BuildBlocks());
    return std::move(topology_);
  }

 private:
  absl::Status AddRecord(const SlurmRecord& record) {
    if (record.Find("BlockSizes") != nullptr) return CheckBlockSizes(record);
    if (record.Find("RingName") != nullptr) {
      return record.Error("the ring form is not read. Use the fabric kind torus or explicit.");
    }
    const bool is_switch = record.Find("SwitchName") != nullptr;
    const std::string* name = record.Find(is_switch ? "SwitchName" : "BlockName");
    if (name == nullptr) {
      return record.Error(
          "expected SwitchName or BlockName, but found ", Excerpt(record.pairs[0].first), ".",
          DidYouMean(record.pairs[0].first, {"SwitchName", "BlockName", "BlockSizes"}));
    }
    if (!entries_.empty() && is_switch != is_tree_) {
      return record.Error("the file mixes SwitchName and BlockName. Keep one form.");
    }
    is_tree_ = is_switch;
    RETURN_IF_ERROR(is_switch
                        ? CheckRecordKeys(record, {"SwitchName", "Nodes", "Switches", "LinkSpeed"})
                        : CheckRecordKeys(record, {"BlockName", "Nodes"}));
    const std::string* hosts = record.Find("Nodes");
    const std::string* children = record.Find("Switches");
    if ((hosts == nullptr) == (children == nullptr)) {
      return record.Error(Excerpt(*name), " needs ",
                          is_switch ? "either Nodes or Switches, and not both." : "Nodes.");
    }
    const char* key = hosts != nullptr ? "Nodes" : "Switches";
    const std::string& list = *record.Find(key);
    absl::StatusOr<std::vector<std::string>> names = ExpandHostList(list, room_);
    if (!names.ok()) return record.Error(key, ": ", names.status().message());
    RETURN_IF_ERROR(CheckNames(record, key, *names));
    RETURN_IF_ERROR(CheckNames(record, is_switch ? "SwitchName" : "BlockName", {*name}));
    SlurmEntry& entry = entries_.emplace_back(SlurmEntry{&record, *name, NaturalOrder(*name)});
    (hosts != nullptr ? entry.hosts : entry.children) = *std::move(names);
    return absl::OkStatus();
  }

  static absl::Status CheckNames(const SlurmRecord& record, const char* key,
                                 const std::vector<std::string>& names) {
    absl::flat_hash_set<std::string> seen;
    for (const std::string& name : names) {
      if (name.find_first_of(" \t/\"") != std::string::npos) {
        return record.Error(key, ": the name ", Excerpt(name),
                            " has a space, a slash or a quote. Separate names with commas alone.");
      }
      if (!seen.insert(absl::AsciiStrToLower(name)).second) {
        return record.Error(key, ": ", Excerpt(name), " is listed twice. Keep one.");
      }
    }
    return absl::OkStatus();
  }

  int NodeOf(const std::string& host) {
    const auto [place, is_new] =
        nodes_.emplace(absl::AsciiStrToLower(host), static_cast<int>(topology_.hosts.size()));
    if (is_new) topology_.hosts.push_back(host);
    return place->second;
  }

  absl::Status BuildBlocks() {
    for (const SlurmEntry& block : entries_) {
      for (const std::string& host : block.hosts) {
        const auto next = static_cast<int>(topology_.hosts.size());
        if (NodeOf(host) != next)
          return block.record->Error(host, " is in two blocks. Keep it in one.");
      }
      topology_.blocks.push_back(static_cast<int>(block.hosts.size()));
    }
    return absl::OkStatus();
  }

  absl::Status BuildTree() {
    for (const SlurmEntry& entry : entries_) {
      for (const std::string& child : entry.children) {
        const auto found = by_name_.find(absl::AsciiStrToLower(child));
        if (found == by_name_.end()) return UndefinedSwitch(entry, child);
        found->second->has_parent = true;
      }
    }
    for (SlurmEntry& entry : entries_) {
      if (!entry.has_parent) RETURN_IF_ERROR(Walk(entry, 0));
    }
    // What no root reaches is on a cycle, or below one.
    for (SlurmEntry& entry : entries_) RETURN_IF_ERROR(Walk(entry, 0));
    return absl::OkStatus();
  }

  absl::Status UndefinedSwitch(const SlurmEntry& parent, const std::string& child) const {
    std::vector<std::string> names;
    names.reserve(entries_.size());
    for (const SlurmEntry& entry : entries_) names.push_back(entry.name);
    return parent.record->Error("Switches: ", child,
                                " has no SwitchName line. Add one, or remove it here.",
                                DidYouMean(child, names));
  }

  absl::Status Walk(SlurmEntry& entry, int depth) {
    if (entry.index >= 0) return absl::OkStatus();
    if (entry.is_open) {
      return entry.record->Error(Excerpt(entry.name),
                                 " is below itself. Remove a switch from the cycle.");
    }
    if (depth >= kMaxNesting) {
      return entry.record->Error("the tree is more than ", kMaxNesting,
                                 " switches deep, which is the limit.");
    }
    entry.is_open = true;
    topology::TreeSwitchSpec spec{entry.name};
    for (const std::string& host : entry.hosts) spec.nodes.push_back(NodeOf(host));
    for (const std::string& name : entry.children) {
      SlurmEntry& child = *by_name_.at(absl::AsciiStrToLower(name));
      RETURN_IF_ERROR(Walk(child, depth + 1));
      spec.switches.push_back(child.index);
    }
    entry.index = static_cast<int>(topology_.tree.size());
    topology_.tree.push_back(std::move(spec));
    return absl::OkStatus();
  }

  SlurmTopology topology_;
  bool is_tree_ = false;
  int64_t room_ = kMaxHostListNames;
  std::vector<SlurmEntry> entries_;
  absl::flat_hash_map<std::string, SlurmEntry*> by_name_;
  absl::flat_hash_map<std::string, int> nodes_;
};

}  // namespace

absl::StatusOr<SlurmTopology> ReadSlurmTopology(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxSlurmFileBytes));
  return ParseSlurmTopology(text, path);
}

absl::StatusOr<SlurmTopology> ParseSlurmTopology(absl::string_view text, const std::string& path) {
  ASSIGN_OR_RETURN(const std::vector<SlurmRecord> records, ParseSlurmRecords(text, path));
  return SlurmTopologyBuilder().Build(records, path);
}

}  // namespace goodputsim::scenarios
