#include "topology/hardware/names.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "sim/base/status.h"

namespace goodputsim::topology {
namespace {

// The candidate that shares the longest start with `name`, and of those the closest in length.
template <typename Items, typename NameOf>
std::string NearestName(absl::string_view name, const Items& items, NameOf name_of) {
  absl::string_view best;
  std::pair<int64_t, int64_t> best_score{-1, 0};
  for (const auto& item : items) {
    const absl::string_view candidate = name_of(item);
    const auto differ = std::mismatch(name.begin(), name.end(), candidate.begin(), candidate.end());
    const std::pair<int64_t, int64_t> score{differ.first - name.begin(),
                                            -std::abs(std::ssize(candidate) - std::ssize(name))};
    if (score > best_score) {
      best_score = score;
      best = candidate;
    }
  }
  return std::string(best);
}

// "leaf0 to leaf31, spine0 to spine15"
std::string SwitchRanges(const Wiring& wiring) {
  std::vector<std::pair<const Switch*, const Switch*>> ends(wiring.switch_tiers.size());
  for (const Switch& item : wiring.switches) {
    if (ends[item.tier].first == nullptr) ends[item.tier].first = &item;
    ends[item.tier].second = &item;
  }
  return absl::StrJoin(ends, ", ", [](std::string* text, const auto& range) {
    absl::StrAppend(text, range.first->name);
    if (range.first != range.second) absl::StrAppend(text, " to ", range.second->name);
  });
}

}  // namespace

std::string NodeName(const ClusterSpec& spec, int node) {
  return spec.host_names.empty() ? absl::StrCat("node", node) : spec.host_names[node];
}

std::string NicName(const ClusterSpec& spec, int nic) {
  const int count = spec.nics_per_node();
  return absl::StrCat(NodeName(spec, nic / count), "/nic", nic % count);
}

std::string AcceleratorName(const ClusterSpec& spec, int accelerator) {
  const int count = spec.accelerators_per_node;
  return absl::StrCat(NodeName(spec, accelerator / count), "/gpu", accelerator % count);
}

std::string CableName(const Wiring& wiring, int cable, bool reversed) {
  const std::vector<Cable>& cables = wiring.cables;
  const int a = cables[cable].a;
  const int b = cables[cable].b;
  int before = 0;
  int after = 0;
  for (int i = cable - 1; i >= 0 && cables[i].a == a; --i) before += cables[i].b == b ? 1 : 0;
  for (int i = cable + 1; i < std::ssize(cables) && cables[i].a == a; ++i) {
    after += cables[i].b == b ? 1 : 0;
  }
  std::string name = absl::StrCat(wiring.switches[reversed ? b : a].name, "/",
                                  wiring.switches[reversed ? a : b].name);
  if (before + after > 0) absl::StrAppend(&name, "/", before);
  return name;
}

std::optional<int> NumberAfter(absl::string_view prefix, absl::string_view name) {
  if (!absl::StartsWithIgnoreCase(name, prefix)) return std::nullopt;
  name.remove_prefix(prefix.size());
  int number = 0;
  if (!std::all_of(name.begin(), name.end(), absl::ascii_isdigit)) return std::nullopt;
  if (!absl::SimpleAtoi(name, &number)) return std::nullopt;
  return number;
}

NameIndex::NameIndex(const ClusterSpec& spec, const Wiring& wiring)
    : spec_(spec),
      wiring_(wiring),
      first_cables_(wiring.switches.size(), static_cast<int32_t>(wiring.cables.size())) {
  for (int i = 0; i < std::ssize(spec.host_names); ++i) {
    hosts_.emplace(absl::AsciiStrToLower(spec.host_names[i]), i);
  }
  for (int i = 0; i < std::ssize(wiring.switches); ++i) {
    switches_.emplace(absl::AsciiStrToLower(wiring.switches[i].name), i);
  }
  for (int i = static_cast<int>(wiring.cables.size()) - 1; i >= 0; --i) {
    first_cables_[wiring.cables[i].a] = i;
  }
}

std::optional<int> NameIndex::NodeIfAny(absl::string_view name) const {
  if (const auto host = hosts_.find(absl::AsciiStrToLower(name)); host != hosts_.end()) {
    return host->second;
  }
  std::optional<int> node = NumberAfter("", name);
  // Among host names, "node3" would be mistaken for one of them.
  if (!node && hosts_.empty()) node = NumberAfter("node", name);
  return node && *node < spec_.nodes ? node : std::nullopt;
}

absl::StatusOr<int> NameIndex::FindNode(absl::string_view name) const {
  if (const std::optional<int> node = NodeIfAny(name)) return *node;
  if (hosts_.empty()) {
    return BadInput("", "there is no node ", name, ". The nodes are node0 to node", spec_.nodes - 1,
                    ".");
  }
  const auto itself = [](const std::string& host) -> absl::string_view { return host; };
  return BadInput("", "there is no host ", name, ". Did you mean ",
                  NearestName(name, spec_.host_names, itself), "?");
}

absl::StatusOr<int> NameIndex::FindSwitch(absl::string_view name) const {
  if (const auto found = switches_.find(absl::AsciiStrToLower(name)); found != switches_.end()) {
    return found->second;
  }
  return BadInput("", "there is no switch ", name, ". The switches are ", SwitchRanges(wiring_),
                  ".");
}

absl::StatusOr<NamedLinks> NameIndex::FindLinks(absl::string_view name) const {
  const std::vector<absl::string_view> words = absl::StrSplit(name, '/');
  if (words.size() < 2 || words.size() > 3) {
    return BadInput("", name, " does not name a link. Write it as ", NicName(spec_, 0),
                    wiring_.cables.empty() ? "" : absl::StrCat(" or ", CableName(wiring_, 0)), ".");
  }
  const bool is_port = NumberAfter("nic", words[1]) || NumberAfter("gpu", words[1]);
  if (words.size() == 2 && (is_port || NodeIfAny(words[0]))) {
    ASSIGN_OR_RETURN(const int node, FindNode(words[0]));
    return FindPort(node, words[1]);
  }
  return FindCables(words);
}

absl::StatusOr<NamedLinks> NameIndex::FindPort(int node, absl::string_view port) const {
  const int nics = spec_.nics_per_node();
  const int accelerators = spec_.accelerators_per_node;
  if (const std::optional<int> nic = NumberAfter("nic", port); nic && *nic < nics) {
    return NamedLinks{.nic = node * nics + *nic};
  }
  if (const std::optional<int> gpu = NumberAfter("gpu", port); gpu && *gpu < accelerators) {
    return NamedLinks{.accelerator = node * accelerators + *gpu};
  }
  return BadInput("", NodeName(spec_, node), " has no link ", port, ". It has nic0 to nic",
                  nics - 1, " on the fabric, and gpu0 to gpu", accelerators - 1,
                  " on the scale-up network.");
}

absl::StatusOr<NamedLinks> NameIndex::FindCables(
    const std::vector<absl::string_view>& words) const {
  ASSIGN_OR_RETURN(const int one, FindSwitch(words[0]));
  ASSIGN_OR_RETURN(const int other, FindSwitch(words[1]));
  const std::vector<Cable>& cables = wiring_.cables;
  NamedLinks links;
  for (const auto& [a, b] : {std::pair(one, other), std::pair(other, one)}) {
    for (int i = first_cables_[a]; i < std::ssize(cables) && cables[i].a == a; ++i) {
      if (cables[i].b == b) links.cables.push_back(i);
    }
  }
  if (links.cables.empty()) {
    const auto near = std::find_if(cables.begin(), cables.end(),
                                   [&](const Cable& c) { return c.a == one || c.b == one; });
    const std::string remedy =
        near == cables.end()
            ? absl::StrCat("Only NICs, such as ", NicName(spec_, 0), ", are on ", words[0])
            : absl::StrCat("One that exists is ",
                           CableName(wiring_, static_cast<int>(near - cables.begin())));
    return BadInput("", "no cable joins ", words[0], " and ", words[1], ". ", remedy, ".");
  }
  if (words.size() == 2) return links;
  const std::optional<int> which = NumberAfter("", words[2]);
  if (!which || *which >= std::ssize(links.cables)) {
    return BadInput("", "there is no cable ", words[2], " between ", words[0], " and ", words[1],
                    ". They are numbered 0 to ", links.cables.size() - 1, ".");
  }
  return NamedLinks{.cables = {links.cables[*which]}};
}

}  // namespace goodputsim::topology
