#include "scenarios/files/model_shape.h"

#include <algorithm>

#include "scenarios/files/divisors.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kMostParameters = 1e15;

absl::Status ResolveAttention(schema::Model& model) {
  if (!model.has_kv_heads()) model.set_kv_heads(model.heads());
  if (model.heads() % model.kv_heads() != 0) {
    return BadInput("job.model.kv_heads", model.kv_heads(), " does not divide the ", model.heads(),
                    " heads. Use ", NearestDivisors(model.heads(), model.kv_heads()), ".");
  }
  if (!model.has_head_dim()) {
    if (model.hidden() % model.heads() != 0) {
      return BadInput("job.model.heads", model.heads(), " heads do not divide hidden ",
                      model.hidden(), ". Use ", NearestDivisors(model.hidden(), model.heads()),
                      ", or give head_dim.");
    }
    model.set_head_dim(model.hidden() / model.heads());
  }
  if (model.has_latent_attention() && model.latent_attention().rope_dim() >= model.head_dim()) {
    return BadInput("job.model.latent_attention.rope_dim", "it is part of head_dim (",
                    model.head_dim(), "), and so must be smaller.");
  }
  return absl::OkStatus();
}

absl::Status ResolveExperts(schema::Model& model) {
  if (model.experts() == 0) {
    if (model.top_k() > 0 || model.expert_ffn() > 0 || model.shared_experts() > 0) {
      return BadInput("job.model.experts", "top_k, expert_ffn and shared_experts need experts. ",
                      "Give their number, or remove those keys.");
    }
    return absl::OkStatus();
  }
  if (model.top_k() < 1 || model.top_k() > model.experts()) {
    return BadInput("job.model.top_k", "say how many of the ", model.experts(),
                    " experts each token visits, from 1 to ", model.experts(), ".");
  }
  if (model.expert_ffn() == 0) model.set_expert_ffn(model.ffn());
  if (model.dense_layers() > model.layers()) {
    return BadInput("job.model.dense_layers", model.dense_layers(), " is more than the ",
                    model.layers(), " layers. Use ", model.layers(), " or fewer.");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ResolveModel(schema::Model& model) {
  if (!model.has_ffn()) model.set_ffn(4 * model.hidden());
  RETURN_IF_ERROR(ResolveAttention(model));
  RETURN_IF_ERROR(ResolveExperts(model));
  const double parameters = workloads::Parameters(TransformerOf(model));
  if (parameters > kMostParameters) {
    return BadInput("job.model", "it has ", FormatLargeCount(parameters),
                    " parameters, and the limit is ", FormatLargeCount(kMostParameters),
                    ". Check its sizes.");
  }
  return absl::OkStatus();
}

workloads::Transformer TransformerOf(const schema::Model& resolved) {
  const auto narrow = [](int64_t value) { return static_cast<int>(value); };
  const schema::LatentAttention& latent = resolved.latent_attention();
  return {.layers = narrow(resolved.layers()),
          .hidden = narrow(resolved.hidden()),
          .ffn = narrow(resolved.ffn()),
          .heads = narrow(resolved.heads()),
          .kv_heads = narrow(resolved.kv_heads()),
          .head_dim = narrow(resolved.head_dim()),
          .vocab = narrow(resolved.vocab()),
          .gated_mlp = resolved.gated_mlp(),
          .tied_embeddings = resolved.tied_embeddings(),
          .bias = resolved.bias(),
          .learned_positions = narrow(resolved.learned_positions()),
          .experts = narrow(resolved.experts()),
          .top_k = narrow(resolved.top_k()),
          .expert_ffn = narrow(resolved.expert_ffn()),
          .shared_experts = narrow(resolved.shared_experts()),
          .dense_layers = narrow(resolved.dense_layers()),
          .expert_period = std::max(1, narrow(resolved.expert_period())),
          .sliding_window = narrow(resolved.sliding_window()),
          .full_attention_period = narrow(resolved.full_attention_period()),
          .latent = {narrow(latent.q_rank()), narrow(latent.kv_rank()), narrow(latent.rope_dim()),
                     narrow(latent.v_head_dim())}};
}

}  // namespace goodputsim::scenarios
