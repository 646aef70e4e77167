#include "tools/commands/service_view.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/schema/choices.h"
#include "scenarios/schema/parts.h"
#include "scenarios/simulate/cost_format.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

using schema::ServingResult;

// A smaller part of the time is a residue of rounding.
constexpr double kRoundingShare = 1e-9;

std::string ServiceSection(const std::string& heading, const TextTable& table, const Style& style) {
  return absl::StrCat(style.Bold(heading), "\n", table.Render(style));
}

std::string JoinedSections(std::vector<std::string> sections) {
  std::erase(sections, "");
  return absl::StrJoin(sections, "\n");
}

// "tensor 8", "expert 16, with data-parallel attention"
std::string ReplicaLayoutText(const schema::ServingParallelism& layout) {
  std::vector<std::string> degrees;
  if (layout.tensor() > 1) degrees.push_back(absl::StrCat("tensor ", layout.tensor()));
  if (layout.pipeline() > 1) degrees.push_back(absl::StrCat("pipeline ", layout.pipeline()));
  if (layout.expert() > 1) degrees.push_back(absl::StrCat("expert ", layout.expert()));
  if (layout.expert() > layout.tensor()) degrees.emplace_back("data-parallel attention");
  return degrees.empty() ? "" : absl::StrCat(" (", absl::StrJoin(degrees, ", "), ")");
}

std::string OnePoolView(const schema::Result& result, const ServingResult::Pool& pool,
                        const Style& style) {
  const schema::Serving& asked = result.scenario().serving();
  const bool own_layout = pool.role() == "prefill" && asked.prefill().has_parallelism();
  std::string facts = Counted(pool.replicas(), "replica", "replicas");
  if (asked.has_model()) {
    absl::StrAppend(
        &facts, " of ", Counted(pool.accelerators_per_replica(), "accelerator", "accelerators"),
        ReplicaLayoutText(own_layout ? asked.prefill().parallelism() : asked.parallelism()));
  }
  absl::StrAppend(&facts, ", ", FormatPercent(pool.utilisation()), " busy while up");
  if (asked.max_batch() > 1)
    absl::StrAppend(&facts, "\n", FormatNumber(pool.mean_batch()), " requests in a mean step");
  if (asked.has_model()) {
    absl::StrAppend(&facts, asked.max_batch() > 1 ? "; " : "\n", "an accelerator holds ",
                    FormatBinaryBytes(pool.weight_bytes()), " of weights and ",
                    FormatBinaryBytes(pool.kv_bytes()), " of KV cache");
  }
  TextTable table({}, "lrrl");
  for (const schema::Part& part : scenarios::PartsOf(pool.breakdown_s())) {
    const double share = part.seconds() / result.serving().duration_s();
    if (share > kRoundingShare)
      table.Add({part.label(), FormatSeconds(part.seconds()), FormatPercent(share), Bar(share)});
  }
  return absl::StrCat(
      style.Bold(absl::StrCat("Where a ", pool.role() == "serve" ? "" : pool.role() + " ",
                              "replica's time goes")),
      "\n", Wrap(facts, 2), "\n", table.Render(style));
}

std::string KvCacheView(const schema::Result& result, const Style& style) {
  const schema::Serving& asked = result.scenario().serving();
  if (!asked.has_model()) return "";
  const ServingResult& serving = result.serving();
  const ServingResult::Kv& kv = serving.kv();
  TextTable table;
  table.Add({"size", absl::StrCat(FormatLargeCount(kv.capacity_tokens()), " tokens in a ",
                                  asked.has_prefill() ? "decode " : "", "replica, at ",
                                  FormatBytes(kv.bytes_per_token()), " a token in ",
                                  asked.kv_precision())});
  table.Add({"in use", absl::StrCat(FormatPercent(kv.mean_used_fraction()), " on average, ",
                                    FormatPercent(kv.peak_used_fraction()), " at the most")});
  if (kv.prefix_hit_fraction() > 0 || asked.load().has_shared_prefix())
    table.Add({"prefix hits", FormatPercent(kv.prefix_hit_fraction()) + " of the prompts' tokens"});
  if (kv.preemptions() > 0 || kv.recomputed_tokens() > 0) {
    table.Add({"recomputed", absl::StrCat(FormatLargeCount(kv.recomputed_tokens()), " tokens; ",
                                          Counted(kv.preemptions(), "preemption", "preemptions"))});
  }
  if (const ServingResult::Transfers& sent = serving.transfers(); sent.count() > 0) {
    table.Add(
        {"transfers",
         absl::StrCat(FormatCount(sent.count()), " of ", FormatBytes(sent.bytes() / sent.count()),
                      " in ", FormatSeconds(sent.mean_s()), " on average; ",
                      FormatSeconds(sent.mean_alone_s()), " with the fabric to itself")});
    table.Add({"", absl::StrCat("each first waits ", FormatSeconds(sent.mean_wait_s()),
                                " for a decode replica to take it")});
  }
  if (serving.has_tokens_per_step()) {
    table.Add(
        {"speculation", absl::StrCat("a step yields ", FormatNumber(serving.tokens_per_step()),
                                     " tokens for each request")});
  }
  return ServiceSection("KV cache", table, style);
}

std::string ReplicaFailuresView(const ServingResult& serving, const Style& style) {
  if (!serving.has_failures()) return "";
  const ServingResult::Failures& failures = serving.failures();
  TextTable table;
  table.Add({"during the load",
             absl::StrCat(Counted(failures.outages(), "outage", "outages"), ", ",
                          Counted(failures.retries(), "retry", "retries"), ", ",
                          Counted(serving.failed(), "failed request", "failed requests"))});
  table.Add({"recovery",
             absl::StrCat(FormatSeconds(failures.recovery_s()),
                          " from a crash until a replica serves, given a spare node",
                          failures.reload_s() > 0 ? absl::StrCat("; the weights load in ",
                                                                 FormatSeconds(failures.reload_s()))
                                                  : "")});
  if (serving.has_availability()) {
    const ServingResult::Availability& up = serving.availability();
    table.Add(
        {"availability",
         absl::StrCat(FormatHighShare(up.service()), " for at least ",
                      FormatCount(up.needed_replicas()), " of ", FormatCount(up.running_replicas()),
                      " replicas", serving.pools_size() > 1 ? " and enough for prefill" : "", "; ",
                      FormatHighShare(up.replica()), " for one")});
    table.Add({"", absl::StrCat("over ", FormatSeconds(up.simulated_s()), " with ",
                                Counted(up.outages(), "outage", "outages"))});
    table.Add(
        {"closed form", FormatHighShare(up.closed_form()) + ", if replicas fail independently"});
  }
  return ServiceSection("Failures", table, style);
}

std::string AutoscalingView(const ServingResult& serving, const Style& style) {
  if (!serving.has_autoscale()) return "";
  const ServingResult::Scaling& scaling = serving.autoscale();
  TextTable table;
  table.Add(
      {"replicas", absl::StrCat(FormatNumber(serving.pools(0).mean_replicas()), " on average and ",
                                FormatCount(scaling.peak_replicas()), " at the most, of ",
                                FormatCount(serving.pools(0).replicas()))});
  table.Add({"cold starts", absl::StrCat(FormatCount(scaling.starts()), " of ",
                                         FormatSeconds(scaling.cold_start_s()), " each")});
  return ServiceSection("Autoscaling", table, style);
}

}  // namespace

std::string ServicePoolsView(const schema::Result& result, const Style& style) {
  if (result.serving().completed() + result.serving().failed() == 0) return "";
  std::vector<std::string> sections;
  for (const ServingResult::Pool& pool : result.serving().pools())
    sections.insert(sections.begin(), OnePoolView(result, pool, style));
  sections.push_back(KvCacheView(result, style));
  return JoinedSections(std::move(sections));
}

std::string ServiceEventsView(const schema::Result& result, const Style& style) {
  return JoinedSections(
      {ReplicaFailuresView(result.serving(), style), AutoscalingView(result.serving(), style)});
}

std::string ServiceCostView(const schema::Result& result, const Style& style) {
  const ServingResult& serving = result.serving();
  if (serving.completed() == 0) return "";
  const schema::CostResult& cost = result.cost();
  const schema::Cost& assumed = result.scenario().cost();
  const bool has_tokens = serving.has_dollars_per_million_tokens();
  TextTable table({"", "an hour", has_tokens ? "a million tokens out" : "", ""}, "lrrl");
  const auto add = [&](const char* name, double total, auto format, const std::string& remark,
                       bool counts = true) {
    table.Add({name, format(total * 3600 / serving.duration_s()),
               has_tokens ? format(total * 1e6 / serving.output_tokens()) : "", remark},
              counts ? Tone::kPlain : Tone::kDim);
  };
  add("owned", cost.owned_dollars(), scenarios::FormatDollars,
      absl::StrCat("the purchase over ", FormatSeconds(assumed.lifetime()),
                   assumed.upkeep() > 0 ? ", upkeep," : "", " and $", assumed.electricity_price(),
                   " a kWh"),
      Is(assumed.basis(), scenarios::CostBasis::kOwned));
  add("rented", cost.rental_dollars(), scenarios::FormatDollars,
      absl::StrCat("at ", scenarios::FormatDollars(assumed.rental_price()), " an accelerator-hour"),
      Is(assumed.basis(), scenarios::CostBasis::kRental));
  add("energy", cost.energy_j(), scenarios::FormatEnergy, absl::StrCat("at PUE ", assumed.pue()));
  add("carbon", cost.co2_kg(), scenarios::FormatMass,
      absl::StrCat("CO2 at ", assumed.carbon_intensity(), " g a kWh, and embodied"));
  return absl::StrCat(
      ServiceSection("Cost", table, style), "  ",
      style.Paint(
          Tone::kDim,
          "Prices are assumptions: set yours under `cost`. Energy is at full power in every step."),
      "\n");
}

}  // namespace goodputsim::tools
