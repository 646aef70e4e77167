// Fits the costs of the engine presets and the presets of serving_kernels to the published runs,
// with all sources and without each in turn, and rewrites them and data/serving_fit.textproto:
//
//   bazel run //tools/fit_serving -- "$PWD/scenarios/builtin"
//
// The accelerators' kernel constants and the collective library stay as training has them. Hopper's
// factors stand in for older NVIDIA parts, and CDNA 3's for other AMD parts.
#include <cmath>
#include <iostream>
#include <set>
#include <string>

#include "absl/strings/str_replace.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/output_file.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/simulate/comparison.h"
#include "scenarios/simulate/serving/describe.h"
#include "sim/base/status.h"
#include "tools/cli/signals.h"
#include "tools/fit_serving/constants.h"
#include "tools/fit_serving/fit.h"

namespace goodputsim::tools {
namespace {

using Runs = std::vector<scenarios::PublishedService>;

constexpr char kFittedMark[] = "# The rest is written by tools/fit_serving.\n";

absl::Status WritePresets(const std::vector<double>& point, const std::string& folder) {
  for (size_t i = 0; i < kEngines.size(); ++i) {
    const std::string path = absl::StrCat(folder, "/presets/engine/", kEngines[i], ".yaml");
    ASSIGN_OR_RETURN(const std::string text, scenarios::ReadTextFile(path));
    schema::ServingEngine engine;
    *engine.mutable_costs() = EngineCostsAt(point, i);
    RETURN_IF_ERROR(scenarios::WriteWholeFile(
        path, text.substr(0, text.find(kFittedMark)) + kFittedMark + scenarios::ToYaml(engine)));
  }
  for (size_t i = 0; i < kArchitectures.size(); ++i) {
    RETURN_IF_ERROR(scenarios::WriteWholeFile(
        absl::StrCat(folder, "/presets/serving_kernels/", kArchitectures[i], ".yaml"),
        absl::StrCat("# Serving engines' kernels on ", kArchitectures[i],
                     ", fitted to published runs.\n", kFittedMark,
                     scenarios::ToYaml(KernelsAt(point, i)))));
  }
  return absl::OkStatus();
}

schema::ServingFit::Errors ErrorsOf(const Runs& runs, const schema::ServingFit& fit, bool two_pools,
                                    bool in_waves = false) {
  std::vector<double> steps;
  std::vector<double> first_tokens;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].has_two_pools() != two_pools) continue;
    const schema::ServingFit::Figures& measured = runs[i].measured;
    const schema::ServingFit::Figures& predicted = fit.runs(static_cast<int>(i)).left_out();
    steps.push_back(runs[i].StepError(predicted));
    if (measured.ttft_s() > 0 &&
        (two_pools || scenarios::StaysInWaves(runs[i].service.model.load) == in_waves))
      first_tokens.push_back(std::log(predicted.ttft_s() / measured.ttft_s()));
  }
  schema::ServingFit::Errors errors;
  errors.set_step(scenarios::SummariseErrors("", "", steps).p90_error());
  errors.set_first_token(scenarios::SummariseErrors("", "", first_tokens).p90_error());
  return errors;
}

absl::Status FitAndWrite(const std::string& folder) {
  ASSIGN_OR_RETURN(const Runs runs, scenarios::PublishedServices(0));
  ServingFitter fitter(runs);
  ASSIGN_OR_RETURN(const std::vector<double> point, fitter.Fit());
  schema::ServingFit fit;
  std::set<std::string> sources;
  std::set<std::string> accelerators;
  for (const scenarios::PublishedService& run : runs) {
    sources.insert(run.source);
    accelerators.insert(run.service.scenario.cluster().accelerator().name());
    schema::ServingFit::Run& record = *fit.add_runs();
    record.set_id(run.id);
    ASSIGN_OR_RETURN(*record.mutable_fitted(), PredictAt(point, run.service));
  }
  for (const std::string& source : sources) {
    ASSIGN_OR_RETURN(const std::vector<double> without, fitter.Fit(source));
    for (int i = 0; i < fit.runs_size(); ++i) {
      if (runs[i].source != source) continue;
      ASSIGN_OR_RETURN(*fit.mutable_runs(i)->mutable_left_out(),
                       PredictAt(without, runs[i].service));
    }
  }
  *fit.mutable_one_pool() = ErrorsOf(runs, fit, false);
  fit.set_first_token_in_waves(ErrorsOf(runs, fit, false, /*in_waves=*/true).first_token());
  *fit.mutable_two_pools() = ErrorsOf(runs, fit, true);
  fit.mutable_accelerators()->Add(accelerators.begin(), accelerators.end());
  RETURN_IF_ERROR(WritePresets(point, folder));
  return scenarios::WriteWholeFile(
      folder + "/data/serving_fit.textproto",
      absl::StrCat("# ServingFit, written by tools/fit_serving.\n",
                   absl::StrReplaceAll(fit.ShortDebugString(), {{" runs {", "\nruns {"}}), "\n"));
}

}  // namespace
}  // namespace goodputsim::tools

int main(int argc, char** argv) {
  goodputsim::tools::CleanUpOnSignals();
  const absl::Status status = argc == 2
                                  ? goodputsim::tools::FitAndWrite(argv[1])
                                  : absl::InvalidArgumentError("Usage: fit_serving BUILTIN_FOLDER");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
