// From `jobs` and the job trace to the model's jobs.
#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/fleet/resolved_fleet.h"
#include "scenarios/simulate/run/recovery_setup.h"
#include "scenarios/simulate/run/resolve_run.h"
#include "scenarios/simulate/serving/resolve.h"
#include "sim/base/format.h"
#include "sim/failures/arrival_gaps.h"

namespace goodputsim::scenarios {
namespace {

constexpr size_t kMostGroups = 10'000;

class JobsResolver {
 public:
  JobsResolver(ResolvedFleet& fleet, bool simulates) : fleet_(fleet), simulates_(simulates) {
    for (int32_t group = 0; group < std::ssize(fleet.groups); ++group)
      group_numbers_[absl::AsciiStrToLower(fleet.groups[group])] = group;
  }

  absl::Status AddEntry(const schema::FleetJob& entry) {
    const size_t index = fleet_.sources.size();
    JobSource source = {absl::StrCat("jobs[", index, "]"),
                        entry.has_name() ? entry.name() : absl::StrCat("job", index + 1), &entry,
                        static_cast<int32_t>(model().jobs.size())};
    if (!names_.insert(source.name).second)
      return BadInput(source.key + ".name", "another job has this name. Give each its own.");
    const absl::StatusOr<sim::FleetJob> job = AddSort(source, entry);
    const absl::Status status = job.ok() ? AddJobs(source, entry, *job) : job.status();
    if (!status.ok()) return Rekeyed(source, entry, status);
    source.end = static_cast<int32_t>(model().jobs.size());
    fleet_.sources.push_back(std::move(source));
    return absl::OkStatus();
  }

  absl::Status AddTrace(const JobTraceFile& file) {
    const schema::JobTrace& given = fleet_.scenario.job_trace();
    JobSource source = {"job_trace", "trace", nullptr, static_cast<int32_t>(model().jobs.size())};
    RETURN_IF_ERROR(CheckCount(source.key, static_cast<double>(file.jobs.size())));
    const bool holds_failures =
        given.has_holds_failures() ? given.holds_failures() : file.is_recorded;
    schema::FleetJob entry;
    entry.mutable_runtime()->set_mean(1);
    if (given.has_checkpoint()) *entry.mutable_checkpoint() = given.checkpoint();
    std::map<int64_t, int32_t> sorts;  // By size, where that matters.
    for (const TraceJob& job : file.jobs) {
      const auto [sort, added] = sorts.try_emplace(given.has_checkpoint() ? job.accelerators : 1);
      if (added) {
        entry.set_accelerators(sort->first);
        const absl::StatusOr<sim::FleetJob> like = AddSort(source, entry);
        if (!like.ok()) return Rekeyed(source, entry, like.status());
        sort->second = like->sort;
        model().sorts.back().holds_failures = holds_failures;
        model().sorts.back().is_recorded = file.is_recorded;
      }
      ASSIGN_OR_RETURN(const int32_t group,
                       GroupNumber(source.key, job.group < 0 ? "" : file.groups[job.group]));
      model().jobs.push_back({job.submit, job.runtime, job.limit, job.priority, job.accelerators,
                              group, sort->second});
    }
    source.end = static_cast<int32_t>(model().jobs.size());
    fleet_.sources.push_back(std::move(source));
    if (!model().failures || given.has_holds_failures()) return absl::OkStatus();
    fleet_.warnings.emplace_back(
        holds_failures
            ? "The trace's recorded runtimes already hold their failures, so as not to count those "
              "twice, faults stop none of its jobs, and only take nodes away. To let them, set "
              "job_trace.holds_failures=false."
            : "Faults stop the trace's jobs. If its runtimes were recorded, and so already hold "
              "their failures, that counts those twice: set job_trace.holds_failures=true.");
    return absl::OkStatus();
  }

 private:
  sim::FleetModel& model() { return fleet_.model; }

  // An error about a section that the job takes from the scenario stays there.
  static absl::Status Rekeyed(const JobSource& source, const schema::FleetJob& entry,
                              const absl::Status& status) {
    const std::string key = KeyOf(status);
    if (!absl::IsInvalidArgument(status) || key.empty()) return status;
    const std::string section = key.substr(0, key.find_first_of(".["));
    const bool inherited = (section == "checkpoint" && !entry.has_checkpoint()) ||
                           (section == "recovery" && !entry.has_recovery());
    if (!inherited && entry.GetDescriptor()->FindFieldByName(section) != nullptr)
      return BadInput(source.key + "." + key, status.message());
    return BadInput(key, "for the job ", Excerpt(source.name), ", ", status.message());
  }

  absl::Status CheckCount(const std::string& key, double more) {
    if (static_cast<double>(model().jobs.size()) + more <= kMaxFleetJobs) return absl::OkStatus();
    return BadInput(key, "there would be more than the limit of ", FormatCount(kMaxFleetJobs),
                    " jobs in all. Use fewer.");
  }

  absl::StatusOr<int32_t> GroupNumber(const std::string& key, const std::string& name) {
    const auto [entry, added] =
        group_numbers_.try_emplace(absl::AsciiStrToLower(name), fleet_.groups.size());
    if (!added) return entry->second;
    if (fleet_.groups.size() > kMostGroups)
      return BadInput(key, "there are more than ", FormatCount(kMostGroups),
                      " groups. Merge some.");
    fleet_.groups.push_back(name);
    model().rules.groups.emplace_back();
    return entry->second;
  }

  absl::Status SetSize(SortDraft& draft) {
    const schema::FleetJob& entry = draft.entry;
    const int64_t per_node = model().accelerators_per_node;
    draft.accelerators = entry.has_nodes() ? entry.nodes() * per_node : entry.accelerators();
    if (!entry.has_hosts()) return absl::OkStatus();
    ASSIGN_OR_RETURN(draft.sort.hosts, NodesInList(fleet_.cluster(), "hosts", entry.hosts()));
    const int64_t listed = std::ssize(draft.sort.hosts);
    if (draft.accelerators == 0) draft.accelerators = listed * per_node;
    const int64_t needed = (draft.accelerators + per_node - 1) / per_node;
    if (listed == needed) return absl::OkStatus();
    return BadInput("hosts", "it names ", FormatCount(listed), " nodes, and the job needs ",
                    FormatCount(needed), ". Name as many, or leave out the job's size.");
  }

  absl::Status SetSections(SortDraft& draft) {
    const schema::FleetJob& entry = draft.entry;
    if (entry.has_checkpoint() || !entry.has_job()) draft.scenario.clear_checkpoint();
    if (entry.has_checkpoint()) *draft.scenario.mutable_checkpoint() = entry.checkpoint();
    schema::Recovery& recovery = *draft.scenario.mutable_recovery();
    if (entry.has_recovery()) {
      RETURN_IF_ERROR(
          RefuseKeys(entry.recovery(), "recovery", {"quarantine"},
                     "nodes belong to the cluster. Move it to the scenario's `recovery`."));
      const schema::Recovery& pooled = fleet_.common.recovery();
      recovery = entry.recovery();
      if (pooled.has_spare_nodes()) recovery.set_spare_nodes(pooled.spare_nodes());
    }
    RETURN_IF_ERROR(RefuseKeys(recovery, "recovery", {"deadline", "deadline_date"},
                               "a shared cluster gives no chance of meeting one. Remove it."));
    if (!model().failures) return absl::OkStatus();
    std::shared_ptr<sim::FailureModel> failures = fleet_.faults.model;
    if (entry.has_recovery()) {
      ASSIGN_OR_RETURN(const FaultSetup own, FaultsUnder(draft.scenario, fleet_));
      failures = own.model;
    }
    for (const sim::FaultKind& kind : failures->kinds) draft.sort.delays.push_back(kind.delay);
    return absl::OkStatus();
  }

  absl::Status CheckShape(SortDraft& draft) {
    const schema::FleetJob& entry = draft.entry;
    const int64_t nodes = (draft.accelerators - 1) / model().accelerators_per_node + 1;
    if (entry.has_segment() && model().rules.placement.kind != sim::PlacementRules::Kind::kBlock)
      return BadInput("segment", "it needs scheduler.placement: block. Set that, or remove it.");
    if (entry.has_segment() && (nodes % entry.segment() != 0 || entry.has_hosts())) {
      return BadInput("segment", entry.has_hosts()
                                     ? "`hosts` places the job already. Remove one."
                                     : absl::StrCat("it does not divide the job's ",
                                                    FormatCount(nodes), " nodes. Use a divisor."));
    }
    if (!entry.has_min_nodes()) return absl::OkStatus();
    if (entry.min_nodes() > nodes || draft.accelerators % model().accelerators_per_node != 0) {
      return BadInput("min_nodes", "an elastic job has whole nodes, and at least so many. Lower ",
                      "it, or give the job `nodes`.");
    }
    if (entry.has_job() || entry.has_checkpoint()) return absl::OkStatus();
    const int64_t step = std::max<int64_t>(1, entry.segment());
    draft.sort.sizes = {static_cast<int32_t>(nodes)};
    for (int64_t size = std::min<int64_t>(nodes - step, model().nodes / step * step);
         size >= entry.min_nodes(); size -= step) {
      draft.sort.sizes.push_back(static_cast<int32_t>(size));
    }
    return absl::OkStatus();
  }

  // Returns what its jobs have in common.
  absl::StatusOr<sim::FleetJob> AddSort(const JobSource& source, const schema::FleetJob& entry) {
    SortDraft draft = {source, entry, fleet_.common};
    RETURN_IF_ERROR(SetSize(draft));
    RETURN_IF_ERROR(SetSections(draft));
    const schema::Recovery& recovery = draft.scenario.recovery();
    draft.sort.preemptible = entry.has_preemptible() ? entry.preemptible() : !entry.has_serving();
    draft.sort.segment = static_cast<int32_t>(entry.segment());
    draft.sort.grow_after = RecoveryPolicyOf(recovery).grow_after;
    if (entry.kind_case() == schema::FleetJob::KIND_NOT_SET) {
      if (draft.accelerators == 0)
        return BadInput("nodes", "say how large the job is, with `nodes` or `accelerators`.");
      if (!entry.has_runtime())
        return BadInput("runtime", "say how long the job runs, such as 2 h, or give it a `job`.");
    }
    if (entry.has_serving()) {
      RETURN_IF_ERROR(ResolveServiceSort(fleet_, simulates_, draft));
    } else if (entry.has_job() || entry.has_checkpoint()) {
      RETURN_IF_ERROR(ResolveTraining(fleet_, simulates_, draft));
    }
    RETURN_IF_ERROR(CheckShape(draft));
    ASSIGN_OR_RETURN(const int32_t group, GroupNumber("group", entry.group()));
    const sim::FleetJob job = {
        RunDuration::Seconds(entry.submit()),
        RunDuration::Seconds(draft.figures.length_s),
        entry.has_limit() ? RunDuration::Seconds(entry.limit()) : RunDuration::Never(),
        entry.priority(),
        draft.accelerators,
        group,
        static_cast<int32_t>(model().sorts.size())};
    model().sorts.push_back(std::move(draft.sort));
    fleet_.sorts.push_back(std::move(draft.figures));
    return job;
  }

  static absl::StatusOr<sim::TimeDistribution> RuntimesOf(const schema::Runtime& runtime) {
    const std::string& family =
        runtime.has_distribution() ? runtime.distribution() : WordFor(Distribution::kFixed);
    RETURN_IF_ERROR(
        CheckDistributionShape("runtime.shape", family, runtime.has_shape(), runtime.shape()));
    return sim::TimeDistribution(ChoiceOf<Distribution>(family), runtime.mean(),
                                 runtime.has_shape() ? runtime.shape() : 1);
  }

  // Each entry has streams of its own, addressed by its name, so changing one leaves the others.
  absl::Status AddJobs(const JobSource& source, const schema::FleetJob& entry, sim::FleetJob job) {
    ASSIGN_OR_RETURN(const sim::TimeDistribution runtimes, RuntimesOf(entry.runtime()));
    auto [gaps, lengths] = MakeRandomStreams<2>(model().seed, "jobs/" + source.name, 0);
    const auto add = [&, &lengths = lengths] {
      if (entry.has_runtime()) job.runtime = sim::OnFaultClock(runtimes.Draw(lengths));
      model().jobs.push_back(job);
    };
    if (!entry.has_arrivals()) {
      add();
      return absl::OkStatus();
    }
    const schema::Arrivals& arrivals = entry.arrivals();
    if (arrivals.length_case() == schema::Arrivals::LENGTH_NOT_SET)
      return BadInput("arrivals", "say when the stream ends, with `count` or `duration`.");
    const double expected = arrivals.has_count() ? static_cast<double>(arrivals.count())
                                                 : arrivals.rate() * arrivals.duration();
    RETURN_IF_ERROR(CheckCount("arrivals", expected));
    if (entry.submit() + expected / arrivals.rate() > sim::kLongestRun.seconds()) {
      return BadInput("arrivals", "the stream would last for over a century. Check its rate, such ",
                      "as 2/h, or use fewer jobs.");
    }
    double time_s = 0;
    for (int64_t count = 0; !arrivals.has_count() || count < arrivals.count(); ++count) {
      time_s += sim::DrawGap(arrivals.has_burstiness() ? arrivals.burstiness() : 1, gaps) /
                arrivals.rate();
      if (arrivals.has_duration() && time_s > arrivals.duration()) break;
      job.submit = sim::OnFaultClock(entry.submit() + time_s);
      add();
    }
    return CheckCount("arrivals", 0);
  }

  ResolvedFleet& fleet_;
  bool simulates_;
  std::set<std::string> names_;
  std::map<std::string, int32_t> group_numbers_;  // Letter case does not count.
};

}  // namespace

absl::Status ResolveJobs(ResolvedFleet& fleet, bool simulates) {
  JobsResolver resolver(fleet, simulates);
  for (const schema::FleetJob& entry : fleet.scenario.jobs())
    RETURN_IF_ERROR(resolver.AddEntry(entry));
  if (fleet.job_trace) RETURN_IF_ERROR(resolver.AddTrace(*fleet.job_trace));
  if (fleet.model.jobs.empty())
    return BadInput("jobs", "no job arrives. Lengthen arrivals.duration, or raise the rate.");
  const auto inherits = [](const schema::FleetJob& entry) {
    return entry.has_job() && !entry.has_checkpoint();
  };
  if (fleet.scenario.has_checkpoint() && std::ranges::none_of(fleet.scenario.jobs(), inherits)) {
    fleet.warnings.emplace_back(
        "The scenario's `checkpoint` has no effect: it serves only entries with a `job` and none "
        "of "
        "their own. Give other entries a `checkpoint`, or set job_trace.checkpoint.");
  }
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
