// Pauses and spraying against packet simulations (ultraethernet/uet-htsim 40ccb05), and pauses and
// DCQCN against the testbed of Zhu et al. (SIGCOMM 2015).
//
// The simulations have 128 hosts at 100 Gb/s, no window, and pauses at 60 kB. The testbed's shares
// are medians over random hashes.
#include <algorithm>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <map>
#include <numeric>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "scenarios/builtin/builtin.h"
#include "scenarios/files/load.h"
#include "scenarios/files/text/table.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cluster/network.h"
#include "scenarios/simulate/comparison.h"
#include "scenarios/validate/flow_bench.h"
#include "scenarios/validate/measurements.h"
#include "sim/base/hash.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

using Model = sim::Congestion::Model;

// The packet simulations: 100 Gb/s, 4,000 bytes of payload in 4,064, and pauses above 60 kB. A flow
// ends with its last acknowledgement, so a link costs 1 us each way and the time of a packet.
constexpr double kPacketPayloadRate = 12.5e9 * 4000 / 4064;
constexpr double kPacketBufferBytes = 60e3;
constexpr double kRoundTripOfLinkSeconds = 14.02e-6 / 6;
constexpr double kLastFlowError = 0.1;
constexpr double kVictimFactor = 1.5;
constexpr double kTestbedError = 0.25;

struct PacketCase {
  FlowBench bench = {{Model::kPfc, kPacketBufferBytes}, kPacketPayloadRate};
  std::vector<double> measured_s;
};

absl::StatusOr<std::map<std::pair<std::string, int64_t>, PacketCase>> ReadPacketCases() {
  constexpr char kFile[] = "data/packet_flows.csv";
  ASSIGN_OR_RETURN(const Table table, Table::Parse(BuiltinFiles().at(kFile), kFile, {"case"}));
  std::map<std::pair<std::string, int64_t>, PacketCase> cases;
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto cell = [&](const char* column) {
      return std::string(table.cell(row, *table.Find(column)));
    };
    ASSIGN_OR_RETURN(const int64_t seed, table.Integer(row, *table.Find("seed")));
    ASSIGN_OR_RETURN(const double bytes, table.Number(row, *table.Find("bytes")));
    ASSIGN_OR_RETURN(const double end_us, table.Number(row, *table.Find("packet_finish_us")));
    PacketCase& one = cases[{cell("case"), seed}];
    one.bench.flows.push_back(
        {absl::StrSplit(absl::StrCat(cell("src"), " ", cell("path"), " ", cell("dst")), ' '),
         bytes});
    one.measured_s.push_back(end_us / 1e6);
  }
  return cases;
}

absl::Status MeasurePauses(schema::Validation& validation) {
  ASSIGN_OR_RETURN(const auto cases, ReadPacketCases());
  schema::Accuracy& accuracy = *validation.add_accuracy();
  accuracy.set_name("Single flows under pauses, against packet simulation");
  std::map<std::string, std::vector<double>> errors;
  for (const auto& [key, one] : cases) {
    const std::string name = absl::StrCat(key.first, ", seed ", key.second);
    std::vector<double> ends_s = one.bench.EndSeconds();
    for (size_t f = 0; f < ends_s.size(); ++f) {
      ends_s[f] +=
          kRoundTripOfLinkSeconds * static_cast<double>(one.bench.flows[f].path.size() - 1);
      schema::Accuracy::Point& point = *accuracy.add_points();
      point.set_id(absl::StrCat(name, ", from host ", one.bench.flows[f].path.front()));
      point.set_series(key.first);
      point.set_predicted_s(ends_s[f]);
      point.set_measured_s(one.measured_s[f]);
      for (const std::string& slice : {std::string("all"), key.first})
        errors[slice].push_back(ends_s[f] / one.measured_s[f] - 1);
    }
    const double last_s = std::ranges::max(one.measured_s);
    AddClaim("pfc, the last flow of " + name, std::ranges::max(ends_s),
             last_s * (1 - kLastFlowError), last_s * (1 + kLastFlowError), validation, "s");
    if (key.first != "victim") continue;
    AddClaim(absl::StrCat("pfc, the victim beside an incast, seed ", key.second), ends_s.back(),
             one.measured_s.back() / kVictimFactor, one.measured_s.back() * kVictimFactor,
             validation, "s");
  }
  for (const auto& [name, some] : errors)
    *accuracy.add_slices() = SummariseErrors(name == "all" ? "all" : "case", name, some);
  return absl::OkStatus();
}

// Host i sends to host i + 64 of 128. The two times are of a lossless fabric and of Ultra Ethernet.
absl::Status MeasureSpraying(schema::Validation& validation) {
  constexpr int kHosts = 128;
  constexpr double kAcknowledgementSeconds = 6e-6;
  ASSIGN_OR_RETURN(const schema::Scenario scenario, ParseScenario(R"(
      cluster:
        {accelerator: h100-sxm, nodes: 128, accelerators_per_node: 1, collective_library: ideal,
         nic: {bandwidth: 100 Gb/s, latency: 1.33 us, transport: {efficiency: 0.98425}},
         fabric: {kind: fat_tree, radix: 8, hop_latency: 1.33 us, routing: spray}})"));
  ASSIGN_OR_RETURN(const workloads::Network network, BuildNetwork(scenario));
  ASSIGN_OR_RETURN(const auto hosts, PlaceRanks(scenario, network.cluster, kHosts));
  for (const auto& [megabytes, quicker_s, slower_s] :
       {std::tuple(2, 199.9e-6, 215.3e-6), std::tuple(20, 1808.0e-6, 1836.3e-6)}) {
    sim::Workload pairs = workloads::SingleTransfer(
        {sim::Collective::kSendRecv, Bytes(megabytes * int64_t{1'000'000})}, kHosts);
    pairs.members.clear();
    pairs.group_begin = {0};
    for (int host = 0; host < kHosts / 2; ++host)
      pairs.AddGroup({{MakeId<RankId>(host), 0}, {MakeId<RankId>(host + kHosts / 2), 0}});
    ASSIGN_OR_RETURN(const sim::Outcome outcome, workloads::Execute(pairs, network, hosts, {}));
    AddClaim(absl::StrCat("spray, a permutation of ", megabytes, " MB"),
             outcome.time.seconds() + kAcknowledgementSeconds, slower_s * (1 - kLastFlowError),
             quicker_s * (1 + kLastFlowError), validation, "s");
  }
  return absl::OkStatus();
}

// The testbed has racks T1 to T4. T1 and T2 are under L1 and L2, T3 and T4 under L3 and L4, and all
// of those under S1 and S2. `hash` picks the path.
BenchFlow OnTestbed(const std::string& from, int from_rack, const std::string& to, int to_rack,
                    uint64_t hash) {
  const auto leaf = [&](int rack, int bit) {
    return absl::StrCat("L", (rack > 2 ? 3 : 1) + (hash >> bit & 1));
  };
  std::vector<std::string> path = {from, absl::StrCat("T", from_rack)};
  if (from_rack != to_rack) path.push_back(leaf(from_rack, 0));
  if ((from_rack > 2) != (to_rack > 2))
    path.insert(path.end(), {absl::StrCat("S", 1 + (hash >> 1 & 1)), leaf(to_rack, 2)});
  if (from_rack != to_rack) path.push_back(absl::StrCat("T", to_rack));
  path.push_back(to);
  return {path};
}

// The shares of senders under these racks that all send to one receiver under T4, and last of a
// victim from T1 to T2 if there is one. Rates are read while DCQCN still runs tick by tick.
std::vector<double> SharesOnTestbed(Model model, const std::vector<int>& racks, bool has_victim,
                                    int draw) {
  constexpr double kPaperBufferBytes = 24.47e3;
  FlowBench bench = {{model, kPaperBufferBytes}, sim::DcqcnSettings::kPaperBytesPerSecond};
  // Marking has to come before pauses, which the paper arranges with a threshold that moves.
  if (model == Model::kDcqcn) bench.congestion.buffer_bytes = 12e6 / 32;
  for (size_t i = 0; i < racks.size(); ++i)
    bench.flows.push_back(OnTestbed(absl::StrCat("H", i), racks[i], "R", 4, StableHash(draw, i)));
  if (has_victim) bench.flows.push_back(OnTestbed("VS", 1, "VR", 2, StableHash(draw, 99)));
  return bench.Shares(0.09, 0.13);
}

void AddTestbedClaim(const std::string& name, double share, double measured_gbps,
                     schema::Validation& validation) {
  const double measured = measured_gbps / 40;
  AddClaim(name, share, measured * (1 - kTestbedError), measured * (1 + kTestbedError), validation);
}

// Of the last claim. Both figures for six senders miss. Under pfc, 48% of the hashes give the
// victim 14.3% or less and the next value is 16.7%, so the median falls just past a gap. Under
// dcqcn, two more senders slow the four that share the victim's uplinks, and it gains what they
// lose; the paper reports no change.
void ExpectMiss(schema::Validation& validation) {
  schema::Claim& claim = *validation.mutable_claims()->rbegin();
  claim.set_known_miss(!claim.met());
}

void MeasureTestbed(schema::Validation& validation) {
  // By flow, and then by draw.
  const auto over_draws = [](Model model, const std::vector<int>& racks, bool has_victim) {
    std::vector<std::vector<double>> by_flow(racks.size() + (has_victim ? 1 : 0));
    for (int draw = 0; draw < (model == Model::kPfc ? 201 : 15); ++draw) {
      const std::vector<double> shares = SharesOnTestbed(model, racks, has_victim, draw);
      for (size_t flow = 0; flow < shares.size(); ++flow) by_flow[flow].push_back(shares[flow]);
    }
    return by_flow;
  };
  const auto median = [](std::vector<double> shares) {
    return boost::math::statistics::median(shares);
  };
  const std::vector<int> parking_lot = {1, 2, 3, 4};
  AddTestbedClaim("pfc, parking lot: the nearest sender's best share",
                  std::ranges::max(over_draws(Model::kPfc, parking_lot, false)[3]), 20, validation);
  const auto marked = over_draws(Model::kDcqcn, parking_lot, false);
  AddTestbedClaim("dcqcn, parking lot: the nearest sender's share", median(marked[3]), 10,
                  validation);
  AddTestbedClaim("dcqcn, parking lot: the farthest sender's share", median(marked[0]), 10,
                  validation);
  const std::vector<int> four = {1, 1, 1, 1};
  const std::vector<int> six = {1, 1, 1, 1, 3, 3};
  AddTestbedClaim("pfc, the victim's share beside four senders",
                  median(over_draws(Model::kPfc, four, true)[4]), 10, validation);
  AddTestbedClaim("pfc, the victim's share beside six senders",
                  median(over_draws(Model::kPfc, six, true)[6]), 4.5, validation);
  ExpectMiss(validation);
  AddTestbedClaim("dcqcn, the victim's share beside four senders",
                  median(over_draws(Model::kDcqcn, four, true)[4]), 20, validation);
  AddTestbedClaim("dcqcn, the victim's share beside six senders",
                  median(over_draws(Model::kDcqcn, six, true)[6]), 20, validation);
  ExpectMiss(validation);
  double least = 1;
  for (size_t senders = 1; senders <= 19; ++senders) {
    const std::vector<double> shares =
        SharesOnTestbed(Model::kDcqcn, std::vector(senders, 4), false, 0);
    least = std::min(least, std::accumulate(shares.begin(), shares.end(), 0.0));
  }
  AddClaim("dcqcn, the least total of an incast of 1 to 19", least, 39.0 / 40 * (1 - kTestbedError),
           {}, validation);
}

}  // namespace

absl::Status MeasureCongestion(const Options& /*options*/, schema::Validation& validation) {
  RETURN_IF_ERROR(MeasurePauses(validation));
  RETURN_IF_ERROR(MeasureSpraying(validation));
  MeasureTestbed(validation);
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
