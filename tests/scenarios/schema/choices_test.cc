#include "scenarios/schema/choices.h"

#include <map>

#include "gmock/gmock.h"
#include "scenarios/schema/options.pb.h"
#include "scenarios/schema/scenario.pb.h"
#include "topology/fabrics/fabrics.h"

namespace goodputsim::scenarios {
namespace {

TEST(Choices, EachEnumHasTheWordsOfItsKeys) {
  const std::map<std::string, std::vector<std::string>> words_by_key = {
      {"ChakraOptions.compute", WordsOf<ChakraCompute>()},
      {"ChakraOptions.dependencies", WordsOf<ChakraDependencies>()},
      {"Checkpoint.mode", WordsOf<CheckpointMode>()},
      {"Checkpoint.peers", WordsOf<Peers>()},
      {"CheckpointTier.mode", WordsOf<CheckpointMode>()},
      {"CheckpointTier.peers", WordsOf<Peers>()},
      {"CollectiveLibrary.kind", WordsOf<LibraryKind>()},
      {"Cost.basis", WordsOf<CostBasis>()},
      {"Fabric.kind", topology::FabricKinds()},
      {"ExpertRouting.dispatch_precision", WordsOf<DispatchPrecision>()},
      {"Fabric.routing", WordsOf<topology::Routing>()},
      {"FailureSource.component", WordsOf<Component>()},
      {"FailureSource.distribution", WordsOf<Distribution>()},
      {"FailureSource.effect", WordsOf<sim::Effect>()},
      {"FailureSource.repair_distribution", WordsOf<Distribution>()},
      {"Framework.attention_kernels", WordsOf<AttentionKernels>()},
      {"Framework.gradient_precision", WordsOf<GradientPrecision>()},
      {"Job.gradient_precision", WordsOf<GradientPrecision>()},
      {"Job.offload", WordsOf<Offloaded>()},
      {"Job.optimizer", WordsOf<OptimizerKind>()},
      {"Job.optimizer_precision", WordsOf<GradientPrecision>()},
      {"Job.precision", WordsOf<Precision>()},
      {"Job.recompute", WordsOf<Recompute>()},
      {"Job.recompute_parts", WordsOf<RecomputePart>()},
      {"Lora.base_precision", WordsOf<BasePrecision>()},
      {"Lora.targets", WordsOf<Projection>()},
      {"Model.layer_types", WordsOf<workloads::Mixer>()},
      {"Model.mlp_types", WordsOf<workloads::MlpKind>()},
      {"Parallelism.context_exchange", WordsOf<ContextExchange>()},
      {"Parallelism.order", WordsOf<workloads::Axis>()},
      {"Placement.kind", WordsOf<PlacementKind>()},
      {"Recovery.when_empty", WordsOf<WhenEmpty>()}};
  const google::protobuf::FileDescriptor& file = *schema::Scenario::descriptor()->file();
  for (const auto& [key, words] : words_by_key) {
    const auto* field = file.pool()->FindFieldByName(file.package() + "." + key);
    ASSERT_NE(field, nullptr) << key;
    EXPECT_THAT(field->options().GetExtension(schema::key).choices(),
                testing::ElementsAreArray(words))
        << key;
  }
}

TEST(Choices, TheLastEnumeratorOfALowerLayerHasItsWord) {
  EXPECT_EQ(WordFor(Component::kJob), "job");
  EXPECT_EQ(WordFor(Distribution::kFixed), "fixed");
  EXPECT_EQ(WordFor(sim::Effect::kPreemption), "preemption");
  EXPECT_EQ(WordFor(Precision::kFp4), "fp4");
  EXPECT_EQ(WordFor(RecomputePart::kExperts), "experts");
  EXPECT_EQ(WordFor(workloads::Mixer::kNone), "none");
  EXPECT_EQ(ChoiceOf<Recompute>("full"), Recompute::kFull);
  EXPECT_EQ(ChoiceOf<workloads::Axis>("pipeline"), workloads::Axis::kPipeline);
  EXPECT_EQ(ChoiceOf<PlacementKind>("explicit"), PlacementKind::kExplicit);
  EXPECT_EQ(FindChoice<topology::Routing>("random"), std::nullopt);
}

}  // namespace
}  // namespace goodputsim::scenarios
