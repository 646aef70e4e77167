#include "scenarios/calibrate/constant_fit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_split.h"
#include "google/protobuf/descriptor.h"
#include "scenarios/calibrate/step_errors.h"
#include "scenarios/simulate/cluster/network.h"
#include "scenarios/simulate/step/estimates.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

using google::protobuf::FieldDescriptor;

constexpr double kDegreesOfFreedom = 4;
constexpr double kDerivativeStep = 0.02;
constexpr double kLongestStep = 0.5;
constexpr double kConverged = 0.01;
constexpr int kMostLinearisations = 8;
constexpr int kSweeps = 3000;

std::vector<const FieldDescriptor*> FieldsOnPath(const std::string& path) {
  std::vector<const FieldDescriptor*> fields;
  const google::protobuf::Descriptor* message = schema::Scenario::descriptor();
  for (const absl::string_view name : absl::StrSplit(path, '.')) {
    fields.push_back(message->FindFieldByName(std::string(name)));
    GOODPUT_CHECK(fields.back() != nullptr);
    message = fields.back()->message_type();
  }
  return fields;
}

// A step whose time is its Fleet Law times a known ratio.
struct CorrectedStep {
  absl::StatusOr<double> LogLaw() const {
    ASSIGN_OR_RETURN(const auto law, EstimateFleetLaw(scenario, network));
    return std::log(law.time_s());
  }

  schema::Scenario scenario;
  workloads::Network network;
  double offset = 0;  // The residual, less the log of the Fleet Law.
};

struct Linearised {
  std::vector<double> residuals;            // By step.
  std::vector<std::vector<double>> slopes;  // By constant and step.
};

absl::StatusOr<Linearised> Linearise(std::vector<CorrectedStep>& steps,
                                     std::span<const Constant> constants,
                                     const std::vector<double>& values) {
  Linearised model;
  model.slopes.assign(constants.size(), std::vector<double>(steps.size()));
  for (size_t i = 0; i < steps.size(); ++i) {
    schema::Scenario& scenario = steps[i].scenario;
    for (size_t j = 0; j < constants.size(); ++j) constants[j].SetIn(scenario, values[j]);
    ASSIGN_OR_RETURN(const double here, steps[i].LogLaw());
    model.residuals.push_back(here + steps[i].offset);
    for (size_t j = 0; j < constants.size(); ++j) {
      if (!constants[j].AppliesTo(scenario)) continue;
      constants[j].SetIn(scenario, values[j] * std::exp(-kDerivativeStep));
      ASSIGN_OR_RETURN(const double lower, steps[i].LogLaw());
      constants[j].SetIn(scenario, values[j]);
      model.slopes[j][i] = (here - lower) / kDerivativeStep;
    }
  }
  return model;
}

// Coordinate descent, which takes the bounds and the reweighting in its stride. Returns the change
// in each logarithm.
std::vector<double> SolveLinearised(Linearised model, const FitRequest& request,
                                    const std::vector<double>& values) {
  std::vector<double> change(values.size());
  std::vector<double>& residuals = model.residuals;
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    double largest = 0;
    for (size_t j = 0; j < values.size(); ++j) {
      const Constant& constant = request.constants[j];
      const std::vector<double>& slopes = model.slopes[j];
      double curvature = 1 / (constant.spread * constant.spread);
      double gradient = curvature * (std::log(values[j] / constant.prior) + change[j]);
      for (size_t i = 0; i < residuals.size(); ++i) {
        const double r = residuals[i];
        const double weight = 1 / (request.noise * request.noise + r * r / kDegreesOfFreedom);
        gradient += weight * slopes[i] * r;
        curvature += weight * slopes[i] * slopes[i];
      }
      const double wanted =
          std::clamp(change[j] - gradient / curvature, -kLongestStep, kLongestStep);
      const double move = std::clamp(wanted, std::log(constant.min / values[j]),
                                     std::log(constant.max / values[j])) -
                          change[j];
      change[j] += move;
      for (size_t i = 0; i < residuals.size(); ++i) residuals[i] += move * slopes[i];
      largest = std::max(largest, std::abs(move));
    }
    if (largest < 1e-5) break;
  }
  return change;
}

absl::Status Descend(std::vector<CorrectedStep>& steps, const FitRequest& request,
                     std::vector<double>& values) {
  for (int iteration = 0; iteration < kMostLinearisations; ++iteration) {
    ASSIGN_OR_RETURN(Linearised model, Linearise(steps, request.constants, values));
    const std::vector<double> change = SolveLinearised(std::move(model), request, values);
    double largest = 0;
    for (size_t j = 0; j < values.size(); ++j) {
      values[j] *= std::exp(change[j]);
      largest = std::max(largest, std::abs(change[j]) / std::max(0.5, request.constants[j].spread));
    }
    if (largest < kConverged) break;
  }
  return absl::OkStatus();
}

}  // namespace

bool Constant::AppliesTo(const schema::Scenario& scenario) const {
  const std::string& name = of_accelerator() ? scenario.cluster().accelerator().name()
                                             : scenario.job().framework().name();
  return presets.empty() || std::ranges::count(presets, name) > 0;
}

double Constant::ValueIn(const schema::Scenario& scenario) const {
  const std::vector<const FieldDescriptor*> fields = FieldsOnPath(path);
  const google::protobuf::Message* message = &scenario;
  for (size_t i = 0; i + 1 < fields.size(); ++i) {
    message = &message->GetReflection()->GetMessage(*message, fields[i]);
  }
  return message->GetReflection()->GetDouble(*message, fields.back());
}

void Constant::SetIn(schema::Scenario& scenario, double value) const {
  if (!AppliesTo(scenario)) return;
  const std::vector<const FieldDescriptor*> fields = FieldsOnPath(path);
  google::protobuf::Message* message = &scenario;
  for (size_t i = 0; i + 1 < fields.size(); ++i) {
    message = message->GetReflection()->MutableMessage(message, fields[i]);
  }
  message->GetReflection()->SetDouble(message, fields.back(), value);
}

schema::Unit Constant::unit() const {
  return FieldsOnPath(path).back()->options().GetExtension(schema::key).unit();
}

std::vector<MeasuredStep> WithConstants(std::span<const MeasuredStep> steps,
                                        std::span<const Constant> constants,
                                        std::span<const double> values) {
  std::vector<MeasuredStep> changed(steps.begin(), steps.end());
  for (MeasuredStep& step : changed) {
    for (size_t j = 0; j < constants.size(); ++j) constants[j].SetIn(step.resolved, values[j]);
  }
  return changed;
}

absl::StatusOr<std::vector<double>> FitConstants(std::span<const MeasuredStep> steps,
                                                 const FitRequest& request,
                                                 const Options& options) {
  std::vector<double> values = request.start;
  std::vector<double> simulated_s = request.simulated_s;
  for (int round = 0; round < request.rounds; ++round) {
    const std::vector<MeasuredStep> current = WithConstants(steps, request.constants, values);
    if (round > 0 || simulated_s.empty()) {
      ASSIGN_OR_RETURN(simulated_s, SimulateMeasuredSteps(current, options));
    }
    std::vector<CorrectedStep> corrected;
    for (size_t i = 0; i < current.size(); ++i) {
      ASSIGN_OR_RETURN(workloads::Network network, BuildNetwork(current[i].resolved));
      corrected.push_back({current[i].resolved, std::move(network)});
      ASSIGN_OR_RETURN(const double log_law, corrected.back().LogLaw());
      corrected.back().offset = std::log(simulated_s[i] / current[i].seconds) - log_law;
    }
    RETURN_IF_ERROR(Descend(corrected, request, values));
  }
  return values;
}

}  // namespace goodputsim::scenarios
