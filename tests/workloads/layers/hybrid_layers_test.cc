// Recurrent, chunked and sparse layers, prediction modules and groups of experts, against the
// counts of Transformers' modules and counts made by hand.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "tests/workloads/layers/one_layer.h"
#include "workloads/models/token_spread.h"

namespace goodputsim::workloads {
namespace {

constexpr Recurrence kNemotronH56b = {256, 64, 8, 256, 4, 128};
constexpr Recurrence kQwen3Next = {32, 128, 16, 128, 4, 64, true};

Transformer DeepSeekV3() {
  return {.layers = 61,
          .hidden = 7168,
          .ffn = 18432,
          .heads = 128,
          .kv_heads = 128,
          .head_dim = 192,
          .vocab = 129280,
          .gated_mlp = true,
          .experts = 256,
          .top_k = 8,
          .expert_ffn = 2048,
          .shared_experts = 1,
          .dense_layers = 3,
          .latent = {1536, 512, 64, 128}};
}

// One mixer, with its norm and the last one.
Transformer Lone(int hidden, Mixer mixer) {
  return {.layers = 1,
          .hidden = hidden,
          .mixers = {mixer},
          .mlps = {MlpKind::kNone},
          .mamba = kNemotronH56b,
          .linear = kQwen3Next};
}

TEST(HybridShapes, HaveTheParametersOfTransformersModules) {
  EXPECT_EQ(Parameters(Lone(8192, Mixer::kMamba)) - 2 * 8192, 438'424'320);
  EXPECT_EQ(Parameters(Lone(2048, Mixer::kLinear)) - 2 * 2048, 33'718'464);
  Transformer sparse = DeepSeekV3();
  sparse.sparse = {64, 128, 2048};
  EXPECT_EQ(Parameters(sparse) - Parameters(DeepSeekV3()), 61 * 13'959'424.0);
  sparse.sparse.shared_layers = {1, 2};
  EXPECT_EQ(Parameters(sparse) - Parameters(DeepSeekV3()), 59 * 13'959'424.0);
}

TEST(HybridShapes, CountStatesAndIndexersInTheirFlops) {
  const double mamba_matrices = 8192.0 * (3 * 16384 + 2 * 8 * 256 + 256);
  for (const int64_t length : {1024, 1 << 20}) {
    EXPECT_EQ(ModelFlopsPerToken(Lone(8192, Mixer::kMamba), length),
              3 * (2 * mamba_matrices + 4 * 16384 * 256));
  }
  EXPECT_EQ(ModelFlopsPerToken(Lone(2048, Mixer::kLinear), 4096),
            3 * (2 * 2048.0 * (2 * 2048 + 3 * 4096 + 2 * 32) + 6 * 4096 * 128));
  Transformer sparse = DeepSeekV3();
  sparse.sparse = {64, 128, 2048};
  // Past top_k, only the indexer grows.
  EXPECT_EQ(ModelFlopsPerToken(sparse, 8192) - ModelFlopsPerToken(sparse, 4096),
            61 * 3 * 2.0 * 64 * 128 * 4096);
}

TEST(HybridShapes, AQuerySeesTheKeysThatItsMaskLeaves) {
  const Transformer model = {.sliding_window = 300, .attention_chunk = 300, .sparse = {1, 1, 200}};
  for (const int length : {100, 300, 1000}) {
    double chunked = 0;
    double sliding = 0;
    double sparse = 0;
    for (int query = 0; query < length; ++query) {
      chunked += query % 300 + 0.5;
      sliding += std::min(300.0, query + 0.5);
      sparse += std::min(200.0, query + 0.5);
    }
    EXPECT_NEAR(model.KeysPerQuery({Mixer::kChunked}, length), chunked / length, 1e-9);
    EXPECT_NEAR(model.KeysPerQuery({Mixer::kSliding}, length), sliding / length, 1e-9);
    EXPECT_NEAR(model.KeysPerQuery({Mixer::kFull}, length), sparse / length, 1e-9);
  }
}

// Goes through every choice of groups, and every choice of experts within them.
double PlacesByCounting(const Transformer& model, int places) {
  double sum = 0;
  double choices = 0;
  for (unsigned groups = 0; groups < 1U << model.expert_groups; ++groups) {
    if (std::popcount(groups) != model.top_groups) continue;
    for (unsigned experts = 0; experts < 1U << model.experts; ++experts) {
      bool open = std::popcount(experts) == model.top_k;
      std::set<int> visited;
      for (int expert = 0; expert < model.experts && open; ++expert) {
        if ((experts >> expert & 1) == 0) continue;
        open = (groups >> (expert * model.expert_groups / model.experts) & 1) != 0;
        visited.insert(expert * places / model.experts);
      }
      if (!open) continue;
      sum += static_cast<double>(visited.size());
      ++choices;
    }
  }
  return sum / choices;
}

TEST(TokenSpread, IsTheMeanOverEveryChoice) {
  for (const int top_groups : {1, 2, 3, 4}) {
    const Transformer model = {
        .experts = 16, .top_k = 3, .expert_groups = 4, .top_groups = top_groups};
    for (const int places : {1, 2, 4, 8, 16}) {
      EXPECT_NEAR(MeanPlacesOfToken(model, places), PlacesByCounting(model, places), 1e-9)
          << top_groups << " groups, " << places << " places";
    }
  }
}

using Hybrid = OneLayer;

TEST_F(Hybrid, DeepSeekV3SendsATokenToAtMostFourOfEightNodes) {
  job_.model = DeepSeekV3();
  job_.model.dense_layers = 0;
  job_.routing.deduplicate = true;
  strategy_.layout = {.data = 64, .expert = 64};
  const auto copies = [&] {
    return Posted(Layer().forward, Channel::kExpert) / (2 * 8192 * 7168 * 2.0);
  };
  EXPECT_NEAR(copies(), 5.3, 0.05);
  job_.model.expert_groups = 8;
  job_.model.top_groups = 4;
  EXPECT_LT(copies(), 4);
  EXPECT_GT(copies(), 3.5);
}

// Tokens and gradients go to the experts narrow, and both come back in 16 bits.
TEST_F(Hybrid, Fp8DispatchSendsAByteAndAScaleForEvery128Values) {
  job_.model = DeepSeekV3();
  job_.model.dense_layers = 0;
  job_.routing.fp8_dispatch = true;
  strategy_.layout = {.data = 64, .expert = 64};
  constexpr double kBytes = 8192 * 8 * (7168 + 4 * 56 + 2 * 7168.0);
  EXPECT_EQ(Posted(Layer().forward, Channel::kExpert), kBytes);
  EXPECT_EQ(Posted(Layer().backward, Channel::kExpert), kBytes);
}

// An adapter of rank 64 on the 4,096 x 4,096 queries takes 6 FLOPs for each weight and token, and
// the frozen matrices 4. Only the adapted matmul and attention still save their inputs.
TEST_F(Hybrid, FrozenMatricesHaveNoWeightGradientAndSaveNoInput) {
  const Unit trained = Layer();
  job_.lora = {.rank = 64, .targets = {Projection::kQuery}};
  const Unit frozen = Layer();
  constexpr double kAdapterS = 2 * 8192 * 64 * 8192.0 / 1e15;
  EXPECT_NEAR(frozen.forward.cost.compute_s, trained.forward.cost.compute_s + kAdapterS, 1e-9);
  EXPECT_NEAR(frozen.backward.cost.compute_s,
              trained.backward.cost.compute_s - kMatmulS + 2 * kAdapterS, 1e-9);
  EXPECT_EQ(trained.saved_bytes - frozen.saved_bytes, 8192 * 2.0 * (4096 + 14336 - 64));
}

TEST_F(Hybrid, LatentExpertsAreNarrowerAndSoIsTheirTraffic) {
  job_.model.experts = 8;
  job_.model.top_k = 2;
  job_.model.expert_ffn = 1024;
  strategy_.layout = {.data = 8, .expert = 8};
  const Unit wide = Layer();
  job_.model.expert_latent = 1024;
  EXPECT_EQ(Posted(Layer().forward, Channel::kExpert), Posted(wide.forward, Channel::kExpert) / 4);
  EXPECT_EQ(Layer().expert_parameters, wide.expert_parameters / 4);
  EXPECT_EQ(Layer().parameters - wide.parameters, 2 * 4096 * 1024);
}

TEST_F(Hybrid, ChunksOfAQuarterLeaveAQuarterOfTheScores) {
  job_.model.mixers = {Mixer::kChunked};
  job_.model.attention_chunk = 2048;
  EXPECT_NEAR(Layer().forward.cost.compute_s, kMatmulS + kCausalS / 4, 1e-12);
}

TEST_F(Hybrid, SparseAttentionPaysOnLongSequencesOnly) {
  job_.model = DeepSeekV3();
  const auto over_dense = [&](int length) {
    job_.sequence_length = length;
    job_.model.sparse = {};
    const double dense_s = Layer().forward.cost.compute_s;
    job_.model.sparse = {64, 128, 2048};
    return Layer().forward.cost.compute_s / dense_s;
  };
  EXPECT_GT(over_dense(2048), 1);
  EXPECT_LT(over_dense(2048), 1.1);
  // The indexer has half of the heads, and no values.
  EXPECT_LT(over_dense(1 << 17), 0.5);
}

TEST_F(Hybrid, SparseAttentionPassesLatentsRoundTheRing) {
  job_.model = DeepSeekV3();
  job_.model.sparse = {64, 128, 2048};
  job_.sequence_length = 16 * 8192;
  job_.ring_attention = true;
  strategy_.layout.context = 16;
  EXPECT_EQ(Posted(Layer().forward, Channel::kContext), 15 * 8192 * 2.0 * (512 + 64 + 128));
}

TEST_F(Hybrid, ARecurrentLayerCostsTheSameForEachTokenAndTradesHeadsForContext) {
  job_.accelerator.portable_attention_efficiency = 1;
  job_.model = Lone(8192, Mixer::kMamba);
  const double projections = 2 * 8192.0 * (3 * 16384 + 2 * 8 * 256 + 256);
  const double scan = 4.0 * 16384 * 256 + 2 * 128 * (16384 + 8 * 256);
  const Unit usual = Layer();
  EXPECT_NEAR(usual.forward.cost.compute_s, 8192 * (projections + scan) / 1e15, 1e-12);
  EXPECT_NEAR(usual.parameters / 438'424'320, 1, 1e-3);
  // The stream, what the projection gave, and the gated norm's input and output.
  EXPECT_EQ(usual.saved_bytes, 8192 * 2.0 * (2 * 8192 + 37120 + 2 * 16384));
  job_.sequence_length *= 16;
  EXPECT_NEAR(Layer().forward.cost.compute_s, 16 * usual.forward.cost.compute_s, 1e-12);
  strategy_.layout = {.tensor = 2, .context = 16};
  // A tensor rank has 4 groups, and sends 12 more copies of B and C.
  EXPECT_EQ(Posted(Layer().forward, Channel::kContext),
            8192 * 2.0 * ((37120 + 16384) / 2.0 + 12 * 2 * 256));
  EXPECT_EQ(Posted(Layer().forward, Channel::kTensor), 8192 * 8192 * 2.0);
}

TEST_F(Hybrid, APredictionModuleAddsALayerAnOutputPassAndTheLastStagesEmbedding) {
  Transformer deepseek = DeepSeekV3();
  deepseek.prediction_layers = 1;
  // The published 11.5B, and the projection that joins two streams.
  EXPECT_NEAR(PredictionParameters(deepseek) - 2.0 * 7168 * 7168, 11.5e9, 0.05e9);
  EXPECT_EQ(Parameters(deepseek), Parameters(DeepSeekV3()));

  job_.layers_by_position = {16, 16};
  strategy_.layout.pipeline = 2;
  const StagedModel plain = Staged();
  job_.model.prediction_layers = 1;
  const StagedModel predicting = Staged();
  const double table = 128256.0 * 4096;
  const double join = 2.0 * 4096 * 4096;
  EXPECT_NEAR(CostOf(predicting, 1, PassKind::kForward).compute_s -
                  CostOf(plain, 1, PassKind::kForward).compute_s,
              kMatmulS + kCausalS + 2 * 8192 * (table + join) / 1e15, 1e-12);
  EXPECT_EQ(
      ParametersOf(predicting, strategy_, 1).total() - ParametersOf(plain, strategy_, 1).total(),
      PredictionParameters(job_.model) + table);
  EXPECT_EQ(predicting.tied_parameters, table);
}

TEST_F(Hybrid, EveryRanksWeightsAddUpToTheModels) {
  job_.model.mixers = {Mixer::kLinear, Mixer::kSliding, Mixer::kMamba, Mixer::kFull};
  job_.model.sliding_window = 512;
  job_.model.mamba = kNemotronH56b;
  job_.model.linear = kQwen3Next;
  job_.model.attention_gate = true;
  job_.model.full = {.kv_heads = 2, .head_dim = 256, .keys_are_values = true};
  job_.model.sparse = {8, 64, 512};
  job_.model.shared_kv_layers = 8;
  job_.model.shared_kv_ffn = 20000;
  job_.model.layer_embedding = {256, 100000};
  job_.model.prediction_layers = 2;
  EXPECT_NEAR(ParametersOf(Staged(), strategy_, 0).total() /
                  (Parameters(job_.model) + PredictionParameters(job_.model)),
              1, 1e-4);
}

TEST_F(Hybrid, SelectiveRecomputationRunsJustThePartsThatAreNamed) {
  const Unit none = Layer();
  job_.recompute = Recompute::kSelective;
  job_.recompute_parts = {RecomputePart::kAttention};
  EXPECT_EQ(Layer().saved_bytes, none.saved_bytes);
  EXPECT_NEAR(Layer().backward.cost.compute_s, none.backward.cost.compute_s + kCausalS, 1e-12);
  job_.recompute_parts = {RecomputePart::kMlp};
  EXPECT_EQ(none.saved_bytes - Layer().saved_bytes, 3 * 8192 * 14336 * 2.0);
  EXPECT_NEAR(Layer().backward.cost.compute_s - none.backward.cost.compute_s,
              2 * 8192 * 3 * 4096 * 14336.0 / 1e15, 1e-12);
}

TEST_F(Hybrid, FullRecomputationCanStopAfterSomeLayers) {
  const double none_s = CostOf(Staged(), 0, PassKind::kBackward).compute_s;
  job_.recompute = Recompute::kFull;
  job_.recompute_layers = 5;
  EXPECT_NEAR(CostOf(Staged(), 0, PassKind::kBackward).compute_s - none_s,
              5 * (kMatmulS + kCausalS), 1e-12);
}

}  // namespace
}  // namespace goodputsim::workloads
