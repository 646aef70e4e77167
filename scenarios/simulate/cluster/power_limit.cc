#include "scenarios/simulate/cluster/power_limit.h"

#include <algorithm>
#include <cmath>
// Boost 1.74 calls isnan unqualified.
using std::isnan;  // NOLINT(google-global-names-in-headers)
#include <boost/math/interpolators/pchip.hpp>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/simulate/cost_format.h"

namespace goodputsim::scenarios {
namespace {

// arXiv 2603.16164, at second hand.
constexpr PowerPoint kH100Curve[] = {{200, 0.320}, {300, 0.594}, {400, 0.821},
                                     {500, 0.915}, {600, 0.966}, {700, 1}};
// The Zeus project's traces: BERT at a batch of 32, on a V100 of 250 W.
constexpr PowerPoint kV100Curve[] = {{100, 0.484}, {125, 0.634}, {150, 0.780},
                                     {175, 0.894}, {200, 0.940}, {250, 1}};

// Shares of the log of the slowdown. The H100's point at 400 W, left out, is missed by the first.
// At half their rated power, the two curves above differ by the second.
constexpr double kErrorOfOwnCurve = 0.2;
constexpr double kErrorOfBorrowedCurve = 0.4;

struct PowerCurve {
  std::vector<PowerPoint> points;  // Rising, up to the rated power.
  std::string name;
  bool borrowed = false;
};

double RatedWatts(const schema::Accelerator& accelerator) {
  return accelerator.has_rated_power() ? accelerator.rated_power() : accelerator.power();
}

PowerCurve CurveFor(const schema::Cluster& cluster, const schema::Accelerator& accelerator) {
  const double rated_w = RatedWatts(accelerator);
  PowerCurve curve;
  if (!cluster.power_curve().empty() && accelerator.name() == cluster.accelerator().name()) {
    curve.name = "cluster.power_curve";
    for (const schema::PowerPoint& point : cluster.power_curve()) {
      if (point.limit() < rated_w) curve.points.push_back({point.limit(), point.speed()});
    }
    std::ranges::sort(curve.points, {}, &PowerPoint::watts);
    curve.points.push_back({rated_w, 1});
    return curve;
  }
  const bool volta = accelerator.architecture() == "volta";
  const std::span<const PowerPoint> measured = volta ? kV100Curve : kH100Curve;
  curve.name = volta ? "a V100 of 250 W that trains BERT" : "an H100 that trains Llama 3 8B";
  curve.borrowed = (!volta && accelerator.architecture() != "hopper") ||
                   rated_w != measured.back().watts || !accelerator.has_name();
  for (const PowerPoint& point : measured)
    curve.points.push_back({point.watts * rated_w / measured.back().watts, point.speed});
  return curve;
}

double SpeedAt(const std::vector<PowerPoint>& points, double watts) {
  constexpr size_t kFewestForCubic = 4;
  if (points.size() < kFewestForCubic) {
    const auto above =
        std::ranges::lower_bound(points.begin() + 1, points.end(), watts, {}, &PowerPoint::watts);
    const PowerPoint& below = *(above - 1);
    return std::lerp(below.speed, above->speed,
                     (watts - below.watts) / (above->watts - below.watts));
  }
  std::vector<double> limits;
  std::vector<double> speeds;
  for (const PowerPoint& point : points) {
    limits.push_back(point.watts);
    speeds.push_back(point.speed);
  }
  using Cubic = boost::math::interpolators::pchip<std::vector<double>>;
  return Cubic(std::move(limits), std::move(speeds))(watts);
}

absl::Status CheckOwnCurve(const schema::Cluster& cluster) {
  constexpr char kKey[] = "cluster.power_curve";
  const double rated_w = RatedWatts(cluster.accelerator());
  for (int i = 0; i < cluster.power_curve_size(); ++i) {
    const schema::PowerPoint& point = cluster.power_curve(i);
    if (point.limit() < rated_w || (point.limit() == rated_w && point.speed() == 1)) continue;
    return BadInput(absl::StrCat(kKey, "[", i, "]"), "speeds are relative to the rated power of ",
                    FormatPower(rated_w), ". Give points below that.");
  }
  const std::vector<PowerPoint> points = CurveFor(cluster, cluster.accelerator()).points;
  const auto wrong = std::ranges::adjacent_find(points, [](PowerPoint low, PowerPoint high) {
    return low.watts == high.watts || low.speed > high.speed;
  });
  if (wrong == points.end()) return absl::OkStatus();
  return BadInput(kKey, "after ", FormatPower(wrong->watts), ", the limit repeats or the speed ",
                  "falls. Give each limit once, with speeds that rise with it.");
}

absl::Status CheckLimitOn(const schema::Cluster& cluster, const schema::Accelerator& accelerator,
                          Warnings& warnings) {
  const std::string name = accelerator.has_name() ? accelerator.name() : "the accelerator";
  const double rated_w = RatedWatts(accelerator);
  if (cluster.power_limit() > rated_w) {
    warnings.push_back(absl::StrCat("cluster.power_limit has no effect on ", name,
                                    ", whose rated power is ", FormatPower(rated_w), "."));
  }
  if (cluster.power_limit() >= rated_w) return absl::OkStatus();
  const PowerCurve curve = CurveFor(cluster, accelerator);
  if (const double lowest_w = curve.points.front().watts; cluster.power_limit() < lowest_w) {
    return BadInput("cluster.power_limit", "the curve for ", name, " ends at ",
                    FormatPower(std::ceil(lowest_w)),
                    ". Use at least that, or give your measurements in cluster.power_curve.");
  }
  if (curve.borrowed) {
    warnings.push_back(absl::StrCat(
        "The power limit on ", name, " is unvalidated: it follows the curve of ", curve.name,
        ", by the share of the rated power. Give your measurements in cluster.power_curve."));
  }
  return absl::OkStatus();
}

}  // namespace

std::span<const PowerPoint> MeasuredH100Curve() { return kH100Curve; }

CappedAccelerator UnderPowerLimit(const schema::Cluster& cluster,
                                  const schema::Accelerator& accelerator) {
  if (!cluster.has_power_limit()) return {accelerator.power()};
  const double busy_w = std::min(accelerator.power(), cluster.power_limit());
  if (cluster.power_limit() >= RatedWatts(accelerator)) return {busy_w};
  const PowerCurve curve = CurveFor(cluster, accelerator);
  const double speed = SpeedAt(curve.points, cluster.power_limit());
  return {busy_w, speed, curve.name,
          -std::log(speed) * (curve.borrowed ? kErrorOfBorrowedCurve : kErrorOfOwnCurve)};
}

absl::Status CheckPowerLimit(const schema::Scenario& scenario, Warnings& warnings) {
  const schema::Cluster& cluster = scenario.cluster();
  if (!cluster.power_curve().empty()) RETURN_IF_ERROR(CheckOwnCurve(cluster));
  if (!cluster.has_power_limit()) {
    if (!cluster.power_curve().empty())
      warnings.emplace_back("cluster.power_curve has no effect without cluster.power_limit.");
    return absl::OkStatus();
  }
  for (const schema::MixedNodes& mixed : scenario.conditions().mixed_nodes())
    RETURN_IF_ERROR(CheckLimitOn(cluster, mixed.accelerator(), warnings));
  return CheckLimitOn(cluster, cluster.accelerator(), warnings);
}

}  // namespace goodputsim::scenarios
