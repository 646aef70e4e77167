#include <algorithm>
#include <string>
#include <utility>

#include "scenarios/schema/parts.h"
#include "scenarios/simulate/serving/describe.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

struct Reason {
  std::string key;
  std::string sentence;
};

Reason ReasonFor(sim::Fate fate, const ResolvedService& service, int64_t most_tokens) {
  const schema::Serving& serving = service.serving();
  const std::string longest = FormatCount(most_tokens);
  if (fate == sim::Fate::kQueueFull) {
    const bool hammers = service.model.load.is_closed() && service.model.load.think_s == 0;
    return {
        "queue_full",
        absl::StrCat("They found ", FormatCount(serving.queue_limit()),
                     " or more waiting, if only for the next step. ",
                     hammers ? "A rejected client asks again at once, and so uses up the requests. "
                               "Give serving.load.think_time, or raise serving.queue_limit."
                             : "Raise serving.queue_limit, or add replicas.")};
  }
  if (fate == sim::Fate::kTooLong) {
    return {"too_long",
            absl::StrCat("They have up to ", longest, " tokens, and serving.max_request_tokens is ",
                         FormatCount(serving.max_request_tokens()), ". Raise it.")};
  }
  if (fate == sim::Fate::kStepTokens) {
    return {
        "step_tokens",
        absl::StrCat("Their prompts have up to ", longest, " tokens, and must fit in one step of ",
                     FormatCount(service.model.pools.back().rules.max_batch_tokens),
                     ". Raise max_batch_tokens, or set serving.engine.chunked_prefill=true.")};
  }
  int64_t capacity = INT64_MAX;
  for (const sim::PoolModel& pool : service.model.pools)
    capacity = std::min(capacity, pool.kv.capacity_tokens());
  return {"kv_capacity",
          absl::StrCat(
              "They have up to ", longest, " tokens, and a KV cache holds ", FormatCount(capacity),
              ". Use more accelerators for a replica, or a narrower precision or kv_precision.")};
}

double BlockedShare(const sim::PoolTotals& totals, sim::Blocker blocker) {
  const double busy_s = totals.busy.Sum();
  return busy_s > 0 ? totals.blocked_s[Index(blocker)] / busy_s : 0;
}

Reason LargestPart(const schema::ServingResult::Pool& pool) {
  std::vector<schema::Part> parts = PartsOf(pool.breakdown_s());
  std::erase_if(parts,
                [](const schema::Part& part) { return part.family() > schema::Part::TRAFFIC; });
  double busy_s = 0;
  for (const schema::Part& part : parts) busy_s += part.seconds();
  const schema::Part largest = std::ranges::max(parts, {}, &schema::Part::seconds);
  return {largest.key(), absl::StrCat("The largest part of a step is ", largest.label(), ", with ",
                                      FormatPercent(largest.seconds() / busy_s), ".")};
}

// A cause counts from this share of the time.
constexpr double kNotableShare = 0.25;
constexpr double kNotableLoss = 0.05;

std::optional<Reason> BoundOfTwoPools(const schema::ServingResult& result) {
  const schema::ServingResult::Transfers& transfers = result.transfers();
  const double ttft_s = result.ttft_s().mean();
  if (transfers.mean_wait_s() > std::max(transfers.mean_s(), 2 * kNotableShare * ttft_s))
    return std::nullopt;
  if (transfers.mean_s() > 2 * kNotableShare * ttft_s) {
    return Reason{
        "kv_transfer",
        absl::StrCat("A KV transfer takes ", FormatSeconds(transfers.mean_s()), ", and would take ",
                     FormatSeconds(transfers.mean_alone_s()), " with the fabric to itself.")};
  }
  constexpr double kSaturated = 0.9;
  if (result.pools(1).utilisation() < kSaturated ||
      result.wait_s().mean() < 2 * kNotableShare * ttft_s)
    return std::nullopt;
  return Reason{"prefill_pool", absl::StrCat("The prefill pool is busy ",
                                             FormatPercent(result.pools(1).utilisation()),
                                             " of the time, and prompts wait ",
                                             FormatSeconds(result.wait_s().mean()), " for it.")};
}

Reason BoundOf(const ResolvedService& service, const sim::ServiceOutcome& outcome,
               const schema::ServingResult& result) {
  if (result.completed() == 0 && result.failed() == 0) return {"load", "No request was served."};
  const schema::ServingResult::Pool& pool = result.pools(0);
  const auto share = [&](double seconds) { return seconds / result.duration_s(); };
  for (const schema::ServingResult::Pool& each : result.pools()) {
    if (const double down = share(each.breakdown_s().down());
        down > kNotableLoss || result.completed() == 0) {
      return {"failures",
              absl::StrCat("Replicas are down for ", FormatPercent(down), " of the time.")};
    }
  }
  if (const double starting = share(pool.breakdown_s().starting()); starting > kNotableLoss) {
    return {"cold_starts",
            absl::StrCat("Replicas spend ", FormatPercent(starting), " of the time starting.")};
  }
  if (result.has_transfers()) {
    if (std::optional<Reason> reason = BoundOfTwoPools(result)) return *std::move(reason);
  }
  const std::string of_steps = " of the time in steps, a request waits ";
  if (const double kv = BlockedShare(outcome.pools[0], sim::Blocker::kKv); kv > kNotableShare) {
    return {"kv_capacity",
            absl::StrCat("For ", FormatPercent(kv), of_steps, "for room in the KV cache.")};
  }
  if (const double seats = BlockedShare(outcome.pools[0], sim::Blocker::kMaxBatch);
      seats > kNotableShare && service.serving().max_batch() > 1) {
    return {"max_batch",
            absl::StrCat("For ", FormatPercent(seats), of_steps, "because the batch is full.")};
  }
  const sim::EngineRules& rules = service.model.pools[0].rules;
  if (!rules.chunked_prefill &&
      BlockedShare(outcome.pools[0], sim::Blocker::kStepTokens) > 2 * kNotableShare &&
      FiguresOf(service.model.load).input_tokens + 2 * pool.mean_batch() > rules.max_batch_tokens) {
    return {"max_batch_tokens",
            "A whole prompt hardly fits in a step beside the requests that decode. Raise "
            "serving.max_batch_tokens, or chunk the prompts."};
  }
  const LoadFigures load = FiguresOf(service.model.load);
  if (load.gap_variation > 2 &&
      result.wait_s().mean() > 2 * kNotableShare * result.ttft_s().mean()) {
    return {"bursts",
            absl::StrCat("Requests come in bursts, and wait ",
                         FormatSeconds(result.wait_s().mean()), " for each other on average.")};
  }
  if (pool.utilisation() < 2 * kNotableShare) {
    return {"load", absl::StrCat("Replicas are idle for ", FormatPercent(1 - pool.utilisation()),
                                 " of the time.")};
  }
  return LargestPart(pool);
}

void WarnOfCapacity(const ResolvedService& service, schema::Result& result) {
  const schema::ServingResult& serving = result.serving();
  if (!serving.has_capacity_requests_per_s() || serving.completed() == 0) return;
  const double offered = serving.offered_requests_per_s();
  const double capacity = serving.capacity_requests_per_s();
  const std::string rates =
      absl::StrCat(FormatNumber(offered), " requests come each second, and the replicas can hold ",
                   FormatNumber(capacity));
  if (!serving.stable()) {
    result.add_warnings(
        absl::StrCat("The service is unstable: ", rates,
                     ". The queue grows for as long as requests come, so the latencies depend on "
                     "their number. Add replicas, or lower the rate."));
  } else if (offered >= capacity) {
    result.add_warnings(absl::StrCat("The service is overloaded: ", rates,
                                     ". Only serving.queue_limit keeps it stable."));
  } else if (const double peak = offered * (1 + service.model.load.swing); peak >= capacity) {
    result.add_warnings(absl::StrCat("At its peak of ", FormatNumber(peak),
                                     " requests a second, the load is above the ",
                                     FormatNumber(capacity), " that the replicas can hold."));
  } else if (serving.has_error_band() &&
             offered >= serving.error_band().capacity_requests_per_s().low()) {
    result.add_warnings(absl::StrCat("The load is within the model's error of the capacity: ",
                                     rates, ". A real service may be unstable."));
  }
}

void WarnOfShortLoad(const ResolvedService& service, const sim::ServiceOutcome& outcome,
                     schema::Result& result) {
  const schema::ServingResult& serving = result.serving();
  constexpr double kFewestLifetimes = 10;
  if (service.serving().load().has_rate() && serving.stable() &&
      outcome.last_sent_s < kFewestLifetimes * serving.latency_s().mean()) {
    result.add_warnings(
        absl::StrCat("Requests arrive for only ", FormatSeconds(outcome.last_sent_s), " and take ",
                     FormatSeconds(serving.latency_s().mean()),
                     " each, so the service may not have filled up. Raise serving.load.requests."));
  }
  for (const schema::Outage& outage : service.serving().outages()) {
    if (outage.at() < serving.duration_s()) continue;
    result.add_warnings(absl::StrCat("The load ends at ", FormatSeconds(serving.duration_s()),
                                     ", before the outage at ", FormatSeconds(outage.at()), "."));
    break;
  }
}

}  // namespace

void Explain(const ResolvedService& service, const sim::ServiceOutcome& outcome,
             schema::Result& result) {
  schema::ServingResult& serving = *result.mutable_serving();
  for (size_t i = Index(sim::Fate::kQueueFull); i < sim::kFateCount; ++i) {
    if (outcome.fates[i] == 0) continue;
    const Reason reason = ReasonFor(MakeId<sim::Fate>(i), service, outcome.most_tokens[i]);
    schema::ServingResult::Rejection& rejection = *serving.add_rejections();
    rejection.set_reason(reason.key);
    rejection.set_count(outcome.fates[i]);
    rejection.set_explanation(reason.sentence);
    result.add_warnings(absl::StrCat(FormatCount(outcome.fates[i]), " of ",
                                     FormatCount(outcome.requests), " requests were rejected. ",
                                     reason.sentence));
  }
  if (serving.failed() > 0) {
    result.add_warnings(absl::StrCat(
        FormatCount(serving.failed()),
        " requests failed, since they lost their replica more often than serving.retries allows."));
  }
  const Reason bound = BoundOf(service, outcome, serving);
  serving.set_bound(bound.key);
  serving.set_bound_explanation(bound.sentence);
  WarnOfCapacity(service, result);
  WarnOfShortLoad(service, outcome, result);
}

}  // namespace goodputsim::scenarios
