#include "scenarios/calibrate/constant_fit.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/str_split.h"
#include "google/protobuf/descriptor.h"
#include "scenarios/calibrate/least_squares.h"
#include "scenarios/calibrate/step_errors.h"
#include "scenarios/simulate/cluster/cluster.h"
#include "scenarios/simulate/cluster/network.h"
#include "scenarios/simulate/step/alignment.h"
#include "scenarios/simulate/step/job_kind.h"
#include "sim/base/parallel.h"
#include "sim/base/status.h"
#include "workloads/collectives/tuner.h"

namespace goodputsim::scenarios {
namespace {

using google::protobuf::FieldDescriptor;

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

double LawSeconds(const workloads::Job& job, const workloads::TransferSeconds& seconds) {
  return EstimateStep(job.Staged(seconds), job.strategy(), seconds).law.time_s();
}

double PriceOf(const AnchoredStep& step, workloads::Channel channel,
               const sim::Transfer& transfer) {
  const workloads::Shape& shape = step.shapes.at(channel);
  if (shape.members < 2 || transfer.size.count() <= 0) return 0;
  return ChooseMethod(transfer, shape, step.library).closed_form_s;
}

// One step's residual as the constants move. Each set of its own constants is priced once.
class Residual {
 public:
  Residual(const AnchoredStep& step, std::span<const Constant> constants)
      : step_(step), constants_(constants), scenario_(step.measured.resolved) {
    for (size_t j = 0; j < constants.size(); ++j) {
      if (!constants[j].AppliesTo(scenario_)) continue;
      own_.push_back(j);
      applied_.push_back(NAN);
    }
  }

  double At(std::span<const double> logs) {
    std::vector<double> own_logs;
    own_logs.reserve(own_.size());
    for (const size_t j : own_) own_logs.push_back(logs[j]);
    const auto [entry, added] = known_.try_emplace(own_logs, 0);
    if (!added) return entry->second;
    for (size_t k = 0; k < own_.size(); ++k) {
      if (own_logs[k] != applied_[k]) constants_[own_[k]].SetIn(scenario_, std::exp(own_logs[k]));
    }
    applied_ = own_logs;
    // Anchoring has made this job once, and constants cannot make it fail.
    const double law_s = LawSeconds(**CreateJob(scenario_), [&](auto channel, auto transfer) {
      const auto [price, is_new] = prices_.try_emplace({channel, transfer}, 0);
      if (is_new) price->second = PriceOf(step_, channel, transfer);
      return price->second;
    });
    return entry->second = std::log(law_s * step_.ratio / step_.measured.seconds);
  }

 private:
  const AnchoredStep& step_;
  std::span<const Constant> constants_;
  schema::Scenario scenario_;
  std::vector<size_t> own_;
  std::vector<double> applied_;
  std::map<std::vector<double>, double> known_;
  std::map<std::pair<workloads::Channel, sim::Transfer>, double> prices_;
};

absl::Status Anchor(AnchoredStep& step) {
  const schema::Scenario& scenario = step.measured.resolved;
  ASSIGN_OR_RETURN(const workloads::Network network, BuildNetwork(scenario));
  ASSIGN_OR_RETURN(const auto job, CreateJob(scenario));
  ASSIGN_OR_RETURN(const auto placement, PlaceJob(scenario, network.cluster, job->layout()));
  step.library = network.library;
  absl::Status status;
  const double law_s = LawSeconds(*job, [&](auto channel, auto transfer) {
    if (!step.shapes.contains(channel)) {
      std::vector<AcceleratorId> members;
      for (const int rank : RepresentativeGroup(job->strategy(), channel)) {
        members.push_back(placement[rank]);
      }
      const absl::StatusOr<workloads::Shape> shape = workloads::ShapeOf(network.cluster, members);
      status.Update(shape.status());
      step.shapes[channel] = shape.value_or(workloads::Shape());
    }
    return PriceOf(step, channel, transfer);
  });
  step.ratio = step.simulated_s / law_s;
  return status;
}

}  // namespace

std::string Constant::section() const {
  return path.starts_with("cluster.accelerator.") ? "cluster.accelerator"
                                                  : path.substr(0, path.rfind('.'));
}

const std::string& Constant::PresetIn(const schema::Scenario& scenario) const {
  if (path.starts_with("job.")) return scenario.job().framework().name();
  return path.starts_with("cluster.nic.") ? scenario.cluster().nic().transport().name()
                                          : scenario.cluster().accelerator().name();
}

bool Constant::AppliesTo(const schema::Scenario& scenario) const {
  return presets.empty() || std::ranges::count(presets, PresetIn(scenario)) > 0;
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

absl::StatusOr<std::vector<AnchoredStep>> AnchorSteps(std::span<const MeasuredStep> steps,
                                                      const Options& options) {
  ASSIGN_OR_RETURN(const std::vector<double> seconds, SimulateMeasuredSteps(steps, options));
  std::vector<AnchoredStep> anchored(steps.size());
  RETURN_IF_ERROR(TryParallelFor(steps.size(), options.threads, [&](size_t i) {
    anchored[i] = {steps[i], seconds[i]};
    return Anchor(anchored[i]);
  }));
  return anchored;
}

std::vector<double> FitConstants(std::span<const AnchoredStep> steps, const FitRequest& request) {
  const size_t count = request.constants.size();
  std::vector<Residual> residuals;
  std::map<std::string, size_t> offset_of_source;
  for (const AnchoredStep& step : steps) {
    residuals.emplace_back(step, request.constants);
    if (request.source_spread > 0) {
      offset_of_source.try_emplace(step.measured.source, count + offset_of_source.size());
    }
  }
  std::vector<double> start(count + offset_of_source.size());
  for (size_t j = 0; j < count; ++j) {
    start[j] = std::log(request.start.empty() ? request.constants[j].prior : request.start[j]);
  }
  std::vector<double> values = LeastSquares(start, [&](std::span<const double> logs) {
    std::vector<double> terms;
    for (size_t j = 0; j < count; ++j) {
      const Constant& constant = request.constants[j];
      const double within = std::clamp(logs[j], std::log(constant.min), std::log(constant.max));
      terms.push_back((logs[j] - std::log(constant.prior)) / constant.spread);
      terms.push_back(kRangePenalty * (logs[j] - within));
    }
    for (const double offset : logs.subspan(count)) terms.push_back(offset / request.source_spread);
    for (size_t i = 0; i < steps.size(); ++i) {
      const auto offset = offset_of_source.find(steps[i].measured.source);
      const double r =
          residuals[i].At(logs) + (offset == offset_of_source.end() ? 0 : logs[offset->second]);
      terms.push_back(RobustTerm(r / request.noise));
    }
    return terms;
  });
  values.resize(count);
  for (size_t j = 0; j < count; ++j) {
    values[j] = std::clamp(std::exp(values[j]), request.constants[j].min, request.constants[j].max);
  }
  return values;
}

}  // namespace goodputsim::scenarios
