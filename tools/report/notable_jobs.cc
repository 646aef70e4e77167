#include "tools/report/notable_jobs.h"

#include <algorithm>
#include <set>
#include <utility>

namespace goodputsim::tools {
namespace {

double AcceleratorSecondsOf(const schema::FleetResult::Job& job) {
  const double held_s = job.finish_s() - job.submit_s() - job.wait_s() - job.requeued_s();
  return static_cast<double>(job.accelerators()) * std::max(held_s, 0.0);
}

}  // namespace

std::vector<int> NotableJobs(const schema::FleetResult& fleet, size_t most) {
  using Ranked = std::vector<std::pair<double, int>>;
  Ranked all;
  Ranked simulated;
  int longest = 0;
  for (int i = 0; i < fleet.jobs_size(); ++i) {
    const schema::FleetResult::Job& job = fleet.jobs(i);
    all.emplace_back(-AcceleratorSecondsOf(job), i);
    if (job.has_step_time_s() || job.has_serving()) simulated.push_back(all.back());
    if (job.wait_s() > fleet.jobs(longest).wait_s()) longest = i;
  }
  std::set<int> places;
  if (most > 0 && !all.empty() && fleet.jobs(longest).wait_s() > 0) places.insert(longest);
  const auto fill = [&](Ranked& ranked, size_t count) {
    const auto end = ranked.begin() + std::min(ranked.size(), count);
    std::ranges::partial_sort(ranked, end);
    for (auto next = ranked.begin(); next != end && places.size() < most; ++next)
      places.insert(next->second);
  };
  fill(simulated, most / 2);
  fill(all, most);
  return {places.begin(), places.end()};
}

}  // namespace goodputsim::tools
