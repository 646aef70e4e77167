#include "scenarios/formats/chakra/node_meaning.h"

#include <algorithm>
#include <utility>

#include "scenarios/files/text/limits.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kMostTransferBytes = int64_t{1} << 50;
// NCCL has no barrier, so PyTorch reduces one number.
constexpr Bytes kBarrierSize(4);

class NodeInterpreter {
 public:
  NodeInterpreter(const chakra_wire::Node& wire, const AttributeView& attributes, int32_t rank,
                  const ChakraSettings& settings, workloads::ChakraNode& node)
      : wire_(wire), attributes_(attributes), rank_(rank), settings_(settings), node_(node) {}

  absl::StatusOr<NodeNotes> Run() && {
    RETURN_IF_ERROR(ReadByType());
    ASSIGN_OR_RETURN(const int64_t activity, Read(Attr::kActivity, sim::kActivityCount - 1,
                                                  static_cast<int64_t>(node_.activity)));
    node_.activity = static_cast<sim::Activity>(activity);
    if (node_.time.never()) {
      return BadInput("", "lasts longer than the clock's range of ",
                      FormatSeconds(node_.time.seconds()), ". Check the units of the trace.");
    }
    return std::move(notes_);
  }

 private:
  using Kind = workloads::ChakraNode::Kind;
  using Wire = chakra_wire::Node;

  // A whole number from 0 to `most`. Without a fallback, it is required.
  absl::StatusOr<int64_t> Read(Attr attr, int64_t most,
                               std::optional<int64_t> fallback = std::nullopt) const {
    if (!attributes_.Has(attr)) {
      if (fallback) return *fallback;
      return BadInput("", "has no ", NameOf(attr), ". Convert the trace again, with the device ",
                      "trace linked in, or add the attribute.");
    }
    const std::optional<int64_t> value = attributes_.Integer(attr);
    if (value && *value >= 0 && *value <= most) return *value;
    return BadInput("", "has a ", NameOf(attr), value ? absl::StrCat(" of ", *value) : "",
                    " that is not a whole number from 0 to ", FormatCount(most), ".");
  }

  bool OnHost() const { return attributes_.Integer(Attr::kIsCpuOp).value_or(0) != 0; }

  absl::Status ReadByType() {
    switch (wire_.type()) {
      case Wire::INVALID:
      case Wire::METADATA:
        return absl::OkStatus();
      case Wire::MEMORY_LOAD:
      case Wire::MEMORY_STORE:
      case Wire::COMPUTE:
        return OnHost() ? ReadHostWork() : ReadDeviceWork();
      case Wire::SEND:
      case Wire::RECEIVE:
        return attributes_.Has(Attr::kRing) ? ReadRingExchange() : ReadMessage();
      case Wire::COLLECTIVE:
        // On the host it is the call that launches the collective, unless it describes one.
        return OnHost() && !(attributes_.Has(Attr::kCommType) && attributes_.Has(Attr::kCommSize))
                   ? ReadHostWork()
                   : ReadCollective();
      default:
        return BadInput("", "has the unknown type ", static_cast<int>(wire_.type()),
                        ". Write the trace in the format of version 0.0.4.");
    }
  }

  absl::Status ReadRecordedTime() {
    const Duration micros = Duration::Seconds(1e-6).Times(
        static_cast<int64_t>(std::min<uint64_t>(wire_.duration_micros(), INT64_MAX)));
    ASSIGN_OR_RETURN(const int64_t ticks, Read(Attr::kPicoseconds, INT64_MAX, micros.ticks()));
    node_.time = Duration::FromTicks(ticks);
    return absl::OkStatus();
  }

  absl::Status ReadHostWork() {
    node_.kind = Kind::kHost;
    node_.activity = sim::Activity::kSerial;
    node_.fixed_time = true;
    node_.lane = attributes_.Integer(Attr::kThread).value_or(0);
    return ReadRecordedTime();
  }

  // Older converters give a kernel's stream as its thread.
  absl::Status ReadKernel() {
    node_.kind = Kind::kDevice;
    node_.lane = attributes_.Integer(attributes_.Has(Attr::kStream) ? Attr::kStream : Attr::kThread)
                     .value_or(0);
    return ReadRecordedTime();
  }

  absl::Status ReadDeviceWork() {
    RETURN_IF_ERROR(ReadKernel());
    node_.fixed_time = attributes_.Integer(Attr::kFixedTime).value_or(0) != 0;
    const bool recorded = node_.time > Duration() || attributes_.Has(Attr::kPicoseconds);
    const bool described = attributes_.Has(Attr::kNumOps) || attributes_.Has(Attr::kTensorSize);
    if (described && (settings_.roofline || !recorded)) {
      RETURN_IF_ERROR(ReadRoofline());
      if (!settings_.roofline && node_.time > Duration()) {
        notes_.caveat = ChakraCaveat::kRooflineUsed;
      }
    } else if (!recorded) {
      notes_.caveat = ChakraCaveat::kNoTime;
    } else if (settings_.roofline) {
      notes_.caveat = ChakraCaveat::kNoRoofline;
    }
    if (!node_.fixed_time && !node_.time.never()) {
      node_.time = node_.time.Scaled(settings_.compute_scale);
    }
    return absl::OkStatus();
  }

  absl::Status ReadRoofline() {
    double seconds = 0;
    for (const auto& [attr, per_s] : {std::pair(Attr::kNumOps, settings_.flops_per_s),
                                      std::pair(Attr::kTensorSize, settings_.memory_bytes_per_s)}) {
      const double amount = attributes_.Has(attr) ? attributes_.Number(attr).value_or(-1) : 0;
      if (!(amount >= 0)) return BadInput("", "has a ", NameOf(attr), " that is not a count.");
      if (amount == 0) continue;
      if (per_s == 0) {
        return BadInput("", "is timed by the roofline, which needs cluster.accelerator.",
                        attr == Attr::kNumOps ? "peak_flops for job.precision" : "memory_bandwidth",
                        ". Set it, or take a preset.");
      }
      seconds = std::max(seconds, amount / per_s);
    }
    node_.time = Duration::Seconds(seconds);
    notes_.by_roofline = true;
    return absl::OkStatus();
  }

  absl::Status ReadTransfer(Kind kind, sim::Collective collective,
                            std::optional<int64_t> fallback_size = std::nullopt) {
    node_.kind = kind;
    node_.activity = sim::Activity::kOtherComm;
    ASSIGN_OR_RETURN(const int64_t size, Read(Attr::kCommSize, kMostTransferBytes, fallback_size));
    node_.transfer = {collective, Bytes(size)};
    if (kind != Kind::kCollective) return absl::OkStatus();
    notes_.group = attributes_.Text(Attr::kGroup);
    if (notes_.group->empty()) notes_.group = "0";
    return absl::OkStatus();
  }

  absl::Status ReadRingExchange() {
    return ReadTransfer(Kind::kCollective, sim::Collective::kSendRecv);
  }

  // Its comm_type, if any, only repeats the node's type.
  absl::Status ReadMessage() {
    const bool sends = wire_.type() == Wire::SEND;
    const Attr own_end = sends ? Attr::kCommSource : Attr::kCommDestination;
    const Attr other_end = sends ? Attr::kCommDestination : Attr::kCommSource;
    if (!attributes_.Has(other_end) && OnHost()) return ReadHostWork();
    if (!attributes_.Has(other_end) && wire_.duration_micros() > 0) {
      notes_.caveat = ChakraCaveat::kNoPeer;
      node_.activity = sim::Activity::kOtherComm;
      node_.fixed_time = true;
      return ReadKernel();
    }
    ASSIGN_OR_RETURN(const int64_t peer, Read(other_end, kMaxRanks - 1));
    if (const int64_t own = attributes_.Integer(own_end).value_or(rank_);
        rank_ >= 0 && own != rank_) {
      return BadInput("", "has ", NameOf(own_end), " ", own, ", but stands in the file of rank ",
                      rank_, ". Check the numbers in the files' names.");
    }
    node_.peer = static_cast<int32_t>(peer);
    node_.tag = attributes_.Integer(Attr::kCommTag).value_or(0);
    return sends ? ReadTransfer(Kind::kSend, sim::Collective::kSend)
                 : ReadTransfer(Kind::kReceive, sim::Collective::kSend, 0);
  }

  absl::Status ReadCollective() {
    using enum sim::Collective;
    // In the order of chakra_wire::CommType. The root of a gather or a scatter moves as many bytes
    // as each rank of an all-gather or a reduce-scatter.
    constexpr std::array kCollectives = {kAllReduce,     kReduce,    kAllGather, kAllGather,
                                         kReduceScatter, kBroadcast, kAllToAll,  kReduceScatter,
                                         kReduceScatter, kAllReduce};
    ASSIGN_OR_RETURN(const int64_t type, Read(Attr::kCommType, chakra_wire::CommType_MAX));
    const bool barrier = type == chakra_wire::BARRIER;
    RETURN_IF_ERROR(ReadTransfer(Kind::kCollective, kCollectives[type],
                                 barrier ? std::optional<int64_t>(0) : std::nullopt));
    if (barrier) node_.transfer.size = kBarrierSize;
    if (type == chakra_wire::GATHER || type == chakra_wire::SCATTER) {
      notes_.caveat = ChakraCaveat::kGatherOrScatter;
    }
    notes_.shard_sized = kCollectives[type] == kAllGather && !attributes_.Has(Attr::kWholeSize);
    ASSIGN_OR_RETURN(const int64_t size,
                     Read(Attr::kWholeSize, kMostTransferBytes, node_.transfer.size.count()));
    node_.transfer.size = Bytes(size);
    if (kCollectives[type] != kAllToAll) return absl::OkStatus();
    ASSIGN_OR_RETURN(const int64_t skew,
                     Read(Attr::kSkew, static_cast<int>(sim::Transfer::Skew::kBySenderLoad), 0));
    node_.transfer.skew = static_cast<sim::Transfer::Skew>(skew);
    // No token has more copies than a job has ranks.
    constexpr double kMostFanOut = 1e8;
    const double fan_out = attributes_.Number(Attr::kFanOut).value_or(0);
    if (!(fan_out >= 0 && fan_out <= kMostFanOut)) {
      return BadInput("", "has a ", NameOf(Attr::kFanOut), " that is no number of copies.");
    }
    node_.transfer.fan_out = fan_out;
    return absl::OkStatus();
  }

  const Wire& wire_;
  const AttributeView& attributes_;
  const int32_t rank_;
  const ChakraSettings& settings_;
  workloads::ChakraNode& node_;
  NodeNotes notes_;
};

}  // namespace

absl::StatusOr<NodeNotes> InterpretNode(const chakra_wire::Node& wire,
                                        const AttributeView& attributes, int32_t rank,
                                        const ChakraSettings& settings,
                                        workloads::ChakraNode& node) {
  return NodeInterpreter(wire, attributes, rank, settings, node).Run();
}

}  // namespace goodputsim::scenarios
