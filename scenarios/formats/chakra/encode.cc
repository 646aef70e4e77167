// Writes one rank's graph in the file format, for other simulators and for ParseRankFile.
#include "scenarios/formats/chakra/rank_file.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "scenarios/formats/chakra/attributes.h"

namespace goodputsim::scenarios {
namespace {

class RankEncoder {
 public:
  RankEncoder(const workloads::ChakraGraph& graph, const ChakraGroups& groups, int32_t rank)
      : graph_(graph), groups_(groups), rank_(rank) {
    for (const workloads::ChakraNode& node : graph.nodes) {
      first_id_.push_back(first_id_.back() + (IsRingExchange(node) ? 2 : 1));
    }
  }

  std::string Run(int64_t ranks, double slowdown) && {
    chakra_wire::Metadata metadata;
    metadata.set_version("0.0.4");
    WireAttributes& attributes = *metadata.mutable_attributes();
    AddAttribute(Attr::kRanks, attributes).set_as_int64(ranks);
    AddAttribute(Attr::kNodes, attributes).set_as_uint64(first_id_.back());
    if (graph_.load != 1) AddAttribute(Attr::kLoad, attributes).set_as_double(graph_.load);
    if (slowdown != 1) AddAttribute(Attr::kSlowdown, attributes).set_as_double(slowdown);
    Write(metadata);
    for (size_t index = 0; index < graph_.nodes.size(); ++index) WriteNode(index);
    records_.Trim();
    return std::move(bytes_);
  }

 private:
  using Kind = workloads::ChakraNode::Kind;
  using Wire = chakra_wire::Node;

  static bool IsRingExchange(const workloads::ChakraNode& node) {
    return node.kind == Kind::kCollective && node.transfer.collective == sim::Collective::kSendRecv;
  }

  static chakra_wire::CommType CommTypeOf(sim::Collective collective) {
    // In the order of sim::Collective.
    constexpr std::array kTypes = {chakra_wire::ALL_REDUCE,     chakra_wire::ALL_GATHER,
                                   chakra_wire::REDUCE_SCATTER, chakra_wire::ALL_TO_ALL,
                                   chakra_wire::BROADCAST,      chakra_wire::REDUCE};
    return kTypes[Index(collective)];
  }

  chakra_wire::Attribute& Add(Attr attr) { return AddAttribute(attr, *wire_.mutable_attributes()); }

  void Begin(size_t index, Wire::Type type) {
    const workloads::ChakraNode& node = graph_.nodes[index];
    wire_.Clear();
    wire_.set_id(next_id_++);
    wire_.set_name(graph_.names[node.name]);
    wire_.set_type(type);
    for (const int32_t need : graph_.DependenciesOf(index)) {
      for (uint64_t id = first_id_[need]; id < first_id_[need + 1]; ++id) wire_.add_data_deps(id);
    }
    Add(Attr::kIsCpuOp).set_as_bool(node.kind == Kind::kHost);
    if (node.activity != sim::Activity::kCompute || node.kind != Kind::kDevice) {
      Add(Attr::kActivity).set_as_int32(static_cast<int32_t>(node.activity));
    }
  }

  void Write(const google::protobuf::MessageLite& record) {
    google::protobuf::util::SerializeDelimitedToCodedStream(record, &records_);
  }

  void WriteNode(size_t index) {
    const workloads::ChakraNode& node = graph_.nodes[index];
    if (IsRingExchange(node)) return WriteRingExchange(index);
    if (node.works()) {
      Begin(index, Wire::COMPUTE);
      wire_.set_duration_micros(std::llround(node.time.seconds() * 1e6));
      Add(node.kind == Kind::kHost ? Attr::kThread : Attr::kStream).set_as_int64(node.lane);
      Add(Attr::kPicoseconds).set_as_int64(node.time.ticks());
      if (node.fixed_time) Add(Attr::kFixedTime).set_as_bool(true);
    } else if (node.kind == Kind::kCollective) {
      BeginCollective(index);
    } else if (node.communicates()) {
      BeginMessage(index, node.kind == Kind::kSend, node.peer, node.tag);
    } else {
      Begin(index, Wire::METADATA);
    }
    Write(wire_);
  }

  void BeginCollective(size_t index) {
    const sim::Transfer& transfer = graph_.nodes[index].transfer;
    const workloads::ChakraGroup& group = groups_[graph_.nodes[index].group];
    const int64_t size = transfer.size.count();
    const int64_t shards =
        transfer.collective == sim::Collective::kAllGather ? std::ssize(group.ranks) : 1;
    Begin(index, Wire::COLLECTIVE);
    Add(Attr::kCommType).set_as_int64(CommTypeOf(transfer.collective));
    Add(Attr::kCommSize).set_as_int64((size + shards - 1) / shards);
    Add(Attr::kGroup).set_as_text(group.name);
    if (size % shards != 0) Add(Attr::kWholeSize).set_as_int64(size);
    if (transfer.skew != sim::Transfer::Skew::kEven) {
      Add(Attr::kSkew).set_as_int32(static_cast<int32_t>(transfer.skew));
    }
    if (transfer.fan_out > 0) Add(Attr::kFanOut).set_as_double(transfer.fan_out);
  }

  void BeginMessage(size_t index, bool sends, int32_t peer, int64_t tag) {
    Begin(index, sends ? Wire::SEND : Wire::RECEIVE);
    Add(Attr::kCommSize).set_as_int64(graph_.nodes[index].transfer.size.count());
    Add(Attr::kCommSource).set_as_int32(sends ? rank_ : peer);
    Add(Attr::kCommDestination).set_as_int32(sends ? peer : rank_);
    Add(Attr::kCommTag).set_as_int32(static_cast<int32_t>(tag));
  }

  // The format has no such collective, so it is a send to the next rank and a receive from the
  // last.
  void WriteRingExchange(size_t index) {
    constexpr int64_t kFirstRingTag = 1000;  // Above the tags of other messages.
    const int32_t number = graph_.nodes[index].group;
    const std::vector<int32_t>& ring = groups_[number].ranks;
    const size_t own = std::ranges::find(ring, rank_) - ring.begin();
    for (const bool sends : {true, false}) {
      const int32_t peer = ring[(own + (sends ? 1 : ring.size() - 1)) % ring.size()];
      BeginMessage(index, sends, peer, kFirstRingTag + number);
      Add(Attr::kGroup).set_as_text(groups_[number].name);
      Add(Attr::kRing).set_as_bool(true);
      Write(wire_);
    }
  }

  const workloads::ChakraGraph& graph_;
  const ChakraGroups& groups_;
  const int32_t rank_;
  std::vector<uint64_t> first_id_ = {0};  // By node, and then the number of ids.
  uint64_t next_id_ = 0;
  Wire wire_;
  std::string bytes_;
  google::protobuf::io::StringOutputStream stream_{&bytes_};
  google::protobuf::io::CodedOutputStream records_{&stream_};
};

}  // namespace

std::string EncodeRankFile(const workloads::ChakraGraph& graph, const ChakraGroups& groups,
                           int32_t rank, int64_t ranks, double slowdown) {
  return RankEncoder(graph, groups, rank).Run(ranks, slowdown);
}

}  // namespace goodputsim::scenarios
