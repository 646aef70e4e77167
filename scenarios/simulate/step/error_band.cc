// How far a model's simulated step can be trusted.
#include "scenarios/simulate/step/explanation.h"

#include <string>
#include <vector>

#include "scenarios/builtin/builtin.h"
#include "scenarios/files/text/table.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/step/job_strategy.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kBandFile[] = "data/step_error_band.csv";

// The limits are those of builtin/data/training_runs.csv; a test holds its rows against them.
std::vector<std::string> OutsideValidation(const schema::Scenario& scenario) {
  const schema::Job& job = scenario.job();
  const schema::Model& model = job.model();
  const schema::Parallelism& degrees = job.parallelism();
  const std::string& accelerator = scenario.cluster().accelerator().name();
  const std::string& framework = job.framework().name();
  const bool a100 = accelerator == "a100-40gb" || accelerator == "a100-80gb";
  const bool h100 = accelerator == "h100-sxm";
  const bool blackwell = accelerator == "b200" || accelerator == "gb200";

  std::vector<std::string> found;
  const auto note = [&](bool outside, const auto&... what) {
    if (outside) found.push_back(absl::StrCat(what...));
  };
  if (a100 || h100 || blackwell) {
    const bool seen = (framework == "megatron_core" && !a100) ||
                      (framework == "megatron_lm" && a100) ||
                      (framework == "pytorch" && !blackwell);
    note(!seen, framework.empty() ? "this framework" : framework, " on ", accelerator);
  } else {
    note(true, accelerator.empty() ? "this accelerator" : accelerator);
  }
  const bool splits_model = degrees.tensor() * degrees.context() * degrees.pipeline() > 1;
  note(framework == "pytorch" && splits_model, "pytorch with a divided model");
  note(framework != "megatron_core" && model.experts() > 0, "experts outside megatron_core");
  const std::string& precision = job.precision();
  note(!Is(precision, Precision::kBf16) && !Is(precision, Precision::kFp16) &&
           !Is(precision, Precision::kFp8),
       precision);
  note(accelerator == "b200" && !Is(precision, Precision::kFp8) && LayoutOf(job).ranks() > 8,
       "more than one node of b200 without fp8");
  note(job.schedule() != workloads::OneForwardOneBackward().name && degrees.pipeline() > 1, "the ",
       job.schedule(), " schedule");
  note(model.has_latent_attention(), "latent attention");
  note(model.sliding_window() > 0 && model.sliding_window() < job.sequence_length(),
       "sliding windows");
  note(job.routing().imbalance() > 0, "uneven routing");
  note(job.overlap().expert() && degrees.expert() > 1, "overlapped expert traffic");
  note(degrees.has_shard_group(), "HSDP");
  note(job.has_compression(), "gradient compression");
  note(LayoutOf(job).ranks() > 16384, "more than 16,384 ranks");
  note(job.sequence_length() > 65536, "sequences of more than 65,536 tokens");
  note(job.sequence_length() < 512, "sequences of fewer than 512 tokens");
  note(model.hidden() < 768 || model.hidden() > 25600, "a hidden size outside 768 to 25,600");
  note(degrees.tensor() > 16, "tensor above 16");
  note(degrees.context() > 8, "context above 8");
  note(degrees.expert() > 32, "expert above 32");
  note(degrees.pipeline() > 64, "pipeline above 64");
  return found;
}

}  // namespace

absl::StatusOr<schema::StepResult::ErrorBand> ErrorBandOf(const schema::Scenario& resolved,
                                                          double step_s) {
  ASSIGN_OR_RETURN(const Table table,
                   Table::Parse(BuiltinFiles().at(kBandFile), kBandFile, {"median_error"}));
  ASSIGN_OR_RETURN(const double median, table.Number(0, 0));
  ASSIGN_OR_RETURN(const double p90, table.Number(0, 1));
  schema::StepResult::ErrorBand band;
  band.set_median_error(median);
  band.set_p90_error(p90);
  band.set_low_s(step_s / (1 + p90));
  band.set_high_s(step_s / (1 - p90));
  for (const std::string& what : OutsideValidation(resolved)) band.add_outside_validation(what);
  return band;
}

}  // namespace goodputsim::scenarios
