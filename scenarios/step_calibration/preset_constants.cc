#include "scenarios/step_calibration/preset_constants.h"

#include <string>

namespace goodputsim::scenarios {

std::vector<Constant> PresetConstants() {
  using Presets = std::vector<std::string>;
  const Presets all;
  const Presets ampere = {"a100-40gb", "a100-80gb"};
  const Presets hopper = {"h100-sxm", "h200", "h800"};
  const Presets blackwell = {"b200", "gb200"};
  const Presets core = {"megatron_core"};
  const Presets legacy = {"megatron_lm"};
  const Presets pytorch = {"pytorch"};
  const std::string kernels = "cluster.accelerator.kernels.";
  const std::string framework = "job.framework.";
  // Path, presets, prior, spread, min, max. With the losses of its shape, no matmul can beat the
  // best rate that has been measured on its accelerator.
  return {
      {kernels + "matmul_efficiency", ampere, 0.85, 0.06, 0.6, 0.9},
      {kernels + "matmul_efficiency", hopper, 0.74, 0.06, 0.55, 0.82},
      {kernels + "matmul_efficiency", {"b200"}, 0.68, 0.06, 0.5, 0.79},
      {kernels + "matmul_efficiency", {"gb200"}, 0.68, 0.06, 0.5, 0.76},
      {kernels + "narrow_matmul_efficiency", hopper, 0.66, 0.06, 0.45, 0.73},
      {kernels + "narrow_matmul_efficiency", {"b200"}, 0.66, 0.06, 0.45, 0.78},
      {kernels + "narrow_matmul_efficiency", {"gb200"}, 0.66, 0.06, 0.45, 0.76},
      {kernels + "attention_efficiency", hopper, 0.58, 0.15, 0.3, 0.75},
      {kernels + "attention_efficiency", blackwell, 0.52, 0.15, 0.3, 0.72},
      {kernels + "portable_attention_efficiency", ampere, 0.45, 0.25, 0.2, 0.7},
      {kernels + "portable_attention_efficiency", hopper, 0.25, 0.25, 0.1, 0.45},
      {kernels + "memory_efficiency", all, 0.8, 0.1, 0.55, 0.93},
      {kernels + "matmul_ramp", all, 128, 0.6, 16, 1024},
      {kernels + "attention_ramp", all, 256, 0.6, 32, 1024},
      {kernels + "latency", all, 4e-6, 0.4, 1e-6, 15e-6},
      {kernels + "speed_spread", all, 0.008, 0.7, 0.001, 0.03},
      {framework + "launch_time", core, 30e-6, 0.5, 5e-6, 150e-6},
      {framework + "launch_time", legacy, 50e-6, 0.5, 5e-6, 150e-6},
      {framework + "launch_time", pytorch, 30e-6, 0.5, 5e-6, 150e-6},
      {framework + "routing_time", all, 1e-3, 0.7, 1e-4, 5e-3},
      {framework + "elementwise_traffic", core, 1.3, 0.3, 1, 4},
      {framework + "elementwise_traffic", legacy, 1.8, 0.3, 1, 4},
      {framework + "elementwise_traffic", pytorch, 2, 0.3, 1, 4},
      {framework + "weight_traffic", core, 3, 0.6, 0.5, 24},
      {framework + "weight_traffic", legacy, 8, 0.6, 0.5, 24},
      {framework + "weight_traffic", pytorch, 8, 0.6, 0.5, 32},
      {framework + "overlap_slowdown", all, 0.15, 0.6, 0.02, 0.7},
      {framework + "tensor_overlap_slowdown", all, 0.4, 0.5, 0.05, 1},
      {framework + "handoff_time", core, 100e-6, 0.7, 10e-6, 3e-3},
      {framework + "handoff_time", legacy, 300e-6, 0.7, 10e-6, 3e-3},
      {framework + "step_overhead", all, 10e-3, 0.8, 1e-3, 0.2},
  };
}

}  // namespace goodputsim::scenarios
