#include "workloads/layers/layer_writer.h"

#include <cmath>

namespace goodputsim::workloads {
namespace {

// Megatron pads each rank's slice of the vocabulary to a multiple of this.
constexpr double kVocabMultiple = 128;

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

Work LayerWriter::Matmul(const MatmulShape& shape, Precision precision) const {
  return {job.accelerator.MatmulSeconds(shape, precision), 1};
}

Work LayerWriter::MemoryBound(double bytes, double kernels) const {
  return kernels * Work{job.accelerator.MemoryBoundSeconds(bytes / kernels), 1};
}

Work LayerWriter::Elementwise(double bytes) const {
  return {job.framework.elementwise_traffic * MemoryBound(bytes).seconds, 1};
}

Operator& LayerWriter::Norm() {
  const double bytes = own_stream_bytes();
  parameters += model.hidden;
  // Recomputing it frees the input that the next matmul saves.
  const double output_bytes = bytes / value_bytes * OperandBytes(job.precision);
  return Add({.forward = Elementwise(2 * bytes),
              .input_gradient = Elementwise(3 * bytes),
              .saved_bytes = bytes,
              .freed_bytes = job.flash_attention ? output_bytes : 0});
}

Operator& LayerWriter::Residual() {
  const double bytes = own_stream_bytes();
  const double mask_bytes = job.dropout ? bytes / value_bytes : 0;
  Operator& op = Add({.forward = Elementwise(3 * bytes + mask_bytes),
                      .input_gradient = Elementwise(3 * bytes),
                      .saved_bytes = mask_bytes});
  if (job.dropout) op.input_gradient = op.input_gradient + Elementwise(2 * bytes + mask_bytes);
  return op;
}

Operator& LayerWriter::Activation(double rows, double width) {
  const double bytes = rows * width * value_bytes;
  const double inputs = model.gated_mlp ? 2 : 1;
  return Add({.forward = Elementwise((inputs + 1) * bytes),
              .input_gradient = Elementwise((2 * inputs + 1) * bytes),
              .saved_bytes = inputs * bytes,
              .freed_bytes = job.flash_attention ? rows * width * OperandBytes(job.precision) : 0});
}

Operator& LayerWriter::Linear(const LinearShape& shape, Precision precision) {
  const auto [rows, in, out, groups] = shape;
  const double weights = groups * in * out;
  parameters += weights;
  Operator op = {.forward = Matmul({rows, out, in, groups}, precision),
                 .input_gradient = Matmul({rows, in, out, groups}, precision),
                 .weight_gradient = Matmul({out, in, rows, groups}, precision) +
                                    MemoryBound(weights * job.framework.weight_traffic_bytes),
                 .saved_bytes = groups * rows * in * OperandBytes(precision)};
  if (OperandBytes(precision) < value_bytes) {
    // Inputs and gradients are read, and written narrow both as they are and transposed.
    const double cast_bytes = groups * rows * (value_bytes + 2 * OperandBytes(precision));
    op.forward = op.forward + MemoryBound(cast_bytes * in);
    op.input_gradient = op.input_gradient + MemoryBound(cast_bytes * out);
  }
  return Add(std::move(op));
}

Exchange LayerWriter::TensorExchange(sim::Collective collective, double bytes) const {
  // Matmul and collective are cut into one slice for each rank, and one slice has no partner.
  const double cover = strategy.overlap.tensor ? 1 - 1.0 / layout.tensor : 0;
  return {Channel::kTensor, {collective, Bytes::Round(bytes)}, 1, cover};
}

Operator& LayerWriter::ColumnLinear(double in, double width, Precision precision) {
  using enum sim::Collective;
  Operator& op = Linear({tokens(), in, width}, precision);
  op.saved_bytes *= own_tokens() / tokens();
  if (layout.tensor == 1) return op;
  const double bytes = tokens() * in * value_bytes;
  if (job.sequence_parallel) {
    // Inputs are gathered after their cast. The weight gradient needs them gathered once more,
    // which always runs beside the input gradient.
    Exchange gather = TensorExchange(kAllGather, tokens() * in * OperandBytes(precision));
    op.forward_traffic = {gather};
    gather.cover = 1;
    op.backward_traffic = {gather, TensorExchange(kReduceScatter, bytes)};
  } else {
    op.backward_traffic = {TensorExchange(kAllReduce, bytes)};
  }

  return op;
}

Operator& LayerWriter::RowLinear(double width) {
  using enum sim::Collective;
  Operator& op = Linear({tokens(), width, static_cast<double>(model.hidden)}, job.precision);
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

void LayerWriter::Mlp(double ffn) {
  const double width = ffn / layout.tensor;
  ColumnLinear(model.hidden, (model.gated_mlp ? 2 : 1) * width, job.precision);
  Activation(tokens(), width);
  RowLinear(width);
}

void WriteMlp(LayerWriter& layer) {
  layer.Norm();
  layer.Mlp(layer.model.ffn);
  layer.Residual();
}

}  // namespace goodputsim::workloads
