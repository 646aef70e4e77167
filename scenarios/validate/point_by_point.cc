#include "scenarios/validate/point_by_point.h"

#include <vector>

#include "scenarios/simulate/comparison.h"

namespace goodputsim::scenarios {

schema::Accuracy PointByPoint(const std::string& name, schema::Accuracy points,
                              std::optional<double> target) {
  points.set_name(name);
  schema::Accuracy::Slice& all = *points.add_slices();
  std::vector<double> errors;
  for (const schema::Accuracy::Point& point : points.points()) {
    const double ratio = point.measured_bytes() > 0
                             ? point.predicted_bytes() / point.measured_bytes()
                             : point.predicted_s() / point.measured_s();
    errors.push_back(ratio - 1);
    *points.add_slices() = SummariseErrors("run", point.id(), {ratio - 1}, target);
  }
  all = SummariseErrors("all", "all", errors, target, target);
  return points;
}

}  // namespace goodputsim::scenarios
