#include "scenarios/calibrate/constant_fit.h"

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
  const Presets megatron = {"megatron_core", "megatron_lm"};
  const Presets pytorch = {"pytorch"};
  const std::string kernels = "cluster.accelerator.kernels.";
  const std::string framework = "job.framework.";
  // Path, presets, prior, spread, min, max. With the losses of its shape, no matmul can beat the
  // best rate that has been measured on its accelerator.
  return {
      {kernels + "matmul_efficiency", ampere, 0.85, 0.06, 0.6, 0.9},
      {kernels + "matmul_efficiency", hopper, 0.72, 0.08, 0.55, 0.82},
      {kernels + "matmul_efficiency", {"b200"}, 0.6, 0.12, 0.4, 0.79},
      {kernels + "matmul_efficiency", {"gb200"}, 0.6, 0.12, 0.4, 0.76},
      {kernels + "narrow_matmul_efficiency", hopper, 0.66, 0.08, 0.45, 0.73},
      {kernels + "narrow_matmul_efficiency", {"b200"}, 0.6, 0.12, 0.4, 0.78},
      {kernels + "narrow_matmul_efficiency", {"gb200"}, 0.6, 0.12, 0.4, 0.76},
      {kernels + "attention_efficiency", hopper, 0.58, 0.15, 0.3, 0.75},
      {kernels + "attention_efficiency", blackwell, 0.5, 0.15, 0.3, 0.72},
      {kernels + "portable_attention_efficiency", ampere, 0.45, 0.25, 0.2, 0.7},
      {kernels + "portable_attention_efficiency", hopper, 0.25, 0.25, 0.1, 0.45},
      {kernels + "memory_efficiency", ampere, 0.8, 0.1, 0.55, 0.93},
      {kernels + "memory_efficiency", hopper, 0.8, 0.1, 0.55, 0.93},
      {kernels + "memory_efficiency", blackwell, 0.72, 0.15, 0.45, 0.93},
      // A tile's start and end take about as long on each, while the work between gets faster.
      {kernels + "matmul_ramp", ampere, 128, 0.6, 16, 2048},
      {kernels + "matmul_ramp", hopper, 256, 0.6, 16, 2048},
      {kernels + "matmul_ramp", blackwell, 512, 0.6, 16, 2048},
      {kernels + "attention_ramp", all, 256, 0.6, 32, 1024},
      {kernels + "slow_device_share", all, 1e-4, 0.7, 1e-5, 1e-2},
      {kernels + "slow_device_delay", all, 0.15, 0.4, 0.02, 0.25},
      {framework + "launch_time", core, 30e-6, 0.5, 5e-6, 200e-6},
      {framework + "launch_time", legacy, 60e-6, 0.5, 5e-6, 200e-6},
      {framework + "routing_time", all, 2e-3, 0.7, 1e-4, 8e-3},
      {framework + "elementwise_traffic", core, 1.3, 0.3, 1, 4},
      {framework + "elementwise_traffic", legacy, 1.8, 0.3, 1, 4},
      {framework + "elementwise_traffic", pytorch, 2, 0.3, 1, 4},
      {framework + "weight_traffic", megatron, 4, 0.6, 0.5, 24},
      {framework + "weight_traffic", pytorch, 8, 0.6, 0.5, 32},
      {framework + "loss_traffic", megatron, 36, 0.4, 6, 60},
      {framework + "loss_traffic", pytorch, 20, 0.4, 6, 60},
      {framework + "overlap_slowdown", megatron, 0.15, 0.6, 0.02, 0.7},
      {framework + "overlap_slowdown", pytorch, 0.2, 0.6, 0.02, 0.7},
      {framework + "tensor_overlap_slowdown", all, 0.4, 0.5, 0.05, 1},
      {framework + "handoff_time", all, 300e-6, 0.7, 10e-6, 2e-3},
      {framework + "step_overhead", all, 20e-3, 0.7, 1e-3, 0.2},
  };
}

}  // namespace goodputsim::scenarios
