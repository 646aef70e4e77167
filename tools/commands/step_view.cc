#include "tools/commands/views.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "scenarios/schema/choices.h"
#include "scenarios/schema/parts.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/simulate/step/training_method.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

// Less would print as 0.0%.
constexpr double kLeastShownShare = 0.0005;

using Parts = std::vector<std::pair<std::string, double>>;

std::string PartsTable(const Parts& parts, double whole, std::string (*format)(double),
                       const Style& style) {
  TextTable table({}, "lrrl");
  for (const auto& [name, value] : parts) {
    if (value <= whole * kLeastShownShare) continue;
    table.Add({name, format(value), FormatPercent(value / whole), Bar(value / whole)});
  }
  return table.Render(style);
}

// "7, 8 on 14 stages, 7".
std::string RunLengths(const google::protobuf::RepeatedField<int64_t>& values) {
  std::vector<std::string> runs;
  for (int first = 0, end = 0; first < values.size(); first = end) {
    while (end < values.size() && values[end] == values[first]) ++end;
    runs.push_back(end - first == 1 ? absl::StrCat(values[first])
                                    : absl::StrCat(values[first], " on ", end - first, " stages"));
  }
  return absl::StrJoin(runs, ", ");
}

// Empty for the usual Adam.
std::string OptimizerLine(const schema::Job& job) {
  std::vector<std::string> notes;
  if (job.has_optimizer()) notes.push_back(job.optimizer());
  if (job.sgd_momentum()) notes.emplace_back("with momentum");
  if (scenarios::IsPure16Bit(job)) notes.emplace_back("no master weights");
  if (job.master_remainders()) notes.emplace_back("master weights as remainders");
  if (job.has_optimizer_precision()) notes.push_back(job.optimizer_precision() + " moments");
  if (job.optimizer_in_backward()) notes.emplace_back("within the backward pass");
  return notes.empty() ? "" : "\noptimizer: " + absl::StrJoin(notes, ", ");
}

std::string LayoutLines(const schema::Result& result) {
  const schema::Job& job = result.scenario().job();
  const schema::Parallelism& degrees = job.parallelism();
  std::string text = Counted(result.ranks(), "rank", "ranks") + ": ";
  for (const auto& [name, degree] :
       {std::pair("tensor", degrees.tensor()), std::pair("context", degrees.context()),
        std::pair("pipeline", degrees.pipeline())}) {
    if (degree > 1) absl::StrAppend(&text, name, " ", degree, " x ");
  }
  absl::StrAppend(&text, "data ", degrees.data());
  if (degrees.expert() > 1) absl::StrAppend(&text, ", expert ", degrees.expert());
  const int64_t microbatches = result.step().microbatches();
  if (microbatches > 0) {
    absl::StrAppend(&text, "; ", Counted(microbatches, "microbatch", "microbatches"));
  }
  if (degrees.pipeline() > 1 && !scenarios::KindOf(job).opaque) {
    absl::StrAppend(&text, ", ", job.schedule());
    if (degrees.virtual_stages() > 1) {
      absl::StrAppend(&text, " with ", degrees.virtual_stages(), " virtual stages");
    }
  }
  if (result.has_model()) {
    const schema::ModelResult& model = result.model();
    absl::StrAppend(&text, "\n", FormatLargeCount(static_cast<double>(model.parameters())),
                    " parameters");
    if (model.active_parameters() != model.parameters()) {
      absl::StrAppend(&text, ", ", FormatLargeCount(static_cast<double>(model.active_parameters())),
                      " active");
    }
    if (model.has_prediction_parameters()) {
      absl::StrAppend(&text, ", and ",
                      FormatLargeCount(static_cast<double>(model.prediction_parameters())),
                      " more for multi-token prediction");
    }
    if (model.has_trained_parameters()) {
      absl::StrAppend(&text, "; frozen",
                      scenarios::ChoiceOf<scenarios::BasePrecision>(job.lora().base_precision()) ==
                              scenarios::BasePrecision::kUnquantised
                          ? ""
                          : absl::StrCat(" and ", job.lora().base_precision()),
                      ", with ", FormatLargeCount(static_cast<double>(model.trained_parameters())),
                      " trained in adapters of rank ", job.lora().rank());
    }
    if (degrees.pipeline() > 1) {
      absl::StrAppend(&text, "; layers per stage: ", RunLengths(result.step().layers_per_stage()));
    }
  }
  return Wrap(text + OptimizerLine(job), 2);
}

std::string BreakdownTable(const schema::StepResult& step, const Style& style) {
  Parts parts;
  for (const schema::Part& part : scenarios::PartsOf(step.breakdown_s()))
    parts.emplace_back(part.label(), part.seconds());
  return PartsTable(parts, step.time_s(), FormatSeconds, style);
}

std::string FiguresTable(const schema::StepResult& step, const Style& style) {
  const schema::StepResult::CriticalPath& path = step.critical_path_s();
  TextTable table;
  table.Add({"critical path", absl::StrCat("compute ", FormatSeconds(path.compute()),
                                           ", communication ", FormatSeconds(path.communication()),
                                           ", coordination ", FormatSeconds(path.coordination()))});
  const schema::StepResult::Breakdown& parts = step.breakdown_s();
  const bool computes = parts.compute() + parts.recompute() + parts.optimizer() > 0;
  table.Add({"scaling efficiency", computes
                                       ? absl::StrCat(FormatPercent(step.scaling_efficiency()),
                                                      "; communication to compute ",
                                                      FormatNumber(step.comm_to_compute_ratio()))
                                       : "none: the job does not compute"});
  if (step.healthy_time_s() != step.time_s()) {
    table.Add({"without conditions", FormatSeconds(step.healthy_time_s())});
  }
  if (step.sampled_steps() > 1) {
    table.Add({"jitter",
               absl::StrCat("mean of ", FormatCount(step.sampled_steps()),
                            " steps, standard deviation ", FormatSeconds(step.time_stddev_s()))});
  }
  if (step.approximate()) {
    table.Add({"contention", "simulated to about 0.5% of the step; --no-fold is exact but slower"},
              Tone::kDim);
  }
  if (step.dropped_token_fraction() > 0) {
    table.Add({"dropped tokens", FormatPercent(step.dropped_token_fraction())});
  }
  if (step.has_error_band()) {
    const schema::StepResult::ErrorBand& band = step.error_band();
    table.Add({"error band", absl::StrCat(FormatSeconds(band.low_s()), " to ",
                                          FormatSeconds(band.high_s()), " for 9 in 10 real runs",
                                          band.nearest_run().empty() ? "" : "; nearest measured: ",
                                          band.nearest_run())});
  }
  if (!step.flop_formula().empty()) table.Add({"MFU counts", step.flop_formula()}, Tone::kDim);
  return table.Render(style);
}

std::string FleetLawLines(const schema::StepResult& step, const Style& style) {
  const schema::StepResult::FleetLaw& law = step.fleet_law();
  std::string text = absl::StrCat(
      "compute ", FormatSeconds(law.compute_s()), " + comm ", FormatSeconds(law.comm_s()),
      " + sync ", FormatSeconds(law.sync_s()), " - overlap ", FormatSeconds(law.overlap_s()), " = ",
      FormatSeconds(law.time_s()), "\nsimulated ", FormatSeconds(step.time_s()));
  if (law.differs_because().empty()) {
    absl::StrAppend(&text, ", the same within 0.1%");
  } else if (law.time_s() > 0) {
    absl::StrAppendFormat(&text, " (%+.1f%%)", 100 * (step.time_s() / law.time_s() - 1));
  }
  if (step.bubble_fraction() > 0 || law.bubble_fraction() > 0) {
    absl::StrAppend(&text, "; bubble ", FormatPercent(step.bubble_fraction()), ", by its form ",
                    FormatPercent(law.bubble_fraction()));
  }
  if (!law.differs_because().empty()) {
    absl::StrAppend(&text, "\nThey differ because ", absl::StrJoin(law.differs_because(), "; "),
                    ".");
  }
  return absl::StrCat("\n", style.Bold("Fleet Law"), "\n", Wrap(text, 2));
}

}  // namespace

std::string StepHeadline(const schema::Result& result) {
  const schema::StepResult& step = result.step();
  std::string text = FormatSeconds(step.time_s());
  if (step.has_error_band()) {
    absl::StrAppend(&text, " (", FormatSeconds(step.error_band().low_s()), " to ",
                    FormatSeconds(step.error_band().high_s()), ")");
  }
  if (step.mfu() > 0) absl::StrAppend(&text, ", ", FormatPercent(step.mfu()), " MFU");
  if (step.tokens_per_s() > 0) {
    absl::StrAppend(&text, ", ", FormatLargeCount(step.tokens_per_s()), " tokens/s");
  }
  if (scenarios::KindOf(result.scenario().job()).opaque && step.time_s() == step.healthy_time_s()) {
    return absl::StrCat(text, ", as given");
  }
  return absl::StrCat(text, ", bound by ", step.bottleneck());
}

std::string MemoryHeadline(const schema::Result& result) {
  const schema::MemoryResult& memory = result.memory();
  if (!result.has_model()) return "";
  return absl::StrCat(
      FormatBinaryBytes(memory.peak_bytes()), " of ", FormatBinaryBytes(memory.capacity_bytes()),
      scenarios::Is(memory.verdict(), scenarios::MemoryVerdict::kTight)
          ? ": TIGHT, within the model's error"
      : memory.fits()
          ? ": fits"
          : absl::StrCat(": DOES NOT FIT, by ",
                         FormatBinaryBytes(memory.peak_bytes() - memory.capacity_bytes())),
      memory.has_node_host_bytes()
          ? absl::StrCat("; each host also needs ", FormatBinaryBytes(memory.node_host_bytes()))
          : "");
}

std::string StepView(const schema::Result& result, const Style& style) {
  const schema::StepResult& step = result.step();
  if (scenarios::KindOf(result.scenario().job()).opaque && step.time_s() == step.healthy_time_s())
    return "";
  return absl::StrCat(style.Bold("Where a step goes"), "\n", LayoutLines(result), "\n",
                      BreakdownTable(step, style), "\n", FiguresTable(step, style),
                      step.has_fleet_law() ? FleetLawLines(step, style) : "");
}

std::string MemoryView(const schema::Result& result, const Style& style) {
  const schema::MemoryResult& memory = result.memory();
  if (memory.peak_microbatches_in_flight() == 0) return "";
  const std::string in_flight = Wrap(absl::StrFormat("microbatches in flight at the peak: %.6g",
                                                     memory.peak_microbatches_in_flight()),
                                     2);
  if (!result.has_model()) return absl::StrCat(style.Bold("Memory"), "\n", in_flight);
  const schema::MemoryResult::Breakdown& parts = memory.breakdown_bytes();
  std::string text = absl::StrCat(
      style.Bold(memory.stages_size() > 1
                     ? absl::StrCat("Memory on the fullest rank, in stage ", memory.stage())
                     : "Memory on the fullest rank"),
      "\n",
      PartsTable({{"weights", parts.weights()},
                  {"gradients", parts.gradients()},
                  {"optimizer state", parts.optimizer()},
                  {"activations", parts.activations()},
                  {"buffers", parts.buffers()}},
                 memory.peak_bytes(), FormatBinaryBytes, style),
      Wrap(absl::StrCat(FormatBinaryBytes(memory.allocated_bytes()), " allocated in the ",
                        memory.peak_in(), ", ", FormatBinaryBytes(memory.reserved_bytes()),
                        " reserved, ", FormatBinaryBytes(memory.peak_bytes()), " with the runtime"),
           2),
      in_flight);
  if (memory.has_host_bytes()) {
    absl::StrAppend(
        &text, Wrap(absl::StrCat("host memory for the offloaded ",
                                 absl::StrJoin(result.scenario().job().offload(), " and "), ": ",
                                 FormatBinaryBytes(memory.host_bytes()), " for a rank, up to ",
                                 FormatBinaryBytes(memory.node_host_bytes()), " on a node"),
                    2));
  }
  for (const std::string& remedy : memory.remedies()) {
    absl::StrAppend(&text, Wrap(absl::StrCat("would fit with ", remedy), 2));
  }
  return text;
}

}  // namespace goodputsim::tools
