#include "workloads/chakra/matching.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "absl/strings/str_join.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::workloads {
namespace {

// A node on the path of a depth-first search, and how many of its dependencies were followed.
struct Visit {
  int32_t node;
  uint32_t followed = 0;
};

absl::Status CycleError(const ChakraGraph& graph, const std::vector<Visit>& path, int32_t again) {
  constexpr size_t kMostNamed = 6;
  const std::span<const Visit> cycle(std::ranges::find(path, again, &Visit::node), path.end());
  std::vector<std::string> names;
  for (const Visit& visit : cycle.first(std::min(cycle.size(), kMostNamed))) {
    names.push_back(graph.NameOf(visit.node));
  }
  if (cycle.size() > kMostNamed) names.push_back(absl::StrCat(cycle.size() - kMostNamed, " more"));
  return BadInput(kChakraKey, graph.source,
                  ": the dependencies form a cycle: ", absl::StrJoin(names, " needs "), " needs ",
                  graph.NameOf(again), ". Remove one of these dependencies.");
}

// The nodes that communicate, each after those that it depends on.
absl::StatusOr<std::vector<int32_t>> CommunicationOrder(const ChakraGraph& graph) {
  enum class State : uint8_t { kNew, kOnPath, kDone };
  std::vector<State> states(graph.nodes.size(), State::kNew);
  std::vector<int32_t> order;
  std::vector<Visit> path;
  // Communication first, so that no other node pulls it out of file order.
  for (const bool communicates : {true, false}) {
    for (size_t root = 0; root < graph.nodes.size(); ++root) {
      if (states[root] != State::kNew || graph.nodes[root].communicates() != communicates) continue;
      path.push_back({static_cast<int32_t>(root)});
      while (!path.empty()) {
        const int32_t node = path.back().node;
        const std::span<const int32_t> needs = graph.DependenciesOf(node);
        states[node] = State::kOnPath;
        if (path.back().followed == needs.size()) {
          states[node] = State::kDone;
          if (graph.nodes[node].communicates()) order.push_back(node);
          path.pop_back();
          continue;
        }
        const int32_t next = needs[path.back().followed++];
        if (states[next] == State::kOnPath) return CycleError(graph, path, next);
        if (states[next] == State::kNew) path.push_back({next});
      }
    }
  }
  return order;
}

std::string TransferInWords(const sim::Transfer& transfer) {
  return absl::StrCat(sim::NameOf(transfer.collective), " of ", FormatCount(transfer.size.count()),
                      " B");
}

class Matcher {
 public:
  explicit Matcher(const ChakraTrace& trace) : trace_(trace) {
    matching_.graphs.resize(trace.graphs.size());
  }

  absl::StatusOr<ChakraMatching> Run() && {
    for (size_t graph = 0; graph < trace_.graphs.size(); ++graph) {
      RETURN_IF_ERROR(AddPorts(static_cast<int32_t>(graph)));
    }
    for (size_t channel = 0; channel < matching_.channels.size(); ++channel) {
      RETURN_IF_ERROR(PutEndsInOrder(channel));
      RETURN_IF_ERROR(CheckCounts(matching_.channels[channel]));
      RETURN_IF_ERROR(AgreeOnTransfers(matching_.channels[channel]));
    }
    return std::move(matching_);
  }

 private:
  using End = ChakraChannel::End;
  using Kind = ChakraNode::Kind;
  // A group, or -1 with a source, a destination and a tag.
  using Key = std::tuple<int32_t, int32_t, int32_t, int64_t>;

  static Key KeyOf(const ChakraNode& node, int32_t rank) {
    if (node.kind == Kind::kCollective) return {node.group, 0, 0, 0};
    return node.kind == Kind::kSend ? Key{-1, rank, node.peer, node.tag}
                                    : Key{-1, node.peer, rank, node.tag};
  }
  const ChakraNode& NodeAt(End end, size_t sequence) const {
    return trace_.graphs[end.graph].nodes[matching_.NodesAt(end)[sequence]];
  }
  std::string PlaceAt(End end, size_t sequence) const {
    return trace_.graphs[end.graph].PlaceOf(matching_.NodesAt(end)[sequence]);
  }

  absl::Status AddPorts(int32_t rank) {
    const ChakraGraph& graph = trace_.graphs[rank];
    MatchedGraph& matched = matching_.graphs[rank];
    matched.slots.resize(graph.nodes.size());
    ASSIGN_OR_RETURN(const std::vector<int32_t> order, CommunicationOrder(graph));
    std::map<std::pair<Key, Kind>, int32_t> ports;
    for (const int32_t index : order) {
      const ChakraNode& node = graph.nodes[index];
      const Key key = KeyOf(node, rank);
      const auto [entry, is_new] = ports.try_emplace({key, node.kind}, ports.size());
      const int32_t port = entry->second;
      if (is_new) {
        const int32_t channel = ChannelOf(key);
        matched.ports.push_back({channel, {}});
        matching_.channels[channel].ends.push_back({rank, port});
      }
      matched.slots[index] = {port, static_cast<int32_t>(matched.ports[port].nodes.size())};
      matched.ports[port].nodes.push_back(index);
    }
    return absl::OkStatus();
  }

  int32_t ChannelOf(const Key& key) {
    const auto [entry, is_new] = channels_.try_emplace(key, channels_.size());
    if (is_new) {
      const auto& [group, source, destination, tag] = key;
      matching_.channels.emplace_back().ranks =
          group >= 0 ? trace_.groups[group].ranks : std::vector{source, destination};
    }
    return entry->second;
  }

  // Ends arrive by rank, and must stand in the order of the channel's ranks.
  absl::Status PutEndsInOrder(size_t index) {
    ChakraChannel& channel = matching_.channels[index];
    const End first = channel.ends.front();
    if (NodeAt(first, 0).kind != Kind::kCollective) {
      if (channel.ends.size() < 2) return Unmatched(first, 0, NodeAt(first, 0).peer, 0);
      if (NodeAt(first, 0).kind == Kind::kReceive) std::swap(channel.ends[0], channel.ends[1]);
      return absl::OkStatus();
    }
    if (trace_.shared()) return absl::OkStatus();
    std::map<int32_t, End> by_rank;
    for (const End end : channel.ends) by_rank.emplace(end.graph, end);
    channel.ends.clear();
    int32_t absent = -1;
    for (const int32_t rank : channel.ranks) {
      if (const auto found = by_rank.extract(rank)) {
        channel.ends.push_back(found.mapped());
      } else if (absent < 0) {
        absent = rank;
      }
    }
    if (!by_rank.empty()) {
      const End outsider = by_rank.begin()->second;
      return BadInput(kChakraKey, PlaceAt(outsider, 0), " is a collective of group ",
                      trace_.groups[NodeAt(outsider, 0).group].name, ", which does not hold rank ",
                      outsider.graph, ". Check the file of groups.");
    }
    return absent < 0 ? absl::OkStatus() : Unmatched(first, 0, absent, 0);
  }

  absl::Status CheckCounts(const ChakraChannel& channel) const {
    const auto count = [&](End end) { return matching_.NodesAt(end).size(); };
    const auto [fewest, most] = std::ranges::minmax(channel.ends, {}, count);
    if (count(fewest) == count(most)) return absl::OkStatus();
    return Unmatched(most, count(fewest), fewest.graph, count(fewest));
  }

  absl::Status Unmatched(End end, size_t sequence, int32_t other_rank, size_t other_count) const {
    const ChakraNode& node = NodeAt(end, sequence);
    const std::string what =
        node.kind == Kind::kCollective
            ? absl::StrCat("collective ", sequence + 1, " of group ",
                           trace_.groups[node.group].name)
            : absl::StrCat(node.kind == Kind::kSend ? "send " : "receive ", sequence + 1,
                           node.kind == Kind::kSend ? " to rank " : " from rank ", node.peer,
                           " with tag ", node.tag);
    return BadInput(kChakraKey, PlaceAt(end, sequence), " is ", what, ", but ",
                    trace_.graphs[other_rank].source, " has ",
                    other_count == 0 ? "none" : absl::StrCat("only ", other_count),
                    " to match. Check that the files are whole and come from one run.");
  }

  absl::Status AgreeOnTransfers(ChakraChannel& channel) {
    const End first = channel.ends.front();
    for (size_t sequence = 0; sequence < matching_.NodesAt(first).size(); ++sequence) {
      sim::Transfer agreed = NodeAt(first, sequence).transfer;
      for (const End end : channel.ends) {
        const ChakraNode& node = NodeAt(end, sequence);
        if (node.transfer == agreed) continue;
        // A receive need not know its size, and the ranks of an all-to-all may send unequally.
        if (node.kind == Kind::kReceive && node.transfer.size == Bytes()) continue;
        if (node.transfer.collective != agreed.collective ||
            agreed.collective != sim::Collective::kAllToAll) {
          return BadInput(kChakraKey, PlaceAt(end, sequence), " is ",
                          TransferInWords(node.transfer), ", but its counterpart, ",
                          PlaceAt(first, sequence), ", is ", TransferInWords(agreed),
                          ". They are matched by their order, so check that the files come from "
                          "one run and that the groups are right.");
        }
        agreed.size = std::max(agreed.size, node.transfer.size);
        if (!matching_.warnings.empty()) continue;
        matching_.warnings.push_back(
            absl::StrCat(PlaceAt(end, sequence),
                         " is an all_to_all whose size differs between ranks. Each "
                         "such exchange is simulated at its largest size."));
      }
      channel.transfers.push_back(agreed);
    }
    return absl::OkStatus();
  }

  const ChakraTrace& trace_;
  ChakraMatching matching_;
  std::map<Key, int32_t> channels_;
};

}  // namespace

absl::StatusOr<ChakraMatching> MatchCommunication(const ChakraTrace& trace) {
  return Matcher(trace).Run();
}

}  // namespace goodputsim::workloads
