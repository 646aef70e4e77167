// Kernel constants from kernels that were timed alone, in builtin/data/kernel_times.csv.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/calibrate/constant_fit.h"
#include "scenarios/schema/validation.pb.h"

namespace goodputsim::scenarios {

// The preset on which they were timed.
inline constexpr char kTimedAccelerator[] = "h200";

struct TimedKernel {
  std::string id;
  std::string kind;  // "matmul", "attention_forward_cudnn".
  // Every third shape in file order, in all its precisions and kernels. No fit sees these.
  bool left_out = false;
  double seconds = 0;
  std::function<double(const schema::Accelerator&)> predict;
};

absl::StatusOr<std::vector<TimedKernel>> TimedKernels();

// A scenario that holds only kTimedAccelerator, as shipped.
absl::StatusOr<schema::Scenario> TimedScenario();

std::vector<Constant> KernelConstants();

// The values of KernelConstants that suit the kernels that are not left out.
std::vector<double> FitKernels(std::span<const TimedKernel> kernels, schema::Scenario timed);

// Errors of the left-out kernels, in all (the first slice) and by kind.
schema::Accuracy CompareKernels(std::span<const TimedKernel> kernels,
                                const schema::Accelerator& accelerator);

}  // namespace goodputsim::scenarios
