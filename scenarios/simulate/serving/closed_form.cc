// What queueing theory says of a service, from its inputs alone.
//
// For a model it is a mean-value approximation. A replica spends the share u = rate x P of its time
// on prompts, where P is what one adds to a step. A token then takes step(B) / (1 - u), and by
// Little's law the batch is B = rate x (output - 1) x that. A prompt waits as in M/G/1, or for
// other arrivals by Kingman's formula.
#include <algorithm>
#include <cmath>
#include <memory>

#include "scenarios/simulate/serving/describe.h"
#include "sim/closed_forms/queueing.h"

namespace goodputsim::scenarios {
namespace {

using Form = schema::ServingResult::ClosedForm;

Form QueueForm(const std::string& name, bool exact, double wait, double service_s) {
  Form form;
  form.set_name(name);
  form.set_exact(exact);
  form.set_wait_s(wait * service_s);
  form.set_latency_s((wait + 1) * service_s);
  return form;
}

// Of the gaps at one replica, given those of the load.
double GapVariationAt(const sim::ServiceModel& model, int32_t replicas, double of_load) {
  return model.router == sim::RouterKind::kRandom ? 1 + (of_load - 1) / replicas
                                                  : of_load / replicas;
}

std::optional<Form> FormOfOneAtATime(const sim::ServiceModel& model, const LoadFigures& load,
                                     double rate_per_s, double service_s) {
  using enum sim::RouterKind;
  const sim::PoolModel& pool = model.pools[0];
  const bool pooled = model.router == kSharedQueue;
  const int64_t servers = pooled ? pool.replicas : 1;
  const double utilisation = rate_per_s * service_s / pool.replicas;
  const double offered = utilisation * static_cast<double>(servers);
  const double variation = pool.exponential_steps ? 1 : 0;
  const bool poisson =
      model.load.rate_per_s > 0 && model.load.burstiness == 1 && model.load.swing == 0;
  const bool alone = pooled || pool.replicas == 1 || model.router == kRandom;
  const std::string name = absl::StrCat(pool.exponential_steps ? "M/M/" : "M/D/", servers);
  if (model.queue_limit) {
    if (!poisson || !alone || !pool.exponential_steps) return std::nullopt;
    const sim::LossQueue queue =
        sim::SolveLossQueue(servers, servers + *model.queue_limit, offered);
    Form form = QueueForm(absl::StrCat(name, "/", servers + *model.queue_limit), true, queue.wait,
                          service_s);
    form.set_rejected_fraction(queue.loss);
    return form;
  }
  if (utilisation >= 1) return std::nullopt;
  if (poisson && alone && servers == 1)
    return QueueForm(name, true, sim::PollaczekKhinchineWait(utilisation, variation), service_s);
  if (poisson && pooled && pool.exponential_steps)
    return QueueForm(name + " (Erlang C)", true, sim::ErlangWait(servers, offered), service_s);
  if (poisson && model.router == kPowerOfTwo && pool.exponential_steps) {
    return QueueForm("The shorter of two queues, among very many", false,
                     sim::TwoChoicesResponse(utilisation) - 1, service_s);
  }
  if (!pooled && (alone || model.router == kRoundRobin)) {
    const double gaps = GapVariationAt(model, pool.replicas, load.gap_variation);
    return QueueForm("Kingman's approximation", false,
                     utilisation / (1 - utilisation) * (gaps + variation) / 2, service_s);
  }
  return QueueForm(
      "Allen and Cunneen's approximation for one shared queue", false,
      sim::ErlangWait(pool.replicas, rate_per_s * service_s) * (load.gap_variation + variation) / 2,
      service_s);
}

// The times of a pool's steps for requests of the mean lengths.
class MeanSteps {
 public:
  MeanSteps(const sim::PoolModel& pool, const LoadFigures& load)
      : pool_(pool), load_(load), timer_(pool.make_timer()) {}

  double seats() const {
    const auto keys = static_cast<int64_t>(load_.input_tokens + load_.output_tokens / 2);
    const int64_t blocks = pool_.kv.AllBlocksFor(keys);
    return pool_.ranks * std::min<double>(pool_.rules.max_batch,
                                          static_cast<double>(pool_.kv.blocks) /
                                              static_cast<double>(std::max<int64_t>(1, blocks)));
  }
  // With so many decoding in the replica.
  double Decode(double requests) {
    const double each = std::max(1.0, requests / pool_.stages);
    const auto below = static_cast<int32_t>(each);
    return std::lerp(Step(below, 0, 0), Step(below + 1, 0, 0), each - below);
  }
  // All steps of one prompt, and what they add to the decode steps that they share.
  std::pair<double, double> Prompt(double requests) {
    const auto decodes =
        static_cast<int32_t>(pool_.rules.mixed_steps ? requests / pool_.stages : 0);
    const int64_t tokens = std::llround(load_.input_tokens);
    const int64_t chunks =
        (tokens + pool_.rules.max_batch_tokens - 1) / pool_.rules.max_batch_tokens;
    const int64_t chunk = tokens / chunks;
    const double all_s = static_cast<double>(chunks) * Step(decodes, (tokens - chunk) / 2, chunk);
    const double shared_s = decodes > 0 ? static_cast<double>(chunks) * Step(decodes, 0, 0) : 0;
    return {all_s, (all_s - shared_s) * pool_.slowest_stage_share};
  }

 private:
  double Step(int32_t decodes, int64_t done, int64_t prompt_tokens) {
    sim::RankBatch rank = {.decodes = (decodes + pool_.ranks - 1) / pool_.ranks};
    if (prompt_tokens > 0) rank.AddPrompt(done, prompt_tokens, pool_.attention_window);
    sim::Batch batch;
    batch.Add(rank);
    batch.decodes = decodes;
    const sim::BatchCost cost = timer_->CostOf(batch);
    const double keys = load_.input_tokens + load_.output_tokens / 2;
    return cost.StepSeconds(
        cost.parts.Sum() +
        rank.decodes * cost.KeySeconds(keys, std::min<double>(keys, pool_.attention_window)));
  }

  const sim::PoolModel& pool_;
  const LoadFigures& load_;
  std::unique_ptr<sim::BatchTimer> timer_;
};

// At a rate that the service can hold.
std::optional<Form> MeanValuesAt(const sim::ServiceModel& model, const LoadFigures& load,
                                 double rate_per_s, MeanSteps& decode, MeanSteps& prefill) {
  constexpr int kMostRounds = 2000;
  const sim::PoolModel& pool = model.pools[0];
  const sim::PoolModel& entry = model.pools.back();
  const bool shared = model.pools.size() == 1;
  const double yield = sim::SpeculativeYield(pool.rules.draft_tokens, pool.rules.acceptance);
  // The ranks of a prefill replica take a prompt each.
  const double prompts_per_s = rate_per_s / entry.replicas / (shared ? 1 : entry.ranks);
  double batch = 0;
  for (int round = 0; round < kMostRounds && batch <= decode.seats(); ++round) {
    const auto [prompt_s, added_s] = prefill.Prompt(shared ? batch : 0);
    const double busy = prompts_per_s * added_s;
    if (busy >= 1) break;
    const double step_s = decode.Decode(model.load.is_closed() ? batch : batch + 1);
    const double tpot_s = step_s / yield / (shared ? 1 - busy : 1);
    const double next = rate_per_s / pool.replicas * (load.output_tokens - 1) * tpot_s;
    if (next > std::exchange(batch, next) * (1 + 1e-6)) continue;
    const double gaps = GapVariationAt(model, entry.replicas, load.gap_variation);
    // It also waits for the step of other requests, or of other ranks, that is under way.
    const double others_s =
        shared ? -std::expm1(-batch) * step_s : std::min(1.0, busy * (entry.ranks - 1)) * prompt_s;
    const double under_way_s = others_s * (entry.rules.overlap ? 1.5 : 0.5);
    Form form;
    form.set_name("Little's law with M/G/1 for prompts, an approximation");
    form.set_wait_s(under_way_s + busy / (1 - busy) * (gaps + load.input_variation) / 2 * added_s);
    form.set_ttft_s(model.request_s + model.prompt_token_s * load.input_tokens + form.wait_s() +
                    prompt_s);
    if (load.output_tokens > 1) form.set_tpot_s(tpot_s);
    form.set_latency_s(form.ttft_s() + (load.output_tokens - 1) * tpot_s);
    form.set_output_tokens_per_s(rate_per_s * load.output_tokens);
    return form;
  }
  return std::nullopt;
}

std::optional<Form> FormOfModel(const sim::ServiceModel& model, const LoadFigures& load) {
  // It knows nothing of prefixes.
  if (load.has_prefixes && model.pools.back().rules.prefix_cache) return std::nullopt;
  MeanSteps decode(model.pools[0], load);
  MeanSteps prefill(model.pools.back(), load);
  if (load.rate_per_s) return MeanValuesAt(model, load, *load.rate_per_s, decode, prefill);
  if (model.load.requests <= model.load.clients || !model.load.is_closed()) return std::nullopt;
  // The rate at which, by Little's law, all clients are thinking or being served.
  constexpr int kHalvings = 24;
  const auto clients = static_cast<double>(model.load.clients);
  std::optional<Form> best;
  double low = 0;
  double high = clients / (decode.Decode(1) * (load.output_tokens - 1) /
                               (1 + model.pools[0].rules.draft_tokens) +
                           prefill.Prompt(0).first);
  for (int i = 0; i < kHalvings; ++i) {
    const double rate = (low + high) / 2;
    std::optional<Form> form = MeanValuesAt(model, load, rate, decode, prefill);
    const bool held = form && rate * (form->latency_s() + model.load.think_s) <= clients;
    (held ? low : high) = rate;
    if (held) best = std::move(form);
  }
  if (!best) return best;
  // Clients beyond what it can hold wait.
  const double extra_s = clients / low - model.load.think_s - best->latency_s();
  best->set_wait_s(best->wait_s() + extra_s);
  best->set_ttft_s(best->ttft_s() + extra_s);
  best->set_latency_s(best->latency_s() + extra_s);
  return best;
}

}  // namespace

std::optional<Form> ClosedFormOf(const sim::ServiceModel& model) {
  if (model.autoscale) return std::nullopt;
  const LoadFigures load = FiguresOf(model.load);
  const sim::PoolModel& pool = model.pools[0];
  std::optional<Form> form;
  if (pool.role != sim::PoolRole::kWholeRequests) {
    form = FormOfModel(model, load);
  } else if (load.rate_per_s && pool.rules.max_batch == 1) {
    const double service_s = pool.make_timer()->CostOf({.prompts = 1, .busiest = {}}).parts.Sum();
    form = FormOfOneAtATime(model, load, *load.rate_per_s, service_s);
    if (form)
      form->set_utilisation(*load.rate_per_s * (1 - form->rejected_fraction()) * service_s /
                            pool.replicas);
  }
  if (form && model.outages != nullptr) {
    form->set_name(form->name() + ", without failures");
    form->set_exact(false);
  }
  return form;
}

}  // namespace goodputsim::scenarios
