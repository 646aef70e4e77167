// Mamba-2 (Dao and Gu, 2024) and Gated DeltaNet (Yang et al., 2024): a projection, a short
// convolution, a scan, a gated norm and a projection back.
//
// The scan cuts a sequence into chunks. Within one it works as attention does, and between them it
// passes on a state, which goes through memory. The backward pass works the states out again.
// Neither has been timed here: both run as Triton kernels, and are given the rate of Triton's
// attention.
//
// Tensor ranks divide the heads. Context ranks trade sequence for heads, whatever the job's
// context_exchange says.
#include <algorithm>

#include "workloads/layers/layer_writer.h"

namespace goodputsim::workloads {
namespace {

constexpr double kScanKernels = 5;
// Twice the forward pass's work, and that work once more.
constexpr double kScanBackwardPasses = 3;
constexpr double kFp32StateBytes = 4;

// With more ranks than key heads, each rank keeps a copy of one.
Recurrence ShareOf(Recurrence mixer, int ranks) {
  mixer.heads /= ranks;
  mixer.key_heads = std::max(1, mixer.key_heads / ranks);
  return mixer;
}

// For each token.
struct ScanCost {
  double flops;
  double values;       // Read or written, apart from states.
  double state_bytes;  // Written once and read once.
};

ScanCost CostOfScan(const Recurrence& mixer, double chunk, double value_bytes) {
  const double values = mixer.value_width();
  const double states = mixer.state_values() / chunk;
  if (!mixer.delta_rule) {
    // Each chunk's own state is made in fp32, and the running one in 16 bits.
    return {mixer.StateFlopsPerToken() + 2 * chunk * (mixer.key_width() + values),
            3 * values + 4 * mixer.key_width(), states * (kFp32StateBytes + value_bytes)};
  }
  // Each head solves for its own corrected keys and values, which go through memory too.
  const double keys = static_cast<double>(mixer.heads) * mixer.key_dim;
  return {mixer.StateFlopsPerToken() + chunk * (6 * keys + 4 * values), 7 * keys + 6 * values,
          states * value_bytes};
}

void WriteScan(const Recurrence& mixer, LayerWriter& layer) {
  const TransformerJob& job = layer.job;
  const Accelerator& device = job.accelerator;
  const double tokens = layer.tokens();
  const ScanCost cost =
      CostOfScan(mixer, std::min(mixer.chunk, job.sequence_length), layer.value_bytes);
  const double rate =
      device.peak(device.Wide(job.precision)) * device.portable_attention_efficiency;
  const double bytes = tokens * (cost.values * layer.value_bytes + 2 * cost.state_bytes);
  const Work scan = {Overlapped(layer.TensorKernels(tokens * cost.flops / rate).seconds,
                                layer.MemoryBound(bytes, kScanKernels).seconds),
                     kScanKernels};
  // Mamba-2 runs its convolution again; the delta rule keeps that output, and each chunk's solve.
  const double saved_width =
      mixer.delta_rule ? mixer.conv_width() + 1.0 * mixer.heads * mixer.chunk : 0;
  Operator& op = layer.Add({.forward = scan,
                            .input_gradient = kScanBackwardPasses * scan,
                            .saved_bytes = tokens * saved_width * layer.value_bytes});
  if (layer.layout.context > 1) {
    // Every context rank needs a key head, so too few are sent as copies.
    Recurrence sent = mixer;
    sent.key_heads = std::max(mixer.key_heads, layer.layout.context);
    layer.AddContextAllToAlls(sent.input_width(), mixer.value_width(), op);
  }
  // The states with their gradients, and the gradient of all that the projection gave.
  layer.working_bytes =
      std::max(layer.working_bytes,
               tokens * (2 * cost.state_bytes + mixer.input_width() * layer.value_bytes));
}

}  // namespace

void WriteRecurrence(const Recurrence& whole, LayerWriter& layer) {
  const Recurrence mixer = ShareOf(whole, layer.layout.tensor);
  const double bytes = layer.tokens() * layer.value_bytes;
  layer.Norm();
  Operator& input =
      layer.ColumnLinear(layer.model.hidden, mixer.input_width(), layer.job.precision);
  layer.KeepOutput(1, layer.tokens() * mixer.input_width(), input);
  const double conv_bytes = bytes * mixer.conv_width();
  layer.Hold(mixer.conv_width() * mixer.conv);
  layer.Add({.forward = layer.MemoryBound(2 * conv_bytes),
             .input_gradient = layer.MemoryBound((mixer.delta_rule ? 3 : 5) * conv_bytes),
             .saved_bytes = bytes * mixer.input_width()});
  WriteScan(mixer, layer);
  const double output_bytes = bytes * mixer.value_width();
  layer.Add({.forward = layer.MemoryBound(3 * output_bytes),
             .input_gradient = layer.MemoryBound(5 * output_bytes),
             .saved_bytes = output_bytes});
  layer.RowLinear(mixer.value_width(), Projection::kOther);
  layer.Residual();
}

}  // namespace goodputsim::workloads
