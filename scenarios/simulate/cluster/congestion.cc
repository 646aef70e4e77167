#include "scenarios/simulate/cluster/congestion.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/schema/choices.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

using CongestionModel = sim::Congestion::Model;

constexpr size_t kWorstShown = 10;
// Less than this share of the elapsed time is rounding.
constexpr double kLeastShare = 1e-6;

std::string NameOfFlow(const topology::Cluster& cluster, const workloads::BackgroundFlow& flow) {
  const auto node_of = [&](AcceleratorId end) {
    return cluster.NameOfNode(static_cast<int>(end) / cluster.accelerators_per_node());
  };
  constexpr const char* kPurposes[] = {"other traffic", "input", "checkpoint"};
  return absl::StrCat(kPurposes[Index(flow.purpose)], " from ", node_of(flow.from), " to ",
                      node_of(flow.to));
}

// Ranked at float precision, so that rounding error does not reorder those that are alike.
template <typename Item>
std::vector<Item> Worst(std::vector<Item> items, double Item::*seconds, double elapsed_s) {
  std::erase_if(items, [&](const Item& item) { return item.*seconds <= kLeastShare * elapsed_s; });
  std::ranges::stable_sort(items, {},
                           [&](const Item& item) { return -static_cast<float>(item.*seconds); });
  return items;
}

}  // namespace

absl::StatusOr<sim::Congestion> CongestionOf(const schema::Cluster& cluster) {
  const schema::Fabric& fabric = cluster.fabric();
  sim::Congestion congestion = {ChoiceOf<CongestionModel>(fabric.congestion())};
  if (fabric.has_buffer()) congestion.buffer_bytes = fabric.buffer();
  const schema::Dcqcn& given = fabric.dcqcn();
  sim::DcqcnSettings& dcqcn = congestion.dcqcn;
  const double scale = cluster.nic().bandwidth() / sim::DcqcnSettings::kPaperBytesPerSecond;
  constexpr double kUsualPacketBytes = 4000;
  dcqcn.min_queue_bytes = given.has_min_queue() ? given.min_queue() : scale * dcqcn.min_queue_bytes;
  dcqcn.max_queue_bytes = given.has_max_queue() ? given.max_queue() : scale * dcqcn.max_queue_bytes;
  dcqcn.increase_bytes_per_s =
      given.has_increase() ? given.increase() : scale * dcqcn.increase_bytes_per_s;
  dcqcn.counter_bytes *= scale;
  dcqcn.packet_bytes = given.has_packet() ? given.packet() : kUsualPacketBytes;
  if (given.has_max_probability()) dcqcn.max_probability = given.max_probability();
  if (given.has_gain()) dcqcn.gain = given.gain();
  if (given.has_cut_interval()) dcqcn.cut_interval_s = given.cut_interval();
  if (given.has_timer()) dcqcn.timer_s = given.timer();
  if (dcqcn.min_queue_bytes < dcqcn.max_queue_bytes) return congestion;
  return BadInput("cluster.fabric.dcqcn", "min_queue, ", FormatBytes(dcqcn.min_queue_bytes),
                  ", must be below max_queue, ", FormatBytes(dcqcn.max_queue_bytes),
                  ". Change one of them.");
}

void WarnOfIdleFabricKeys(const schema::Fabric& fabric, Warnings& warnings) {
  const auto model = ChoiceOf<CongestionModel>(fabric.congestion());
  const auto routing = ChoiceOf<topology::Routing>(fabric.routing());
  for (const auto& [key, idle, unless] : {
           std::tuple("buffer", fabric.has_buffer() && model == CongestionModel::kNone,
                      "congestion is pfc or dcqcn"),
           std::tuple("dcqcn", fabric.has_dcqcn() && model != CongestionModel::kDcqcn,
                      "congestion is dcqcn"),
           std::tuple("spray_efficiency",
                      fabric.has_spray_efficiency() && routing != topology::Routing::kSpray,
                      "routing is spray"),
           std::tuple("detour_share",
                      fabric.has_detour_share() && routing != topology::Routing::kValiant,
                      "routing is valiant"),
       }) {
    if (idle)
      warnings.push_back(
          absl::StrCat("cluster.fabric.", key, " has no effect unless ", unless, "."));
  }
}

void WarnOfCongestionModel(const workloads::Network& network, bool contended, Warnings& warnings) {
  const topology::FabricSpec& fabric = network.cluster.spec().fabric;
  if (fabric.routing == topology::Routing::kValiant) {
    warnings.emplace_back(
        "Valiant's routing is checked against a hand-worked case, and no measurement.");
  }
  if (fabric.congestion.model == CongestionModel::kDcqcn &&
      fabric.congestion.dcqcn.min_queue_bytes >= fabric.congestion.buffer_bytes) {
    warnings.emplace_back(
        "cluster.fabric.dcqcn.min_queue is not below cluster.fabric.buffer, so real switches would "
        "pause before they mark. Lower it, or use cluster.fabric.congestion: pfc.");
  }
  if (fabric.congestion.model != CongestionModel::kNone) {
    warnings.push_back(absl::StrCat(
        "The model of ", WordFor(fabric.congestion.model), " is checked against ",
        fabric.congestion.model == CongestionModel::kPfc ? "packet simulations and a small testbed"
                                                         : "a small testbed",
        ", not against a training run. A single flow's time may be off by half. Give "
        "cluster.fabric.",
        fabric.congestion.model == CongestionModel::kPfc ? "buffer" : "dcqcn",
        " as your switches have it."));
    return;
  }
  const bool has_streams =
      std::ranges::count(network.background, false, &workloads::BackgroundFlow::windowed) > 0;
  if (!has_streams && !contended) return;
  warnings.push_back(
      absl::StrCat(has_streams ? "Streams without a window share the fabric"
                               : "Transfers often meet on the fabric's cables",
                   ", and are taken to share links fairly. On a lossless fabric, pauses can also "
                   "slow traffic that "
                   "is bound elsewhere. Compare cluster.fabric.congestion: pfc and dcqcn."));
}

void DescribeCongestion(const workloads::Network& network, const sim::Outcome& outcome,
                        absl::FunctionRef<std::string(int group)> name_of_group,
                        schema::NetworkResult& result) {
  using Report = sim::CongestionReport;
  const topology::Cluster& cluster = network.cluster;
  const CongestionModel model = cluster.spec().fabric.congestion.model;
  if (model == CongestionModel::kNone) return;
  schema::CongestionResult& congestion = *result.mutable_congestion();
  congestion.set_model(WordFor(model));
  const double elapsed_s = outcome.time.seconds();
  const auto links = Worst(outcome.congestion.links, &Report::Link::seconds, elapsed_s);
  congestion.set_link_count(std::ssize(links));
  for (const Report::Link& one : std::span(links).first(std::min(links.size(), kWorstShown))) {
    schema::CongestionResult::Link& link = *congestion.add_links();
    link.set_name(cluster.LinkName(one.link));
    link.set_tier(cluster.tier_names()[cluster.TierOf(one.link)]);
    link.set_time_s(std::min(one.seconds, elapsed_s));
    link.set_share(link.time_s() / elapsed_s);
    if (model == CongestionModel::kPfc) link.set_cause(cluster.LinkName(one.cause));
    link.set_peak_queue_bytes(one.peak_queue_bytes);
  }
  auto victims = Worst(outcome.congestion.victims, &Report::Victim::lost_s, elapsed_s);
  // The workload's own come first.
  std::ranges::stable_partition(victims, [](const Report::Victim& one) { return one.route >= 0; });
  congestion.set_victim_count(std::ssize(victims));
  for (const Report::Victim& one :
       std::span(victims).first(std::min(victims.size(), kWorstShown))) {
    schema::CongestionResult::Victim& victim = *congestion.add_victims();
    victim.set_name(one.route >= 0 ? name_of_group(one.route)
                                   : NameOfFlow(cluster, network.background[-1 - one.route]));
    victim.set_lost_s(std::min(one.lost_s, elapsed_s));
    victim.set_cause(cluster.LinkName(one.cause));
  }
}

}  // namespace goodputsim::scenarios
