#include "sim/serving/service.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <utility>

#include "sim/base/format.h"
#include "sim/base/status.h"
#include "sim/serving/clock.h"
#include "sim/serving/fleet.h"

namespace goodputsim::sim {
namespace {

constexpr size_t kMostSamples = 400;
constexpr size_t kMostListedOutages = 1000;
// Faults and scaling decisions, which go on whether or not any request gets further.
constexpr int64_t kMostSideEvents = 5'000'000;
constexpr int64_t kRequestsBetweenReports = 1 << 16;

// An outage is a few of these.
struct OutageMark {
  enum class Kind : uint8_t { kStop, kUnroute, kRetry, kSlow };
  Kind kind;
  int change;
  int32_t replica;
  double slowdown;
};

class Service {
 public:
  explicit Service(const ServiceModel& model)
      : model_(model),
        source_(model.load, model.seed),
        fleet_(model, clock_, outbox_, outcome_),
        entry_(model.pools.size() - 1) {
    if (entry_ > 0) transfers_.emplace(*model.fabric, clock_, outcome_.transfers);
    if (model.autoscale) autoscaler_.emplace(*model.autoscale, model.pools[0].replicas);
    if (model.outages != nullptr) outages_.emplace(*model.outages, model.seed);
  }

  absl::StatusOr<ServiceOutcome> Run() && {
    Begin();
    while (!Ended()) {
      const std::optional<Event> event = clock_.engine().Next();
      if (!event || now().never()) return GiveUp();
      Handle(static_cast<ServiceEvent>(event->kind), event->index);
      RETURN_IF_ERROR(status_);
    }
    fleet_.Settle();
    for (size_t i = 0; i < fleet_.size(); ++i)
      GOODPUT_CHECK(fleet_[i].kv_used() == 0 && fleet_[i].running() == 0);
    if (model_.takes_samples) RecordSample();
    return std::move(outcome_);
  }

 private:
  RunDuration now() const { return clock_.now(); }

  bool shares_queues() const { return model_.router == RouterKind::kSharedQueue; }
  bool Ended() const { return awaited_ == 0 && live_ == 0; }

  void Begin() {
    const Load& load = model_.load;
    if (std::isinf(load.duration_s)) outcome_.completed.reserve(load.requests);
    if (model_.outages != nullptr) {
      for (const Outage& outage : model_.outages->given) AddOutage(outage);
      AwaitFault();
    }
    if (model_.autoscale) clock_.SetTimer(model_.autoscale->interval, ServiceEvent::kAutoscale);
    if (model_.takes_samples) clock_.SetTimer(sample_interval_, ServiceEvent::kSample);
    for (int64_t i = 0; i < std::min(load.clients, load.requests); ++i) AwaitArrival(now());
    if (!load.is_closed()) AwaitOpenArrival();
  }

  void Handle(ServiceEvent kind, uint32_t index) {
    switch (kind) {
      case ServiceEvent::kArrival:
        --awaited_;
        Arrive();
        if (!model_.load.is_closed()) AwaitOpenArrival();
        return;
      case ServiceEvent::kWake:
        fleet_[index].Wake();
        return StartSteps(static_cast<int32_t>(index));
      case ServiceEvent::kStepEnd:
        return EndSteps(static_cast<int32_t>(index / kMostStages), index % kMostStages);
      case ServiceEvent::kKvSent:
        return transfers_.value().Sent(requests_[index]);
      case ServiceEvent::kKvLanded:
        return Land(requests_[index]);
      case ServiceEvent::kFault:
        return TakeFaults();
      case ServiceEvent::kOutageMark:
        free_marks_.push_back(index);
        return Pass(marks_[index]);
      case ServiceEvent::kReroute:
        return Reroute();
      case ServiceEvent::kAutoscale:
        return Autoscale();
      case ServiceEvent::kStarted:
        fleet_.Started(static_cast<int32_t>(index));
        return AwaitReroute();
      case ServiceEvent::kSample:
        return TakeSample();
    }
  }

  // The load.

  void AwaitArrival(RunDuration time) {
    clock_.SetTimer(std::max(time, now()), ServiceEvent::kArrival);
    ++awaited_;
  }

  bool HasRequestsLeft() const { return outcome_.requests + awaited_ < model_.load.requests; }

  // Requests of one instant all arrive before any replica plans a step.
  void AwaitOpenArrival() {
    while (HasRequestsLeft()) {
      const double time_s = source_.NextArrivalSeconds();
      if (time_s > model_.load.duration_s) return;
      const RunDuration time = RunDuration::Seconds(time_s);
      if (time > now() || outcome_.requests == 0) return AwaitArrival(time);
      Arrive();
    }
  }

  Request& NewRequest() {
    if (free_ids_.empty()) {
      free_ids_.push_back(static_cast<uint32_t>(requests_.size()));
      requests_.emplace_back();
    }
    Request& request = requests_[free_ids_.back()] = source_.Next();
    request.id = free_ids_.back();
    free_ids_.pop_back();
    request.live = true;
    ChangeLive(1);
    return request;
  }

  void ChangeLive(int change) {
    if (autoscaler_) autoscaler_->Observe(now(), live_);
    live_ += change;
  }

  void Arrive() {
    if (++outcome_.requests % kRequestsBetweenReports == 0 && model_.progress) {
      model_.progress("Serving", std::max(static_cast<double>(outcome_.requests) /
                                              static_cast<double>(model_.load.requests),
                                          now().seconds() / model_.load.duration_s));
    }
    Request& request = NewRequest();
    request.sent = now();
    outcome_.last_sent_s = now().seconds();
    request.queued = request.ready =
        now() +
        RunDuration::Seconds(model_.request_s + model_.prompt_token_s * request.input_tokens);
    if (int64_t{request.input_tokens} + request.output_tokens > model_.max_request_tokens)
      return End(request, Fate::kTooLong);
    for (const PoolModel& pool : model_.pools) {
      if (const Fate fate = CheckFits(request, pool); fate != Fate::kCompleted)
        return End(request, fate);
    }
    Route(request, entry_, model_.queue_limit);
  }

  void End(Request& request, Fate fate) {
    const auto index = static_cast<size_t>(fate);
    ++outcome_.fates[index];
    outcome_.most_tokens[index] = std::max<int64_t>(
        outcome_.most_tokens[index],
        request.input_tokens + (fate == Fate::kStepTokens ? 0 : int64_t{request.output_tokens}));
    outcome_.duration_s = now().seconds();
    if (fate == Fate::kCompleted) {
      outcome_.completed.push_back({request.sent.seconds(),
                                    (request.first_step - request.queued).seconds(),
                                    (request.first_token - request.sent).seconds(),
                                    (now() - request.sent).seconds(), request.output_tokens});
      outcome_.input_tokens += request.input_tokens;
      outcome_.output_tokens += request.output_tokens;
    } else {
      outcome_.wasted_tokens += request.generated;
    }
    request.live = false;
    free_ids_.push_back(request.id);
    ChangeLive(-1);
    if (!model_.load.is_closed() || !HasRequestsLeft()) return;
    // A client that has its answer asks again before the replica plans its next step.
    if (fate == Fate::kCompleted && model_.load.think_s == 0) return Arrive();
    AwaitArrival(now() + RunDuration::Seconds(source_.ThinkSeconds()));
  }

  absl::Status GiveUp() const {
    if (std::ranges::none_of(outcome_.outages, &RunDuration::never, &Outage::back)) {
      return BadInput("serving.load", "it would last for over a century. Use fewer requests.");
    }
    return BadInput("failures", "requests wait for replicas that are never repaired. Give ",
                    "failures.repair, or more recovery.spare_nodes.");
  }

  // Routing.

  // Requests that start at this very moment do not wait.
  int64_t StartingAtOnce(int32_t replica) {
    const Replica& engine = fleet_[replica];
    return engine.idle() && !engine.halted() ? engine.free_seats() : 0;
  }

  void Route(Request& request, size_t pool_index, std::optional<int64_t> limit = std::nullopt) {
    Fleet::Pool& pool = fleet_.pool(pool_index);
    request.replica = -1;
    if (shares_queues() || pool.routed.empty()) {
      int64_t room = limit.value_or(INT64_MAX);
      for (size_t i = 0; i < pool.routed.size() && room <= std::ssize(pool.queue); ++i)
        room += StartingAtOnce(pool.routed[i]);
      if (std::ssize(pool.queue) >= room) return End(request, Fate::kQueueFull);
      pool.queue.push_back(&request);
      if (pool.queue.size() == 1) fleet_.OfferHead(pool_index);
      return;
    }
    const int32_t replica = pool.router.Choose(request, pool.routed);
    if (limit && fleet_[replica].waiting() >= *limit + StartingAtOnce(replica))
      return End(request, Fate::kQueueFull);
    fleet_[replica].Enqueue(request);
    fleet_[replica].Notice(request.ready);
  }

  // Replicas often stop or start together. Requests move only when all of those have done so.
  void AwaitReroute() {
    if (!std::exchange(reroutes_, true)) clock_.SetTimer(now(), ServiceEvent::kReroute);
  }

  void Reroute() {
    reroutes_ = false;
    for (size_t i = 0; i < model_.pools.size(); ++i) {
      Fleet::Pool& pool = fleet_.pool(i);
      if (shares_queues()) fleet_.OfferHead(i);
      if (shares_queues() || pool.routed.empty()) continue;
      for (Request* request : std::exchange(pool.queue, {})) {
        request->ready = std::max(request->ready, now());
        Route(*request, i);
      }
    }
  }

  // Steps and transfers.

  void EndSteps(int32_t replica, uint32_t microbatch) {
    fleet_[replica].EndSteps(static_cast<int>(microbatch));
    for (Request* request : outbox_.finished) End(*request, Fate::kCompleted);
    outbox_.finished.clear();
    for (Request* request : outbox_.prefilled) HandOff(*request);
    outbox_.prefilled.clear();
    StartSteps(replica);
    fleet_.StopIfDrained(replica);
  }

  void StartSteps(int32_t replica) {
    const size_t pool = fleet_.PoolOf(replica);
    const size_t queued = shares_queues() ? fleet_.pool(pool).queue.size() : 0;
    fleet_[replica].StartSteps();
    StartTransfers();
    if (!shares_queues()) return;
    fleet_.Relist(replica);
    if (fleet_.pool(pool).queue.size() < queued) fleet_.OfferHead(pool);
  }

  void HandOff(Request& request) {
    if (model_.prefill_sends_first_token)
      request.first_token = std::min(request.first_token, now());
    request.sender = request.replica;
    request.sender_rank = request.rank;
    request.sender_kv = request.kv;
    request.ready = request.handed_off = now();
    Route(request, 0);
  }

  void StartTransfers() {
    for (Request* request : outbox_.to_receive) {
      if (!fleet_[request->sender].halted()) status_.Update(transfers_.value().Start(*request));
    }
    outbox_.to_receive.clear();
  }

  void ReleaseSender(Request& request) {
    Replica& sender = fleet_[std::exchange(request.sender, -1)];
    sender.rank(request.sender_rank).ReleaseSent(request);
    sender.NoticeChange();
  }

  void Land(Request& request) {
    transfers_.value().Landed(request);
    ReleaseSender(request);
    request.receiving = false;
    request.first_token = std::min(request.first_token, now());
    request.ready = now();
    fleet_[request.replica].rank(request.rank).Land(request);
    fleet_[request.replica].Notice(now());
  }

  // Outages and scaling.

  void CountSideEvent(const char* key, const char* remedy) {
    if (++side_events_ <= kMostSideEvents) return;
    status_ = BadInput(key, "the load has not ended after ", FormatCount(kMostSideEvents),
                       " faults and scaling decisions, at ", FormatSeconds(now().seconds()), ". ",
                       remedy);
  }

  void TakeFaults() {
    OutageStream& faults = outages_.value();
    while (faults.next_fault_time() <= now() && status_.ok()) {
      CountSideEvent("failures", "Replicas may fail faster than they recover: check the rates.");
      for (const Outage& outage : faults.TakeFault()) AddOutage(outage);
    }
    if (status_.ok()) AwaitFault();
  }

  void AwaitFault() {
    const RunDuration time = outages_.value().next_fault_time();
    if (!time.never()) clock_.SetTimer(time, ServiceEvent::kFault);
  }

  void AddOutage(const Outage& outage) {
    using enum OutageMark::Kind;
    const auto mark = [&](RunDuration time, OutageMark::Kind kind, int change) {
      if (time.never()) return;
      if (free_marks_.empty()) {
        free_marks_.push_back(marks_.size());
        marks_.emplace_back();
      }
      marks_[free_marks_.back()] = {kind, change, outage.replica, outage.slowdown};
      clock_.SetTimer(time, ServiceEvent::kOutageMark, free_marks_.back());
      free_marks_.pop_back();
    };
    if (outage.slowdown > 0) {
      mark(outage.stop, kSlow, 1);
      return mark(outage.back, kSlow, -1);
    }
    if (outcome_.outages.size() < kMostListedOutages || outage.back.never())
      outcome_.outages.push_back(outage);
    mark(outage.stop, kStop, 1);
    mark(outage.unrouted, kUnroute, 1);
    mark(std::max(outage.stop, outage.unrouted), kRetry, 0);
    mark(outage.back, kStop, -1);
    mark(outage.back, kUnroute, -1);
  }

  void Pass(OutageMark mark) {
    AwaitReroute();
    switch (mark.kind) {
      case OutageMark::Kind::kStop:
        fleet_.ChangeStops(mark.replica, mark.change);
        if (mark.change > 0) CutTransfers(mark.replica);
        return;
      case OutageMark::Kind::kUnroute:
        return fleet_.ChangeUnrouted(mark.replica, mark.change);
      case OutageMark::Kind::kRetry:
        return RetryRequestsOf(mark.replica);
      case OutageMark::Kind::kSlow:
        return fleet_.ChangeSlowdown(mark.replica, mark.change, mark.slowdown);
    }
  }

  // Those that it has, and those whose KV it holds, oldest first.
  std::vector<Request*> RequestsOf(int32_t replica) {
    std::vector<Request*> found;
    for (Request& request : requests_) {
      if (request.live && (request.replica == replica || request.sender == replica))
        found.push_back(&request);
    }
    std::ranges::stable_sort(found, {}, &Request::sent);
    return found;
  }

  void CutTransfers(int32_t replica) {
    ++outcome_.outage_count;
    if (!transfers_) return;
    for (const Request* request : RequestsOf(replica)) transfers_->Cancel(*request);
  }

  // Takes requests whose KV was in the failed prefill replica back from the decode pool.
  void Withdraw(const std::vector<Request*>& lost) {
    std::vector<std::pair<int32_t, int32_t>> ranks;
    for (const Request* request : lost) {
      if (request->sender < 0 || request->replica < 0) continue;
      ranks.emplace_back(request->replica, request->rank);
      if (request->receiving)
        fleet_[request->replica].rank(request->rank).WithdrawReceiving(*request);
    }
    std::ranges::sort(ranks);
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
    for (const auto& [replica, rank] : ranks) {
      fleet_[replica].rank(rank).WithdrawLost();
      fleet_[replica].NoticeChange();
      fleet_.StopIfDrained(replica);
    }
    std::erase_if(fleet_.pool(0).queue, std::mem_fn(&Request::lost));
  }

  void RetryRequestsOf(int32_t replica) {
    const std::vector<Request*> lost = RequestsOf(replica);
    for (Request* request : lost) request->lost = true;
    if (fleet_.PoolOf(replica) > 0) Withdraw(lost);
    fleet_[replica].Reset();
    fleet_.StopIfDrained(replica);
    for (Request* request : lost) {
      if (request->sender >= 0 && request->sender != replica) ReleaseSender(*request);
      request->sender = request->replica = -1;
      request->lost = request->receiving = false;
      request->ready = std::max(request->ready, now());
      if (request->retries++ == model_.retries) {
        End(*request, Fate::kFailed);
      } else if (const Fate fate = CheckFits(*request, model_.pools[entry_]);
                 fate != Fate::kCompleted) {
        End(*request, fate);
      } else {
        ++outcome_.retries;
        fleet_.pool(entry_).queue.push_back(request);
      }
    }
  }

  void Autoscale() {
    CountSideEvent("serving.autoscale.interval", "Use a longer interval, or a shorter load.");
    ChangeLive(0);
    fleet_.ScaleTo(autoscaler_.value().Decide(now()));
    AwaitReroute();
    clock_.SetTimer(now() + model_.autoscale.value().interval, ServiceEvent::kAutoscale);
  }

  // Samples.

  void RecordSample() {
    if (!outcome_.samples.empty() && outcome_.samples.back().time_s == now().seconds()) {
      outcome_.samples.pop_back();
    }
    ServiceSample sample = fleet_.Sample();
    sample.sent = outcome_.requests;
    sample.output_tokens = outcome_.output_tokens;
    outcome_.samples.push_back(sample);
  }

  // The end is not known in advance, so the interval doubles whenever there are too many.
  void TakeSample() {
    RecordSample();
    std::vector<ServiceSample>& samples = outcome_.samples;
    if (samples.size() == kMostSamples) {
      for (size_t i = 0; i < kMostSamples / 2; ++i) samples[i] = samples[2 * i + 1];
      samples.resize(kMostSamples / 2);
      sample_interval_ = sample_interval_.Times(2);
    }
    clock_.SetTimer(now() + sample_interval_, ServiceEvent::kSample);
  }

  const ServiceModel& model_;
  ServiceClock clock_;
  ServiceOutcome outcome_;
  SchedulerOutbox outbox_;
  RequestSource source_;
  Fleet fleet_;
  size_t entry_;  // The pool that prompts go to.
  std::optional<KvTransfers> transfers_;
  std::optional<Autoscaler> autoscaler_;
  std::optional<OutageStream> outages_;
  std::deque<Request> requests_;  // By id.
  std::vector<uint32_t> free_ids_;
  std::vector<OutageMark> marks_;
  std::vector<size_t> free_marks_;
  int64_t live_ = 0;
  int64_t awaited_ = 0;  // Arrivals whose timers are set.
  int64_t side_events_ = 0;
  bool reroutes_ = false;  // Its timer is set.
  RunDuration sample_interval_ = RunDuration::Seconds(1e-3);
  absl::Status status_;
};

}  // namespace

absl::StatusOr<ServiceOutcome> SimulateService(const ServiceModel& model) {
  return Service(model).Run();
}

}  // namespace goodputsim::sim
