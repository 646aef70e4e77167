#include "scenarios/studies/sweep/sweep.h"

#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "scenarios/files/places.h"
#include "scenarios/schema/version.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "scenarios/studies/metrics.h"
#include "scenarios/studies/sweep/marks.h"
#include "scenarios/studies/sweep/point_warnings.h"
#include "scenarios/studies/sweep/simulate_points.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

// May be called from any thread.
class BatchWatch {
 public:
  void Note(const schema::Job& job) {
    if (!HasMeaningfulBatch(job)) return;
    const std::lock_guard lock(mutex_);
    const double batch = SequencesPerStep(job);
    varies_ |= batch != last_.value_or(batch);
    last_ = batch;
  }
  bool varies() const { return varies_; }

 private:
  std::mutex mutex_;
  std::optional<double> last_;
  bool varies_ = false;
};

schema::SweepPoint PointOf(int64_t number, absl::StatusOr<schema::Result> result) {
  schema::SweepPoint point;
  point.set_point(number);
  if (result.ok()) {
    *point.mutable_result() = *std::move(result);
  } else {
    // Without file and line, which a shard on another machine would not know.
    point.set_error(std::string(Places().Locate(result.status()).message()));
  }
  return point;
}

}  // namespace

absl::StatusOr<Sweep> RunSweep(const Points& points, const SweepRequest& request,
                               const Options& options) {
  Sweep sweep = {.rows = std::make_unique<SweepRows>(points, request.shard, request.detail)};
  schema::SweepResult& head = sweep.head;
  head.set_format(kFormatVersion);
  head.set_version(kVersion);
  const schema::Study& study = points.study();
  head.set_name(study.name().empty() ? study.base().name() : study.name());
  head.set_points(points.size());
  for (const schema::Study::Varied& varied : study.varied()) head.add_keys(varied.path());
  SweepRows& rows = *sweep.rows;
  BatchWatch batches;
  const auto add = [&](schema::SweepPoint point) {
    if (point.has_result()) batches.Note(point.result().scenario().job());
    rows.Add(std::move(point));
  };

  std::vector<int64_t> missing(rows.size());
  for (int64_t row = 0; row < rows.size(); ++row) missing[row] = rows.PointOf(row);
  if (request.folder != nullptr) {
    constexpr int64_t kFound = -1;
    ParallelFor(missing.size(), options.threads, [&](size_t i) {
      if (std::optional<schema::SweepPoint> stored = request.folder->Read(missing[i])) {
        add(*std::move(stored));
        missing[i] = kFound;
      }
    });
    sweep.points_read = static_cast<int64_t>(std::erase(missing, kFound));
    if (!missing.empty()) RETURN_IF_ERROR(request.folder->CheckCanAdd());
  }
  const auto keep = [&](int64_t number, absl::StatusOr<schema::Result> outcome) -> absl::Status {
    schema::SweepPoint point = PointOf(number, std::move(outcome));
    if (request.folder != nullptr) RETURN_IF_ERROR(request.folder->Write(point));
    add(std::move(point));
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(sweep.steps_simulated,
                   SimulatePoints(points, std::move(missing), options, keep));
  if (batches.varies()) head.add_warnings(kGlobalBatchWarning);
  AddPointWarnings(rows, head);
  RETURN_IF_ERROR(MarkRows(study, rows, head));
  RETURN_IF_ERROR(rows.status());
  return sweep;
}

absl::StatusOr<schema::SweepResult> Sweep::Whole() const {
  schema::SweepResult result = head;
  for (int64_t row = 0; row < rows->size(); ++row) *result.add_rows() = rows->Whole(row);
  RETURN_IF_ERROR(rows->status());
  return result;
}

}  // namespace goodputsim::scenarios
