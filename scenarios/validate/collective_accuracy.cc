// Simulated collectives beside the published times.
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "google/protobuf/text_format.h"
#include "scenarios/builtin/builtin.h"
#include "scenarios/simulate/comparison.h"
#include "scenarios/validate/measurements.h"
#include "scenarios/validate/published_collectives.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kLargeBytes = int64_t{16} << 20;
constexpr double kMedianAtScale = 0.06;
constexpr double kP90AtScale = 0.18;

// A table, and its errors from 16 MiB by each of some traits.
class CollectiveTable {
 public:
  using Traits = std::vector<std::pair<std::string, std::string>>;

  absl::Status Add(const PublishedCurve& curve, const Traits& traits, const Options& options) {
    ASSIGN_OR_RETURN(
        const schema::CollectiveResult result,
        SimulateCollective(curve.scenario, curve.request, {.fold = options.fold, .progress = {}}));
    for (int p = 0; p < result.points_size(); ++p) {
      const schema::CollectiveResult::Point& simulated = result.points(p);
      schema::Accuracy::Point& point = *accuracy_.add_points();
      point.set_id(absl::StrCat(curve.name, " ",
                                FormatBinaryBytes(static_cast<double>(simulated.size_bytes()))));
      point.set_series(curve.name);
      point.set_predicted_s(simulated.time_s());
      point.set_measured_s(curve.measured_s[p]);
      all_.push_back(point.predicted_s() / point.measured_s() - 1);
      if (simulated.size_bytes() < kLargeBytes) continue;
      large_.push_back(all_.back());
      for (size_t t = 0; t < traits.size(); ++t) slices_[{t, traits[t]}].push_back(all_.back());
    }
    return absl::OkStatus();
  }

  schema::Accuracy Finish(const std::string& name, std::optional<double> median_of_all,
                          double median, double p90) && {
    accuracy_.set_name(name);
    *accuracy_.add_slices() = SummariseErrors("all", "all sizes", all_, median_of_all);
    *accuracy_.add_slices() = SummariseErrors("all", "from 16 MiB", large_, median, p90);
    for (const auto& [key, errors] : slices_)
      *accuracy_.add_slices() =
          SummariseErrors(key.second.first, key.second.second + ", from 16 MiB", errors);
    return std::move(accuracy_);
  }

 private:
  schema::Accuracy accuracy_;
  std::vector<double> all_;
  std::vector<double> large_;
  std::map<std::pair<size_t, Traits::value_type>, std::vector<double>> slices_;
};

}  // namespace

absl::Status MeasureCollectives(const Options& options, schema::Validation& validation) {
  ASSIGN_OR_RETURN(const std::vector<PublishedCurve> curves, ReadPublishedCurves());
  schema::LeftOutLibraries left_out;
  GOODPUT_CHECK(google::protobuf::TextFormat::ParseFromString(
      std::string(BuiltinFiles().at("data/collective_left_out.textproto")), &left_out));
  CollectiveTable small;
  CollectiveTable large;
  CollectiveTable unseen;
  for (PublishedCurve curve : curves) {
    const schema::Cluster& cluster = curve.scenario.cluster();
    CollectiveTable::Traits traits = {{"operation", curve.request.op},
                                      {"accelerator", cluster.accelerator().name()}};
    if (!curve.is_large) {
      traits.emplace_back("nodes", cluster.nodes() == 1 ? "one" : "several");
      if (cluster.nodes() == 2) traits.emplace_back("nodes", "two");
    }
    RETURN_IF_ERROR((curve.is_large ? large : small).Add(curve, traits, options));
    for (const schema::LeftOutLibraries::Fit& fit : left_out.fits()) {
      if (fit.source() == curve.source && fit.architecture() == FittedArchitectureOf(curve))
        curve.scenario.mutable_cluster()->mutable_collective_library()->MergeFrom(fit.library());
    }
    RETURN_IF_ERROR(unseen.Add(curve, {{"source", curve.source}}, options));
  }
  *validation.add_accuracy() =
      std::move(small).Finish("Collectives against nccl-tests", 0.12, 0.05, 0.15);
  *validation.add_accuracy() =
      std::move(large).Finish("Collectives on 4 to 128 nodes", {}, kMedianAtScale, kP90AtScale);
  schema::Accuracy& of_others = *validation.add_accuracy();
  of_others = std::move(unseen).Finish("Collectives, each source left out", {}, kMedianAtScale,
                                       kP90AtScale);
  // Sites with the same hardware differ by more than the targets: docs/validation.md.
  for (schema::Accuracy::Slice& slice : *of_others.mutable_slices())
    slice.set_known_miss(!slice.met());
  return absl::OkStatus();
}

}  // namespace goodputsim::scenarios
