#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "scenarios/files/serialize.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/studies/headlines.h"
#include "sim/base/status.h"
#include "tools/report/draw.h"
#include "tools/report/page.h"
#include "tools/report/pages.pb.h"
#include "tools/report/recording.h"
#include "tools/report/report.h"

namespace goodputsim::tools {
namespace {

using SweepRows = std::vector<int64_t>;

constexpr size_t kMaxPictures = 200;
// Building a rank's share of the cluster takes about as long as this many events.
constexpr double kEventsPerRank = 50;
constexpr double kMaxEventsAgain = 2e7;
// Shared among the pictures.
constexpr size_t kSpansOfSweep = 80'000;
constexpr size_t kCellsOfSweep = 1024;

// The rows that ran, grouped by what their step depends on.
std::vector<SweepRows> RowsByStep(const schema::SweepResult& sweep) {
  std::map<std::string, size_t> numbers;
  std::vector<SweepRows> steps;
  for (int row = 0; row < sweep.rows_size(); ++row) {
    if (!sweep.rows(row).result().has_step()) continue;
    const schema::Scenario& scenario = sweep.rows(row).result().scenario();
    if (scenarios::KindOf(scenario.job()).opaque) continue;
    const std::string key =
        absl::StrCat(scenario.seed(), " ", scenario.cluster().SerializeAsString(),
                     scenario.job().SerializeAsString(), scenario.conditions().SerializeAsString());
    const auto [entry, added] = numbers.try_emplace(key, steps.size());
    if (added) steps.emplace_back();
    steps[entry->second].push_back(row);
  }
  return steps;
}

bool IsQuickToDraw(const schema::SweepResult& sweep, const std::vector<SweepRows>& steps) {
  double events = 0;
  for (const SweepRows& rows : steps) {
    const schema::Result& result = sweep.rows(static_cast<int>(rows.front())).result();
    events += static_cast<double>(result.step().events()) +
              kEventsPerRank * static_cast<double>(result.ranks());
  }
  return steps.size() <= kMaxPictures && events <= kMaxEventsAgain;
}

absl::StatusOr<schema::SweepPageData::Picture> DrawPoint(schema::Scenario scenario,
                                                         const scenarios::Options& options,
                                                         size_t pictures) {
  scenario.clear_failures();  // Its trace is not needed.
  ASSIGN_OR_RETURN(const scenarios::Resolved resolved, scenarios::Resolve(std::move(scenario)));
  ASSIGN_OR_RETURN(workloads::PreparedStep prepared, scenarios::PrepareStep(resolved, options));
  ASSIGN_OR_RETURN(const auto request, TimelineToRecord(prepared, {.report = true}));
  ASSIGN_OR_RETURN(
      const scenarios::SimulatedStep step,
      scenarios::SimulateStep(resolved.scenario, std::move(prepared), options, request));
  schema::SweepPageData::Picture picture;
  *picture.mutable_timeline() = DrawTimeline(step, kSpansOfSweep / std::max<size_t>(pictures, 4));
  *picture.mutable_fabric() = DrawFabric(step, std::clamp<size_t>(kCellsOfSweep / pictures, 8, 64));
  return picture;
}

}  // namespace

std::string SweepPage(const schema::SweepResult& result, const scenarios::Options& options) {
  schema::SweepPageData page;
  const auto& rows = result.rows();
  auto shown =
      std::ranges::find_if(rows, [](const auto& row) { return row.best() && row.has_result(); });
  if (shown == rows.end())
    shown = std::ranges::find_if(rows, &schema::SweepResult::Row::has_result);
  if (shown != rows.end()) {
    page.set_scenario_yaml(scenarios::ToYaml(shown->result().scenario()));
    page.set_description(shown->result().scenario().description());
    page.set_question(shown->result().scenario().question());
  }
  scenarios::SweepHeadline headline(result);
  for (const schema::SweepResult::Row& row : rows) headline.Add(row);
  page.mutable_finding()->set_headline(headline.Text());

  std::vector<SweepRows> steps = RowsByStep(result);
  if (!IsQuickToDraw(result, steps)) {
    std::erase_if(steps, [&](const SweepRows& same) {
      return !std::ranges::binary_search(same, shown - rows.begin());
    });
  }
  for (const SweepRows& same : steps) {
    auto picture =
        DrawPoint(rows[static_cast<int>(same.front())].result().scenario(), options, steps.size());
    // The files that a point read may be on another machine. The page says that it has no picture.
    if (!picture.ok()) continue;
    picture->mutable_rows()->Add(same.begin(), same.end());
    *page.add_pictures() = *std::move(picture);
  }

  *page.mutable_result() = result;
  for (schema::SweepResult::Row& row : *page.mutable_result()->mutable_rows()) {
    if (!row.has_result()) continue;
    schema::Result& point = *row.mutable_result();
    point.clear_scenario();
    if (point.has_network()) point.mutable_network()->clear_busiest_links();
    if (point.has_memory()) point.mutable_memory()->clear_stages();
  }
  return Page("sweep", page);
}

}  // namespace goodputsim::tools
