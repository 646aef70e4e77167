#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "scenarios/files/serialize.h"
#include "tools/report/notable_jobs.h"
#include "tools/report/page.h"
#include "tools/report/pages.pb.h"
#include "tools/report/report.h"

namespace goodputsim::tools {
namespace {

constexpr size_t kJobsOnPage = 100;

schema::FleetStoryDrawing DrawFleetStory(const schema::FleetStory& story) {
  schema::FleetStoryDrawing drawing;
  absl::flat_hash_map<std::string, int64_t> words;
  const auto word = [&](const std::string& text) {
    const auto [entry, added] = words.try_emplace(text, drawing.words_size());
    if (added) drawing.add_words(text);
    return entry->second;
  };
  word("");
  std::vector<int64_t> numbers(story.jobs_size(), -1);
  const auto number_of = [&](int64_t place) {
    if (numbers[place] >= 0) return numbers[place];
    const schema::FleetStory::Job& job = story.jobs(static_cast<int>(place));
    drawing.add_job_names(job.name());
    drawing.add_job_groups(word(job.group()));
    drawing.add_job_accelerators(job.accelerators());
    drawing.add_job_priorities(job.priority());
    drawing.add_job_kinds(word(job.kind()));
    return numbers[place] = drawing.job_names_size() - 1;
  };
  // Further digits would only take room.
  const auto to_ms = [](double seconds) { return std::round(seconds * 1e3) / 1e3; };
  int64_t last_ms = 0;
  for (const schema::FleetStory::Event& event : story.events()) {
    const int64_t time_ms = std::llround(event.time_s() * 1e3);
    drawing.add_gaps_ms(time_ms - std::exchange(last_ms, time_ms));
    drawing.add_kinds(word(event.kind()));
    drawing.add_jobs(event.has_job() ? number_of(event.job()) : -1);
    drawing.add_accelerators(event.accelerators());
    drawing.add_causes(word(event.cause()));
    drawing.add_lost_s(to_ms(event.lost_s()));
    drawing.add_run_lengths(event.node_runs_size());
    drawing.mutable_node_runs()->MergeFrom(event.node_runs());
  }
  drawing.set_complete(story.complete());
  drawing.set_accelerators_per_node(story.accelerators_per_node());
  *drawing.mutable_leaf_of_node() = story.leaf_of_node();
  *drawing.mutable_leaf_switches() = story.leaf_switches();
  *drawing.mutable_breakdown_node_s() = story.breakdown_node_s();
  drawing.set_makespan_s(to_ms(story.makespan_s()));
  return drawing;
}

}  // namespace

std::string FleetPage(schema::Result result) {
  schema::FleetPageData page;
  page.set_scenario_yaml(scenarios::ToYaml(result.scenario()));
  schema::FleetResult& fleet = *result.mutable_fleet();
  *page.mutable_story() = DrawFleetStory(fleet.story());
  fleet.clear_story();
  google::protobuf::RepeatedPtrField<schema::FleetResult::Job> notable;
  for (const int place : NotableJobs(fleet, kJobsOnPage)) {
    page.add_job_places(place);
    *notable.Add() = fleet.jobs(place);
  }
  fleet.mutable_jobs()->Swap(&notable);
  *page.mutable_result() = std::move(result);
  return Page("fleet", page);
}

}  // namespace goodputsim::tools
