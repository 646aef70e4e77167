#include "scenarios/calibrate/kernel_fit.h"

#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "scenarios/builtin/builtin.h"
#include "scenarios/calibrate/least_squares.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/comparison.h"
#include "scenarios/simulate/step/conditions.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kKernelNoise = 0.04;

// The columns that give a shape, and their values where the row has them.
using KernelShape = std::map<std::string, double>;

double KernelSeconds(const std::string& kind, Precision precision, const KernelShape& shape,
                     const schema::Accelerator& described) {
  const workloads::Accelerator accelerator = AcceleratorOf(described);
  if (kind.starts_with("copy")) return shape.at("bytes") / described.host_bandwidth();
  if (kind.starts_with("matmul")) {
    return accelerator.MatmulSeconds({shape.at("m"), shape.at("n"), shape.at("k")}, precision);
  }
  if (!kind.starts_with("attention")) return accelerator.MemoryBoundSeconds(shape.at("bytes"));
  const auto kernels = ChoiceOf<AttentionKernels>(kind.substr(kind.rfind('_') + 1));
  const double head_dim = shape.at("head_dim");
  if (absl::StrContains(kind, "decode")) {
    return accelerator.AttentionDecodeSeconds(
        {shape.at("batch") * shape.at("kv_heads"), shape.at("key_tokens"), head_dim}, precision,
        kernels);
  }
  const workloads::AttentionShape causal = {
      shape.at("batch") * shape.at("query_tokens") * shape.at("heads"), shape.at("key_tokens") / 2,
      head_dim, head_dim};
  return absl::StrContains(kind, "backward")
             ? accelerator.AttentionBackwardSeconds(causal, precision, kernels)
             : accelerator.AttentionForwardSeconds(causal, precision, kernels);
}

}  // namespace

absl::StatusOr<std::vector<TimedKernel>> TimedKernels() {
  const std::string name = "data/kernel_times.csv";
  ASSIGN_OR_RETURN(const Table table, Table::Parse(BuiltinFiles().at(name), name, {"time_us"}));
  std::map<KernelShape, size_t> shape_numbers;
  std::vector<TimedKernel> kernels;
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto cell = [&](const char* column) { return table.cell(row, *table.Find(column)); };
    if (cell("time_us").empty()) continue;  // The power drawn when idle.
    KernelShape shape;
    for (const char* column : {"m", "n", "k", "batch", "query_tokens", "key_tokens", "heads",
                               "kv_heads", "head_dim", "bytes"}) {
      if (cell(column).empty()) continue;
      ASSIGN_OR_RETURN(shape[column], table.Number(row, *table.Find(column)));
    }
    ASSIGN_OR_RETURN(const double microseconds, table.Number(row, *table.Find("time_us")));
    const std::string kind(cell("kernel"));
    const auto precision = ChoiceOf<Precision>(cell("precision"));
    kernels.push_back(
        {.id = absl::StrCat(kind, " ", cell("precision"), " ",
                            absl::StrJoin(shape, " ", absl::PairFormatter("="))),
         .kind = kind,
         .left_out = shape_numbers.try_emplace(shape, shape_numbers.size()).first->second % 3 == 2,
         .seconds = microseconds * 1e-6,
         .predict = [=](const schema::Accelerator& accelerator) {
           return KernelSeconds(kind, precision, shape, accelerator);
         }});
  }
  return kernels;
}

absl::StatusOr<schema::Scenario> TimedScenario() {
  return ParseScenario(absl::StrCat("cluster: {accelerator: ", kTimedAccelerator, "}"));
}

std::vector<Constant> KernelConstants() {
  const std::string kernels = "cluster.accelerator.kernels.";
  return {
      {kernels + "matmul_efficiency", {}, 0.7, 0.3, 0.3, 1},
      {kernels + "narrow_matmul_efficiency", {}, 0.7, 0.3, 0.3, 1},
      {kernels + "matmul_ramp", {}, 64, 0.5, 1, 1024},
      {kernels + "attention_efficiency", {}, 0.6, 0.3, 0.1, 1},
      {kernels + "flash2_attention_efficiency", {}, 0.35, 0.3, 0.1, 1},
      {kernels + "attention_ramp", {}, 128, 0.5, 1, 1024},
      {kernels + "memory_efficiency", {}, 0.8, 0.3, 0.3, 1},
      {kernels + "latency", {}, 3e-6, 0.5, 1e-7, 1e-4},
  };
}

std::vector<double> FitKernels(std::span<const TimedKernel> kernels, schema::Scenario timed) {
  const std::vector<Constant> constants = KernelConstants();
  std::vector<double> start;
  start.reserve(constants.size());
  for (const Constant& constant : constants) start.push_back(std::log(constant.prior));
  std::vector<double> values = LeastSquares(start, [&](std::span<const double> logs) {
    std::vector<double> terms;
    for (size_t j = 0; j < constants.size(); ++j) {
      constants[j].SetIn(timed, std::exp(logs[j]));
      terms.push_back((logs[j] - start[j]) / constants[j].spread);
    }
    for (const TimedKernel& kernel : kernels) {
      if (kernel.left_out) continue;
      const double predicted_s = kernel.predict(timed.cluster().accelerator());
      terms.push_back(RobustTerm(std::log(predicted_s / kernel.seconds) / kKernelNoise));
    }
    return terms;
  });
  for (double& value : values) value = std::exp(value);
  return values;
}

schema::Accuracy CompareKernels(std::span<const TimedKernel> kernels,
                                const schema::Accelerator& accelerator) {
  schema::Accuracy accuracy;
  accuracy.set_name("Kernels, left out of the fit");
  std::vector<double> all;
  std::map<std::string, std::vector<double>> by_kind;
  for (const TimedKernel& kernel : kernels) {
    if (!kernel.left_out) continue;
    schema::Accuracy::Point& point = *accuracy.add_points();
    point.set_id(kernel.id);
    point.set_series(kernel.kind);
    point.set_predicted_s(kernel.predict(accelerator));
    point.set_measured_s(kernel.seconds);
    by_kind[kernel.kind].push_back(all.emplace_back(point.predicted_s() / kernel.seconds - 1));
  }
  *accuracy.add_slices() = SummariseErrors("all", "all", all);
  for (const auto& [kind, errors] : by_kind) {
    *accuracy.add_slices() = SummariseErrors("kernel", kind, errors);
  }
  return accuracy;
}

}  // namespace goodputsim::scenarios
