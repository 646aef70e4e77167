#include "scenarios/calibrate/constant_fit.h"

#include <string>

namespace goodputsim::scenarios {

std::vector<Constant> PresetConstants() {
  using Presets = std::vector<std::string>;
  const Presets all;
  const Presets ampere = {"a100-40gb", "a100-80gb"};
  const Presets hopper = {"h100-sxm", "h200", "h800"};
  const Presets core = {"megatron_core"};
  const Presets legacy = {"megatron_lm"};
  const Presets megatron = {"megatron_core", "megatron_lm"};
  const Presets eager = {"pytorch", "deepspeed"};
  const Presets transformers = {"huggingface"};
  const Presets any_torch = {"pytorch", "deepspeed", "torchtitan", "huggingface"};
  const Presets plain_tensors = {"megatron_core", "megatron_lm", "pytorch", "deepspeed",
                                 "huggingface"};
  const std::string kernels = "cluster.accelerator.kernels.";
  const std::string framework = "job.framework.";
  // Path, presets, prior, spread, min, max.
  return {
      {kernels + "step_speed", ampere, 1, 0.1, 0.6, 1.4},
      {kernels + "step_speed", hopper, 1, 0.06, 0.6, 1.4},
      // Their best rates are those of short bursts, which their power limits do not sustain.
      {kernels + "step_speed", {"b200"}, 0.9, 0.1, 0.6, 1.4},
      {kernels + "step_speed", {"gb200"}, 0.9, 0.1, 0.6, 1.4},
      {kernels + "step_speed", {"mi300x"}, 1, 0.1, 0.6, 1.4},
      // These kernels reach a little over a quarter of a matmul's rate where they are Triton's, as
      // PyTorch's are on ROCm, and a half on Ampere, whose instructions Triton uses fully.
      {kernels + "flash2_attention_efficiency", {"mi300x"}, 0.13, 0.4, 0.05, 0.6},
      {kernels + "portable_attention_efficiency", ampere, 0.38, 0.1, 0.15, 0.7},
      {kernels + "portable_attention_efficiency", hopper, 0.2, 0.2, 0.08, 0.45},
      {kernels + "portable_attention_efficiency", {"b200", "gb200"}, 0.16, 0.3, 0.04, 0.45},
      {framework + "launch_time", core, 30e-6, 0.5, 5e-6, 300e-6},
      {framework + "launch_time", legacy, 70e-6, 0.4, 5e-6, 300e-6},
      {framework + "launch_time", any_torch, 70e-6, 0.4, 5e-6, 300e-6},
      {framework + "routing_time", all, 1.5e-3, 0.5, 1e-4, 20e-3},
      // The others have a grouped matmul, with one launch for all experts.
      {framework + "expert_launch_time",
       {"megatron_core", "megatron_lm", "deepspeed", "huggingface"},
       60e-6,
       0.7,
       1e-6,
       1e-3},
      {framework + "routing_traffic", all, 2, 0.3, 1, 10},
      {framework + "elementwise_traffic", core, 1.4, 0.2, 1, 6},
      {framework + "elementwise_traffic", legacy, 1.8, 0.2, 1, 6},
      {framework + "elementwise_traffic", {"pytorch", "torchtitan"}, 2.2, 0.2, 1, 6},
      {framework + "elementwise_traffic", {"deepspeed"}, 2.8, 0.3, 1, 8},
      {framework + "elementwise_traffic", transformers, 4, 0.3, 1, 10},
      {framework + "weight_traffic", megatron, 5, 0.5, 0.5, 40},
      {framework + "weight_traffic", eager, 12, 0.4, 0.5, 40},
      // FSDP2 copies weights out of its gathers, and gradients into its reductions.
      {framework + "weight_traffic", {"torchtitan"}, 20, 0.3, 0.5, 60},
      // A cast each way, and the sum of fp32 gradients.
      {framework + "weight_traffic", transformers, 24, 0.3, 0.5, 60},
      {framework + "loss_traffic", all, 40, 0.3, 6, 120},
      {framework + "gradient_traffic", all, 12, 0.6, 0.5, 60},
      {framework + "overlap_slowdown", core, 0.15, 0.6, 0.01, 1},
      {framework + "overlap_slowdown", legacy, 0.4, 0.25, 0.01, 1},
      // Plain PyTorch leaves no multiprocessors free for NCCL's kernels.
      {framework + "overlap_slowdown", any_torch, 0.4, 0.25, 0.01, 1},
      {framework + "tensor_overlap_slowdown", all, 0.4, 0.5, 0.02, 1},
      {framework + "tensor_network_delay", all, 0.5, 0.3, 0.01, 5},
      // Its routes are hashed, and collide.
      {"cluster.nic.transport.step_efficiency", {"roce"}, 0.7, 0.25, 0.2, 1},
      {framework + "blocking_time", all, 20e-6, 0.6, 1e-6, 500e-6},
      {framework + "handoff_time", all, 300e-6, 0.7, 10e-6, 5e-3},
      {framework + "step_overhead", plain_tensors, 10e-3, 0.5, 1e-3, 0.3},
      // Its host tokenises the batch, and steps through every weight as a DTensor. The prior is
      // tight, as its only short steps ran on cards whose power limits are not stated.
      {framework + "step_overhead", {"torchtitan"}, 50e-3, 0.1, 1e-3, 0.3},
      {framework + "sync_time", all, 3e-3, 0.7, 1e-5, 0.1},
  };
}

}  // namespace goodputsim::scenarios
