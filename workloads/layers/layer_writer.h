// Describes a layer once, as a list of operators. Each has its forward and backward work, its
// traffic and what it saves; LowerLayer derives every kind of pass, and the memory, from that list.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <utility>
#include <vector>

#include "sim/program/program.h"
#include "workloads/accelerator/accelerator.h"
#include "workloads/layers/transformer_job.h"
#include "workloads/training/channels.h"
#include "workloads/training/staged_model.h"
#include "workloads/training/strategy.h"

namespace goodputsim::workloads {

struct Work {
  friend Work operator+(const Work& a, const Work& b) {
    return {a.seconds + b.seconds, a.kernels + b.kernels};
  }
  friend Work operator*(double times, const Work& work) {
    return {times * work.seconds, times * work.kernels};
  }

  double seconds = 0;
  double kernels = 0;
};

struct Exchange {
  Channel channel;
  sim::Transfer transfer;
  int count = 1;
  // The share of the operator's work that runs beside it; 0 if it blocks.
  double cover = 0;
};

struct Operator {
  Work forward = {};
  Work input_gradient = {};
  Work weight_gradient = {};
  std::vector<Exchange> forward_traffic = {};
  std::vector<Exchange> backward_traffic = {};
  double saved_bytes = 0;
  // Selective recomputation of `part` runs it again, and then saves this much less.
  RecomputeParts part = {};
  double freed_bytes = 0;
  double output_bytes = 0;  // The part of that which the next matmul would have saved.
  // The runs of operators that it is in. When one is recomputed, only its input is saved.
  RecomputeParts opens = {};
  RecomputeParts continues = {};
  // With operator checkpoints, it keeps only this, and runs this share of its work again.
  double checkpoint_bytes = 0;
  double repeated_share = 1;
  bool routed = false;  // It grows with the tokens that the rank's experts get.
};

// The ranks among which each dimension of a whole matrix is divided.
struct MatrixSplit {
  int in = 1;
  int out = 1;
};

// `groups` matmuls of rows x in by in x out.
struct LinearShape {
  double rows;
  double in;
  double out;
  double groups = 1;
  MatrixSplit split = {};
};

// One of the matrices that a matmul applies side by side to one input.
struct Matrix {
  Projection role;
  double out;
};
using Matrices = std::initializer_list<Matrix>;

// What a layer holds on this rank, apart from its routed experts or of those alone.
struct HeldWeights {
  double trained = 0;
  double frozen_bytes = 0;
  double muon_s = 0;
};

class LayerWriter {
 public:
  // The arguments must outlive it.
  LayerWriter(const TransformerJob& job, const Strategy& strategy);

  // Sizes on this rank, for one microbatch.
  double tokens() const;
  double own_tokens() const;  // Outside the tensor-parallel regions.
  double vocab() const;       // Padded.
  double whole_stream_bytes() const { return tokens() * model.hidden * value_bytes; }
  double own_stream_bytes() const { return own_tokens() * model.hidden * value_bytes; }

  // Whether small operators run one by one, and so save their intermediate values.
  bool unfused() const { return !job.framework.fused_kernels && !job.framework.compiled; }
  bool autocasts() const;
  bool tensor_leaves_domain() const;
  // The share of a matmul that can run beside its collective among `ranks`.
  double TensorCover(int ranks) const;
  // Of the residual stream, as a layer gets it.
  double input_bytes() const { return own_stream_bytes() * (autocasts() ? 2 : 1); }

  // Of a matmul or of attention, given the time that it takes back to back.
  Work TensorKernels(double seconds, double kernels = 1) const;
  Work Matmul(const MatmulShape& shape, Precision precision) const;
  Work MemoryBound(double bytes, double kernels = 1) const;
  // Given the bytes of a fully fused kernel.
  Work Elementwise(double bytes) const;

  // These append an operator and return it; the reference lasts until the next is added.
  Operator& Add(Operator op) { return operators.emplace_back(std::move(op)); }
  Operator& Norm();
  Operator& Residual();
  Operator& Activation(double rows, double width, RecomputePart part);
  // Without `matrices`, it has one of Projection::kOther.
  Operator& Linear(const LinearShape& shape, Precision precision, Matrices matrices = {});
  // The first and the last matmul of a tensor-parallel region, with `width` on this rank.
  Operator& ColumnLinear(double in, double width, Precision precision, Matrices matrices = {});
  Operator& RowLinear(double width, Projection role);
  // Weights that no adapter goes beside: trained, or under LoRA frozen.
  void Hold(double parameters);
  // With operator checkpoints, the matmul keeps `share` of its output of `values`.
  void KeepOutput(double share, double values, Operator& matmul) const;
  // Makes room for the gradients that pass through an MLP's activation function.
  void NeedMlpGradients(double rows, double width);
  void Mlp(double ffn, RecomputePart part);
  // The operators from number `first` on can be recomputed as one.
  void MarkRun(size_t first, RecomputePart part);
  // Trades sequence for heads among the context ranks, and back again.
  void AddContextAllToAlls(double in_width, double out_width, Operator& core) const;

  const TransformerJob& job;
  const Transformer& model;
  const Strategy& strategy;
  const Layout& layout;
  const double value_bytes;

  std::vector<Operator> operators;
  HeldWeights weights;
  HeldWeights expert_weights;
  double longest_muon_s = 0;
  double dequantised_bytes = 0;  // Of its largest frozen matmul.
  double working_bytes = 0;      // The most that its backward pass needs for a moment.
  double host_s = 0;             // In the forward pass, on top of launches.

 private:
  Exchange TensorExchange(sim::Collective collective, double bytes) const;
  // These are in weights.cc.
  void Train(const LinearShape& shape, Precision precision, Matrices matrices, Operator& op);
  void Freeze(const LinearShape& shape, Matrices matrices, Operator& op);
  void Adapt(const LinearShape& shape, Operator& op);
  void Orthogonalise(const LinearShape& shape);
};

void WriteAttention(const LayerKind& kind, LayerWriter& layer);
void WriteRecurrence(const Recurrence& mixer, LayerWriter& layer);
void WriteMlp(double ffn, LayerWriter& layer);
void WriteExperts(LayerWriter& layer);
void WriteEmbedding(LayerWriter& layer);
void WriteLayerEmbedding(LayerWriter& layer);
void WriteOutput(LayerWriter& layer);
void WritePredictionInput(LayerWriter& layer);
void WritePredictionOutput(LayerWriter& layer);

Unit LowerLayer(const LayerWriter& layer, Recompute recompute, const TransferSeconds& seconds);

}  // namespace goodputsim::workloads
