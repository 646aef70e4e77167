#include "sim/serving/kv_transfers.h"

#include <algorithm>
#include <utility>

#include "sim/base/status.h"
#include "sim/network/models.h"

namespace goodputsim::sim {

KvTransfers::KvTransfers(const KvFabric& fabric, ServiceClock& clock, TransferTotals& totals)
    : fabric_(fabric),
      clock_(clock),
      totals_(totals),
      network_(MakeNetwork(clock.engine(), *fabric.links)) {
  constexpr double kEndlessBytes = 1e30;
  for (const KvPath& path : fabric.other_traffic) {
    if (std::min(path.max_rate, fabric.links->SoloRateOn(path.shares)) == Bandwidth::Unlimited())
      continue;
    network_->Start(path.shares, kEndlessBytes, path.max_rate, {});
  }
}

absl::Status KvTransfers::Start(Request& request) {
  constexpr size_t kMostPaths = 100'000;
  const std::array ends = {request.sender, request.sender_rank, request.replica, request.rank};
  auto known = paths_.find(ends);
  if (known == paths_.end()) {
    if (paths_.size() == kMostPaths) paths_.clear();
    ASSIGN_OR_RETURN(KvPath found, fabric_.find_path(ends[0], ends[1], ends[2], ends[3]));
    known = paths_.emplace(ends, std::move(found)).first;
  }
  const KvPath& path = known->second;
  // The newest token has no KV yet.
  const double bytes = fabric_.BytesOf(request.context() - 1);
  const Bandwidth alone = std::min(path.max_rate, fabric_.links->SoloRateOn(path.shares));
  if (transfers_.size() <= request.id) transfers_.resize(request.id + 1);
  transfers_[request.id] = {
      .route = network_->Start(path.shares, bytes * ServiceClock::kFlowScale, path.max_rate,
                               ServiceClock::EventOf(ServiceEvent::kKvSent, request.id)),
      .landing = std::nullopt,
      .latency_s = path.latency_s,
      .alone_s = path.latency_s + bytes / alone.bytes_per_s(),
      .bytes = bytes};
  request.transfer_start = clock_.now();
  return absl::OkStatus();
}

void KvTransfers::Sent(const Request& request) {
  Transfer& transfer = transfers_[request.id];
  transfer.route.reset();
  transfer.landing = clock_.SetTimer(clock_.now() + RunDuration::Seconds(transfer.latency_s),
                                     ServiceEvent::kKvLanded, request.id);
}

void KvTransfers::Landed(const Request& request) {
  const Transfer transfer = std::exchange(transfers_[request.id], {});
  ++totals_.count;
  totals_.bytes += transfer.bytes;
  totals_.seconds += (clock_.now() - request.transfer_start).seconds();
  totals_.alone_s += transfer.alone_s;
  totals_.wait_s += (request.transfer_start - request.handed_off).seconds();
}

void KvTransfers::Cancel(const Request& request) {
  if (request.id >= transfers_.size()) return;
  const Transfer transfer = std::exchange(transfers_[request.id], {});
  if (transfer.route) network_->Cancel(*transfer.route);
  if (transfer.landing) clock_.engine().Cancel(*transfer.landing);
}

}  // namespace goodputsim::sim
