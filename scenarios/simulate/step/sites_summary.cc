#include "scenarios/simulate/step/sites_summary.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "scenarios/schema/choices.h"
#include "sim/base/format.h"
#include "workloads/step/local_steps.h"

namespace goodputsim::scenarios {
namespace {

// Expert groups are not an axis, but runs of a stage's ranks.
void ListCrossings(const workloads::PreparedStep& step, schema::SitesResult& sites) {
  const workloads::Layout& layout = step.job().layout();
  const auto site_of = [&](int rank) { return step.cluster().SiteOf(step.site().placement[rank]); };
  std::set<int> used;
  for (int rank = 0; rank < layout.ranks(); ++rank) used.insert(site_of(rank));
  sites.set_sites(std::ssize(used));
  for (const workloads::Axis axis : layout.order) {
    const int stride = layout.Stride(axis);
    bool crosses = false;
    for (int rank = 0; rank < layout.ranks() && !crosses; ++rank)
      crosses = site_of(rank) != site_of(rank - layout.Coordinate(rank, axis) * stride);
    if (crosses) sites.add_crossed_by(WordFor(axis));
  }
  const int experts = layout.expert * layout.expert_tensor;
  for (int at = 0; at < layout.ranks() && layout.expert > 1; ++at) {
    const int stage = at / layout.ranks_per_stage();
    const int index = at % layout.ranks_per_stage();
    if (site_of(layout.RankInStage(stage, index)) ==
        site_of(layout.RankInStage(stage, index - index % experts)))
      continue;
    sites.add_crossed_by("expert");
    break;
  }
}

schema::SitesResult::Round RoundOf(const SimulatedStep& step) {
  const workloads::Job& job = step.prepared.job();
  const workloads::LocalSteps& local = job.strategy().local_steps;
  const double share = step.outcome.work_share;
  const double sync_s = step.result.breakdown_s().site_sync();
  schema::SitesResult::Round round;
  round.set_local_steps(static_cast<int64_t>(local.steps));
  round.set_step_s((step.result.time_s() - sync_s) * share);
  round.set_sync_s(step.prepared.sync_s());
  round.set_exposed_s(local.steps * sync_s * share);
  round.set_time_s(local.steps * step.result.time_s() * share);
  round.set_utilisation(round.time_s() > 0 ? 1 - round.exposed_s() / round.time_s() : 1);
  const int sites = job.layout().sites;
  round.set_sent_bytes(2 * SyncBytes(local, job) * (sites - 1) / sites);
  round.set_late_sites(step.outcome.late_parts);
  round.set_work_share(share);
  for (int stage = 0;
       step.memory.peak_bytes() > 0 && job.units() != nullptr && stage < job.layout().pipeline;
       ++stage) {
    const double shard = ParametersOf(*job.units(), job.strategy(), stage).Shard(job.strategy());
    round.set_outer_state_bytes(std::max(round.outer_state_bytes(), local.state_bytes * shard));
  }
  return round;
}

double BusiestSiteLinkBytes(const workloads::PreparedStep& step) {
  double most = 0;
  for (size_t link = step.link_bytes().size();
       link-- > 0 && step.cluster().IsBetweenSites(MakeId<LinkId>(link));)
    most = std::max(most, step.link_bytes()[link]);
  return most;
}

// The windows bind if the streams that cross cannot fill the link between them.
void WarnOfWindows(const schema::SitesResult& sites, const topology::SitesSpec& spec, int64_t ranks,
                   Warnings& warnings) {
  const double pair_bytes_per_s = spec.window_bytes / (2 * spec.latency.seconds());
  const double most = pair_bytes_per_s * static_cast<double>(ranks);
  if (most >= spec.payload_bytes_per_s()) return;
  warnings.push_back(
      absl::StrCat("Windows, not the link, bound the traffic between sites: a stream carries ",
                   FormatBandwidth(sites.stream_bytes_per_s()), " over the round trip of ",
                   FormatSeconds(2 * spec.latency.seconds()), ", and the ", FormatCount(ranks),
                   " pairs of ranks that cross use at most ", FormatBandwidth(most),
                   ". Raise cluster.sites.streams or window."));
}

void WarnOfQuorum(const schema::Scenario& resolved, const schema::SitesResult& sites,
                  Warnings& warnings) {
  const schema::OuterStep& outer = resolved.job().outer_step();
  if (!outer.has_quorum() || outer.quorum() == outer.sites()) return;
  const schema::Conditions& conditions = resolved.conditions();
  if (conditions.links_size() + conditions.switches_size() + conditions.traffic_size() > 0) {
    warnings.emplace_back(
        "A quorum leaves out sites whose accelerators are slow, but not those whose network is: a "
        "slow link or other traffic in one site is taken to slow them all.");
  }
  if (sites.round().late_sites() == 0 || outer.has_late_work()) return;
  warnings.push_back(absl::StrCat(
      "Only ", FormatPercent(sites.round().work_share()),
      " of the steps count, since a site that misses the quorum loses its round, however narrowly. "
      "Compare job.outer_step.late_work: kept."));
}

}  // namespace

void DescribeSites(const schema::Scenario& resolved, SimulatedStep& step) {
  const topology::SitesSpec& spec = step.prepared.cluster().spec().sites;
  if (spec.count == 1) return;
  const workloads::Job& job = step.prepared.job();
  const workloads::Layout& layout = job.layout();
  schema::SitesResult& sites = step.sites.emplace();
  ListCrossings(step.prepared, sites);
  const double round_trip_s =
      2 * (spec.latency + step.prepared.cluster().spec().nic.latency).seconds();
  const double window_bytes =
      spec.window_bytes / static_cast<double>(resolved.cluster().sites().streams());
  sites.set_stream_bytes_per_s(std::min(spec.bandwidth.bytes_per_s(), window_bytes / round_trip_s));
  double link_bytes = BusiestSiteLinkBytes(step.prepared);
  double elapsed_s = step.outcome.time.seconds();
  if (layout.sites > 1) {
    *sites.mutable_round() = RoundOf(step);
    WarnOfQuorum(resolved, sites, step.warnings);
    link_bytes = sites.round().sent_bytes() / (spec.count - 1);
    elapsed_s = sites.round().time_s();
    step.warnings.emplace_back(
        "Local steps change what the model learns from a token. This result predicts time, not "
        "convergence: it counts a local step as worth a synchronous one.");
  } else if (sites.sites() > 1) {
    step.warnings.emplace_back(
        "No measured step spans sites. This result predicts time, not convergence, which "
        "synchronous steps leave as it is.");
  }
  if (link_bytes == 0) return;
  sites.set_link_utilisation(link_bytes / (spec.payload_bytes_per_s() * elapsed_s));
  const bool by_stage =
      sites.crossed_by_size() == 1 && Is(sites.crossed_by(0), workloads::Axis::kPipeline);
  WarnOfWindows(sites, spec, by_stage ? layout.ranks_per_stage() : layout.ranks() / sites.sites(),
                step.warnings);
}

}  // namespace goodputsim::scenarios
