#include "tools/report/report.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "scenarios/files/serialize.h"
#include "scenarios/simulate/site_power.h"
#include "scenarios/studies/compare.h"
#include "scenarios/studies/headlines.h"
#include "tools/report/draw.h"
#include "tools/report/page.h"
#include "tools/report/pages.pb.h"

namespace goodputsim::tools {
namespace {

// Together these keep a run's page under 3 MB.
constexpr size_t kSpansOfRun = 25'000;
constexpr size_t kCellsOfRun = 128;
constexpr size_t kEventsOfRun = 8000;
// A replay's page holds little else.
constexpr size_t kEventsOfReplay = 40'000;
// A checkpoint takes about a quarter of the bytes of another event.
constexpr size_t kCheckpointsPerEvent = 4;
constexpr size_t kMaxSamples = 2000;

void AddQuantiles(const std::vector<scenarios::RunSample>& samples,
                  double scenarios::RunSample::*figure,
                  google::protobuf::RepeatedField<double>& quantiles) {
  std::vector<double> values;
  values.reserve(samples.size());
  for (const scenarios::RunSample& sample : samples) values.push_back(sample.*figure);
  std::ranges::sort(values);
  const size_t kept = std::min(values.size(), kMaxSamples);
  for (size_t i = 0; i < kept; ++i) quantiles.Add(values[(2 * i + 1) * values.size() / (2 * kept)]);
}

schema::RunPageData GatherSimulation(const scenarios::Simulation& simulation, size_t max_events) {
  schema::RunPageData page;
  *page.mutable_result() = simulation.result;
  page.set_scenario_yaml(scenarios::ToYaml(simulation.result.scenario()));
  if (!simulation.run) return page;
  const scenarios::Run& run = *simulation.run;
  *page.mutable_interval_curve() = run.interval_curve;
  AddQuantiles(run.samples, &scenarios::RunSample::wall_time_s, *page.mutable_wall_times_s());
  AddQuantiles(run.samples, &scenarios::RunSample::goodput, *page.mutable_goodputs());
  if (run.story.events.empty()) return page;
  const size_t events_each = max_events / (1 + run.policy_stories.size());
  const auto draw = [&](const scenarios::RunStory& story) {
    *page.add_stories() = DrawStory(story.events, events_each, kCheckpointsPerEvent * events_each);
  };
  draw(run.story);
  DrawMap(run.story.map, *page.mutable_stories(0));
  std::ranges::for_each(run.policy_stories, draw);
  return page;
}

}  // namespace

std::string RunPage(const scenarios::SimulatedStep& step, const scenarios::Simulation& simulation) {
  schema::RunPageData page = GatherSimulation(simulation, kEventsOfRun);
  *page.mutable_timeline() = DrawTimeline(step, kSpansOfRun);
  *page.mutable_fabric() = DrawFabric(step, kCellsOfRun);
  const schema::Result& result = simulation.result;
  if (result.power().has_swing()) {
    *page.mutable_power_swing() = result.power().swing();
  } else if (const auto swing = scenarios::SwingOf(result.scenario(), step, step.outcome)) {
    *page.mutable_power_swing() = *swing;
  }
  return Page("run", page);
}

std::string ServicePage(const schema::Result& result) {
  schema::ServicePageData page;
  *page.mutable_result() = result;
  page.set_scenario_yaml(scenarios::ToYaml(result.scenario()));
  const schema::Serving& serving = result.scenario().serving();
  if (serving.has_slo()) {
    const schema::Slo& slo = serving.slo();
    schema::ServicePageData::Limits& limits = *page.mutable_limits();
    if (slo.has_ttft()) limits.set_ttft_s(slo.ttft());
    if (slo.has_tpot()) limits.set_tpot_s(slo.tpot());
    if (slo.has_latency()) limits.set_latency_s(slo.latency());
    limits.set_attainment(slo.attainment());
    limits.set_availability(slo.availability());
  }
  if (const double swing = serving.load().daily().swing(); swing > 0)
    page.set_peak_requests_per_s(result.serving().offered_requests_per_s() * (1 + swing));
  return Page("service", page);
}

std::string ValidationPage(const schema::Validation& validation) {
  return Page("validate", validation);
}

std::string ReplayPage(const scenarios::Simulation& simulation) {
  return Page("replay", GatherSimulation(simulation, kEventsOfReplay));
}

std::string CollectivePage(const schema::CollectiveResult& result) {
  schema::CollectivePageData page;
  *page.mutable_result() = result;
  page.set_scenario_yaml(scenarios::ToYaml(result.scenario()));
  return Page("collective", page);
}

std::string PlanPage(const schema::PlanResult& result) {
  schema::PlanPageData page;
  schema::PlanResult& plan = *page.mutable_result();
  plan = result;
  if (!plan.candidates().empty()) {
    page.set_scenario_yaml(scenarios::ToYaml(plan.candidates(0).scenario()));
    page.set_name(plan.candidates(0).scenario().name());
    page.set_question(plan.candidates(0).scenario().question());
    schema::Finding& finding = *page.mutable_finding();
    finding.set_headline((plan.sizes().empty() ? "" : scenarios::SizeHeadline(plan) + ". ") +
                         scenarios::PlanHeadline(plan));
    if (std::string close = scenarios::CloseLayoutsSentence(plan); !close.empty())
      finding.add_caveats(std::move(close));
  }
  const auto shorten = [](schema::PlanResult::Candidate& candidate) {
    candidate.clear_scenario();
    candidate.mutable_result()->clear_scenario();
  };
  std::ranges::for_each(*plan.mutable_candidates(), shorten);
  if (plan.has_given()) shorten(*plan.mutable_given());
  return Page("plan", page);
}

std::string ComparePage(const schema::CompareResult& result) {
  schema::ComparePageData page;
  *page.mutable_result() = result;
  page.mutable_finding()->set_headline(scenarios::CompareHeadline(result));
  for (std::string& doubt : scenarios::DoubtsAboutLead(result))
    page.mutable_finding()->add_caveats(std::move(doubt));
  page.set_question(result.designs(0).result().scenario().question());
  for (schema::CompareResult::Design& design : *page.mutable_result()->mutable_designs()) {
    if (design.result().scenario().question() != page.question()) page.clear_question();
    page.add_scenario_yamls(scenarios::ToYaml(design.result().scenario()));
    design.mutable_result()->clear_scenario();
  }
  return Page("compare", page);
}

}  // namespace goodputsim::tools
