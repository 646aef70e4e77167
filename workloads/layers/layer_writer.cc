#include "workloads/layers/layer_writer.h"

#include <algorithm>
#include <cmath>

namespace goodputsim::workloads {
namespace {

// Megatron pads each rank's slice of the vocabulary to a multiple of this.
constexpr double kVocabMultiple = 128;
// Kernels that exchange tokens beside compute keep multiprocessors to themselves: 20 of 132 in the
// DeepSeek-V3 report.
constexpr double kExchangeShare = 20.0 / 132;
// What a compiler leaves of the memory traffic that fully fused kernels would avoid.
constexpr double kUnfusedShareWhenCompiled = 0.25;

}  // namespace

LayerWriter::LayerWriter(const TransformerJob& job, const Strategy& strategy)
    : job(job),
      model(job.model),
      strategy(strategy),
      layout(strategy.layout),
      value_bytes(StoredBytes(job.precision)) {
  operators.reserve(24);
}

double LayerWriter::tokens() const {
  return static_cast<double>(job.micro_batch) * job.sequence_length / layout.context;
}

double LayerWriter::own_tokens() const {
  return job.sequence_parallel ? tokens() / layout.tensor : tokens();
}

double LayerWriter::vocab() const {
  return std::ceil(model.vocab / (kVocabMultiple * layout.tensor)) * kVocabMultiple;
}

bool LayerWriter::autocasts() const {
  return job.mixed_precision() == MixedPrecision::kAutocast && value_bytes < 4;
}

bool LayerWriter::tensor_leaves_domain() const {
  return layout.tensor > 1 && layout.tensor * layout.Stride(Axis::kTensor) > job.scale_up_domain;
}

// Matmul and collective are cut into one slice for each rank, and one slice has no partner. The
// kernels that do so write into their peers' memory, which they reach only within a domain.
double LayerWriter::TensorCover(int ranks) const {
  return strategy.overlap.tensor && !tensor_leaves_domain() ? 1 - 1.0 / ranks : 0;
}

Work LayerWriter::TensorKernels(double seconds, double kernels) const {
  const bool lends = strategy.overlap.expert && layout.expert > 1 && strategy.microbatches > 1;
  return {seconds / job.accelerator.step_speed / (lends ? 1 - kExchangeShare : 1), kernels};
}

Work LayerWriter::Matmul(const MatmulShape& shape, Precision precision) const {
  const double factor = job.framework.matmul_time_factor *
                        (OperandBytes(precision) < 2 ? job.framework.narrow_time_factor : 1);
  return TensorKernels(factor * job.accelerator.MatmulSeconds(shape, precision));
}

Work LayerWriter::MemoryBound(double bytes, double kernels) const {
  return kernels * Work{job.accelerator.MemoryBoundSeconds(bytes / kernels), 1};
}

Work LayerWriter::Elementwise(double bytes) const {
  const double traffic = std::lerp(1, job.framework.elementwise_traffic,
                                   job.framework.compiled ? kUnfusedShareWhenCompiled : 1);
  return {traffic * MemoryBound(bytes).seconds, 1};
}

Operator& LayerWriter::Norm() {
  const double bytes = own_stream_bytes();
  const double values = bytes / value_bytes;
  Hold(model.hidden);
  // Recomputing it frees the input that the next matmul saves.
  const double output_bytes = values * OperandBytes(job.precision);
  // Unfused, it also keeps the normalised values, in fp32.
  const double inner_bytes = unfused() ? 4 * values : 0;
  return Add({.forward = Elementwise(2 * bytes),
              .input_gradient = Elementwise(3 * bytes),
              .saved_bytes = input_bytes() + inner_bytes,
              .part = {RecomputePart::kNorms},
              .freed_bytes = output_bytes + inner_bytes,
              .output_bytes = output_bytes});
}

Operator& LayerWriter::Residual() {
  const double bytes = own_stream_bytes();
  const double mask_bytes = job.dropout ? bytes / value_bytes : 0;
  // Fused with the next norm, it reads one more stream each way, and writes one going forward.
  Operator& op = Add({.forward = Elementwise(2 * bytes + mask_bytes),
                      .input_gradient = Elementwise(bytes),
                      .saved_bytes = mask_bytes});
  if (job.dropout) op.input_gradient = op.input_gradient + Elementwise(2 * bytes + mask_bytes);
  return op;
}

Operator& LayerWriter::Activation(double rows, double width, RecomputePart part) {
  const double bytes = rows * width * value_bytes;
  const double inputs = model.gated_mlp ? 2 : 1;
  // Unfused, the gate's output is kept for the product.
  const double inner_bytes = unfused() && model.gated_mlp ? bytes : 0;
  const double output_bytes = rows * width * OperandBytes(job.precision);
  return Add({.forward = Elementwise((inputs + 1) * bytes),
              .input_gradient = Elementwise((2 * inputs + 1) * bytes),
              .saved_bytes = inputs * bytes + inner_bytes,
              .part = {part},
              .freed_bytes = output_bytes + inner_bytes,
              .output_bytes = output_bytes});
}

Operator& LayerWriter::Linear(const LinearShape& shape, Precision precision, Matrices matrices) {
  const auto [rows, in, out, groups, split] = shape;
  const Matrices whole = {{Projection::kOther, out}};
  Operator op = {.forward = Matmul({rows, out, in, groups}, precision),
                 .input_gradient = Matmul({rows, in, out, groups}, precision),
                 .saved_bytes = groups * rows * in * OperandBytes(precision)};
  if (job.lora.in_use()) {
    Freeze(shape, matrices.size() > 0 ? matrices : whole, op);
  } else {
    Train(shape, precision, matrices.size() > 0 ? matrices : whole, op);
  }
  if (OperandBytes(precision) < value_bytes) {
    // Inputs and gradients are read, and written narrow both as they are and transposed.
    const double cast_bytes = groups * rows * (value_bytes + 2 * OperandBytes(precision));
    op.forward = op.forward + MemoryBound(cast_bytes * in);
    op.input_gradient = op.input_gradient + MemoryBound(cast_bytes * out);
  }
  return Add(std::move(op));
}

Exchange LayerWriter::TensorExchange(sim::Collective collective, double bytes) const {
  return {Channel::kTensor, {collective, Bytes::Round(bytes)}, 1, TensorCover(layout.tensor)};
}

Operator& LayerWriter::ColumnLinear(double in, double width, Precision precision,
                                    Matrices matrices) {
  using enum sim::Collective;
  Operator& op = Linear({tokens(), in, width, 1, {.out = layout.tensor}}, precision, matrices);
  // A fused kernel keeps only its own slice of the input, and plain autograd the gathered whole.
  if (job.framework.fused_kernels) op.saved_bytes *= own_tokens() / tokens();
  if (layout.tensor == 1) return op;
  const double bytes = tokens() * in * value_bytes;
  if (job.sequence_parallel) {
    // Inputs are gathered after their cast. The weight gradient needs them gathered once more,
    // which always runs beside the input gradient.
    Exchange gather = TensorExchange(kAllGather, tokens() * in * OperandBytes(precision));
    op.forward_traffic = {gather};
    gather.cover = 1;
    op.backward_traffic = {gather, TensorExchange(kReduceScatter, bytes)};
    if (op.weight_gradient.kernels == 0) op.backward_traffic.erase(op.backward_traffic.begin());
  } else {
    op.backward_traffic = {TensorExchange(kAllReduce, bytes)};
  }

  return op;
}

Operator& LayerWriter::RowLinear(double width, Projection role) {
  using enum sim::Collective;
  const double hidden = model.hidden;
  Operator& op =
      Linear({tokens(), width, hidden, 1, {.in = layout.tensor}}, job.precision, {{role, hidden}});
  if (layout.tensor == 1) return op;
  if (job.sequence_parallel) {
    op.forward_traffic = {TensorExchange(kReduceScatter, whole_stream_bytes())};
    op.backward_traffic = {
        TensorExchange(kAllGather, tokens() * model.hidden * OperandBytes(job.precision))};
  } else {
    op.forward_traffic = {{Channel::kTensor, {kAllReduce, Bytes::Round(whole_stream_bytes())}}};
  }
  return op;
}

void LayerWriter::KeepOutput(double share, double values, Operator& matmul) const {
  matmul.checkpoint_bytes = share * values * value_bytes;
  matmul.repeated_share = 1 - share;
}

void LayerWriter::NeedMlpGradients(double rows, double width) {
  const double values = rows * ((model.gated_mlp ? 3 : 2) * width + 2 * model.hidden);
  working_bytes = std::max(working_bytes, values * value_bytes);
}

void LayerWriter::Mlp(double ffn, RecomputePart part) {
  const size_t first = operators.size();
  const double width = ffn / layout.tensor;
  const double matrices = model.gated_mlp ? 2 : 1;
  Operator& up =
      ColumnLinear(model.hidden, matrices * width, job.precision,
                   {{Projection::kGate, (matrices - 1) * width}, {Projection::kUp, width}});
  // Autocast makes a copy of the input for each matrix.
  if (autocasts()) up.saved_bytes *= matrices;
  KeepOutput(1 / matrices, tokens() * matrices * width, up);
  Activation(tokens(), width, RecomputePart::kActivations);
  KeepOutput(model.gated_mlp ? 1 : 0, own_tokens() * model.hidden,
             RowLinear(width, Projection::kDown));
  NeedMlpGradients(tokens(), width);
  MarkRun(first, part);
}

void LayerWriter::MarkRun(size_t first, RecomputePart part) {
  operators[first].opens.Add(part);
  for (size_t i = first + 1; i < operators.size(); ++i) operators[i].continues.Add(part);
}

void LayerWriter::AddContextAllToAlls(double in_width, double out_width, Operator& core) const {
  for (const double width : {in_width, out_width}) {
    const Bytes size = Bytes::Round(tokens() * width * value_bytes);
    core.forward_traffic.push_back({Channel::kContext, {sim::Collective::kAllToAll, size}});
  }
  core.backward_traffic = core.forward_traffic;
}

void WriteMlp(double ffn, LayerWriter& layer) {
  layer.Norm();
  layer.Mlp(ffn, RecomputePart::kMlp);
  layer.Residual();
}

}  // namespace goodputsim::workloads
