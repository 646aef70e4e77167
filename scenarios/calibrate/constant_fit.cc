#include "scenarios/calibrate/constant_fit.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <unsupported/Eigen/LevenbergMarquardt>
#include <utility>

#include "absl/strings/str_split.h"
#include "google/protobuf/descriptor.h"
#include "scenarios/calibrate/step_errors.h"
#include "scenarios/simulate/cluster/network.h"
#include "scenarios/simulate/step/explanation.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

using google::protobuf::FieldDescriptor;

constexpr double kDegreesOfFreedom = 4;
constexpr double kDerivativeStep = 1e-4;
// The weight of a logarithm's distance outside its range.
constexpr double kRangePenalty = 1000;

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
  double offset = 0;                   // The residual, less the log of the Fleet Law.
  std::optional<double> log_law = {};  // Kept until one of the step's constants changes.
};

// The terms whose squares add up to the sum in the header, and one for each constant's range.
struct Misfit : Eigen::DenseFunctor<double> {
  int operator()(const Eigen::VectorXd& logs, Eigen::VectorXd& terms) const {
    Eigen::Index row = 0;
    for (int j = 0; j < inputs(); ++j) {
      const Constant& constant = request.constants[j];
      const double value = std::exp(logs[j]);
      for (CorrectedStep& step : steps) {
        if (value == applied[j] || !constant.AppliesTo(step.scenario)) continue;
        constant.SetIn(step.scenario, value);
        step.log_law.reset();
      }
      applied[j] = value;
      terms[row++] = std::log(value / constant.prior) / constant.spread;
      terms[row++] =
          kRangePenalty * std::log(value / std::clamp(value, constant.min, constant.max));
    }
    for (CorrectedStep& step : steps) {
      const absl::StatusOr<double> log_law = step.log_law ? *step.log_law : step.LogLaw();
      status.Update(log_law.status());
      if (!status.ok()) return -1;
      step.log_law = *log_law;
      const double r = (*log_law + step.offset) / request.noise;
      terms[row++] =
          std::copysign(std::sqrt(kDegreesOfFreedom * std::log1p(r * r / kDegreesOfFreedom)), r);
    }
    return 0;
  }

  std::vector<CorrectedStep>& steps;
  const FitRequest& request;
  std::vector<double>& applied;  // The values that stand in the steps.
  absl::Status& status;
};

absl::Status Descend(std::vector<CorrectedStep>& steps, const FitRequest& request,
                     std::vector<double>& values) {
  const auto count = static_cast<int>(values.size());
  absl::Status status;
  Eigen::NumericalDiff<Misfit> misfit(
      Misfit{{count, 2 * count + static_cast<int>(steps.size())}, steps, request, values, status},
      kDerivativeStep * kDerivativeStep);
  Eigen::VectorXd logs = Eigen::VectorXd::Map(values.data(), count).array().log();
  Eigen::LevenbergMarquardt<Eigen::NumericalDiff<Misfit>> search(misfit);
  search.setFtol(1e-5);
  search.setMaxfev(50 * count);
  search.minimize(logs);
  for (int j = 0; j < count; ++j) {
    values[j] = std::clamp(std::exp(logs[j]), request.constants[j].min, request.constants[j].max);
  }
  return status;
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
