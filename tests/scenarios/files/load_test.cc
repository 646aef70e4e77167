#include "scenarios/files/load.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "scenarios/files/catalog.h"
#include "scenarios/files/keys.h"
#include "scenarios/files/merger.h"
#include "scenarios/files/serialize.h"
#include "scenarios/files/text/output_file.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kBase[] = R"(cluster:
  accelerator: h100-sxm
  nodes: 4
  nic: {bandwidth: 400 Gb/s, count: 4}
job:
  model: llama3-8b
  parallelism:
    tensor: 8
  tokens: 1T
failures:
  sources: [{name: gpu, mttf: 5 y}, {name: host, mttf: 2 y}]
)";

schema::Scenario BaseWith(const std::vector<Setting>& settings) {
  const absl::StatusOr<schema::Scenario> scenario = ParseScenario(kBase, settings);
  EXPECT_TRUE(scenario.ok()) << scenario.status();
  return scenario.value_or(schema::Scenario());
}

std::string Refusal(const std::string& text, const std::vector<Setting>& settings = {}) {
  const absl::Status status = ParseScenario(text, settings).status();
  EXPECT_TRUE(absl::IsInvalidArgument(status)) << text;
  return std::string(status.message());
}

std::string Save(const std::string& name, const std::string& text) {
  const std::filesystem::path path = ::testing::TempDir() + name;
  std::filesystem::create_directories(path.parent_path());
  EXPECT_TRUE(WriteWholeFile(path, text).ok());
  return path;
}

TEST(Load, AppliesUnitsPresetsAndDefaults) {
  const schema::Scenario scenario = BaseWith({});
  EXPECT_EQ(scenario.cluster().nic().bandwidth(), 50e9);
  EXPECT_EQ(scenario.job().model().layers(), 32);
  EXPECT_EQ(scenario.cluster().fabric().radix(), 64);
  EXPECT_EQ(scenario.failures().sources(1).distribution(), "exponential");
  EXPECT_FALSE(scenario.has_conditions());
}

TEST(Load, TakesAnyLetterCaseAndJson) {
  const auto shouted = ParseScenario("CLUSTER: {Accelerator: H100-SXM, Fabric: {Kind: Fat-Tree}}");
  const auto json =
      ParseScenario(R"({"cluster": {"accelerator": "h100-sxm", "fabric": {"kind": "fat_tree"}}})");
  ASSERT_TRUE(shouted.ok() && json.ok());
  EXPECT_EQ(ToJson(*shouted), ToJson(*json));
}

TEST(Load, ErrorsNamePlaceCauseAndRemedy) {
  EXPECT_EQ(Refusal("cluster:\n  nic: {bandwith: 1 GB/s}"),
            "scenario:2: unknown key cluster.nic.bandwith. Did you mean bandwidth?");
  EXPECT_EQ(Refusal("cluster:\n  nic: {bandwidth: 400}"),
            "scenario:2: cluster.nic.bandwidth: 400 needs a unit, such as 400 Gb/s or 400 GB/s.");
  EXPECT_THAT(Refusal("cluster: {GPUs: 8}"), HasSubstr("Did you mean accelerators?"));
  EXPECT_THAT(Refusal("job: {tp: 8}"), HasSubstr("Did you mean job.parallelism.tensor?"));
  EXPECT_THAT(Refusal("tokens: 1T"), HasSubstr("job.tokens?"));
  EXPECT_THAT(Refusal("cluster: {accelerator: h100}"),
              HasSubstr("Did you mean h100-pcie or h100-sxm?"));
  EXPECT_THAT(Refusal("cluster: {nodes: 0}"), HasSubstr("at least 1"));
  EXPECT_THAT(Refusal("cluster: {nodes: 2.5}"), HasSubstr("not a whole number"));
  EXPECT_THAT(Refusal("cluster: {nodes: 2,048}"), HasSubstr("a comma ends a value"));
  EXPECT_THAT(Refusal("cluster:\n  nodes:\n"),
              HasSubstr("scenario:2: cluster.nodes: the value is"));
  EXPECT_THAT(Refusal("cluster: {nodes: 1, Nodes: 2}"), HasSubstr("duplicate key cluster.nodes"));
  EXPECT_THAT(Refusal("cluster: {nodes: 1, accelerators: 8}"), HasSubstr("are alternatives"));
  EXPECT_THAT(Refusal("\ncluster: {nodes: 1}"), HasSubstr("scenario:2: cluster.accelerator: this"));
  EXPECT_THAT(Refusal("novelty: 1\nformat: 2"), HasSubstr("this file has format 2"));
  EXPECT_THAT(Refusal("# nothing"), HasSubstr("empty"));
}

TEST(Set, ChangesOneKeyAndKeepsTheRest) {
  const schema::Scenario scenario = BaseWith({{"job.model.layers", "4"},
                                              {"cluster.nic", "{count: 2}"},
                                              {"cluster.fabric.oversubscription", "4"},
                                              {"name", "a: b #c"}});
  EXPECT_EQ(scenario.job().model().layers(), 4);
  EXPECT_EQ(scenario.job().model().hidden(), 4096);
  EXPECT_EQ(scenario.cluster().nic().count(), 2);
  EXPECT_EQ(scenario.cluster().nic().bandwidth(), 50e9);
  EXPECT_THAT(scenario.cluster().fabric().oversubscription(), ElementsAre(4));
  EXPECT_EQ(scenario.name(), "a: b #c");
}

TEST(Set, ReplacesAlternativesAndPresets) {
  const schema::Scenario scenario = BaseWith({{"job.steps", "10"},
                                              {"job.synthetic.forward", "1 ms"},
                                              {"failures.trace", "/t.csv"},
                                              {"cluster.accelerator", "gb200"},
                                              {"cluster.accelerator", "h100-sxm"}});
  EXPECT_FALSE(scenario.job().has_tokens());
  EXPECT_FALSE(scenario.job().has_model());
  EXPECT_EQ(scenario.failures().sources_size(), 0);
  EXPECT_EQ(ToJson(scenario.cluster()), ToJson(BaseWith({}).cluster()));
  EXPECT_FALSE(BaseWith({{"failures", "null"}}).has_failures());
  EXPECT_FALSE(BaseWith({{"conditions.jitter", "null"}}).has_conditions());
}

TEST(Set, ReachesItemsOfLists) {
  const auto sources = BaseWith({{"failures.sources[*].repair", "1 h"},
                                 {"failures.sources.host.mttf", "1 s"},
                                 {"failures.sources.2", "{name: new, fit: 5}"},
                                 {"failures.sources[0]", "null"}})
                           .failures()
                           .sources();
  ASSERT_EQ(sources.size(), 2);
  EXPECT_EQ(sources[0].mttf(), 1);
  EXPECT_EQ(sources[0].repair(), 3600);
  EXPECT_EQ(sources[1].name(), "new");
}

TEST(Set, ErrorsNameTheFlag) {
  EXPECT_THAT(Refusal(kBase, {{"cluster.nodes", "x"}}), HasSubstr("--set: cluster.nodes: x"));
  EXPECT_THAT(Refusal(kBase, {{"failures.sources[5].mttf", "1 s"}}), HasSubstr("no item 5"));
  EXPECT_THAT(Refusal(kBase, {{"seed.x", "1"}}), HasSubstr("no keys beneath"));
  EXPECT_THAT(Refusal(kBase, {{"cluster..nodes", "1"}}), HasSubstr("not a key's path"));
  EXPECT_THAT(Refusal(kBase, {{"cluster.fabric.oversubscription", "2,1"}}), HasSubstr("ambiguous"));
}

TEST(Places, LocateErrorsFromOtherLayers) {
  const auto document = ScenarioDocument::FromText(kBase, "design.yaml");
  const auto locate = [&](const char* key, const std::vector<Setting>& settings) {
    return std::string(document->With(settings)->places.Locate(BadInput(key, "no.")).message());
  };
  EXPECT_EQ(locate("job.parallelism", {}), "design.yaml:7: job.parallelism: no.");
  EXPECT_EQ(locate("job.model.heads", {}), "design.yaml:6: job.model.heads: no.");
  EXPECT_EQ(locate("failures.sources[1].repair", {}),
            "design.yaml:11: failures.sources[1].repair: no.");
  EXPECT_EQ(locate("checkpoint", {}), "design.yaml: checkpoint: no.");
  EXPECT_EQ(locate("job.steps", {{"job.steps", "1"}}), "--set: job.steps: no.");
  EXPECT_EQ(locate("job.parallelism", {{"job.parallelism.tensor", "3"}}),
            "design.yaml:7 with --set: job.parallelism: no.");
}

TEST(Extends, MergesDeeplyWithPathsFromTheirOwnFile) {
  Save("site/base.yaml", std::string(kBase) + "seed: 5\n");
  Save("site/faults.yaml", "trace: faults.csv\n");
  const auto loaded = LoadScenario(Save("top.yaml", R"(extends: site/base.yaml
cluster: {accelerators: 64, nic: {count: 2}}
job: {model: {extends: llama3-70b, layers: 2}}
failures: site/faults.yaml)"));
  ASSERT_TRUE(loaded.ok()) << loaded.status();
  EXPECT_EQ(loaded->value.seed(), 5);
  EXPECT_FALSE(loaded->value.cluster().has_nodes());
  EXPECT_EQ(loaded->value.cluster().nic().bandwidth(), 50e9);
  EXPECT_EQ(loaded->value.job().model().hidden(), 8192);
  EXPECT_EQ(loaded->value.failures().trace(), ::testing::TempDir() + "site/faults.csv");
  EXPECT_THAT(loaded->places.Find("job.tokens"), ::testing::EndsWith("site/base.yaml:9"));
}

TEST(Extends, RefusesCyclesAndEndlessChains) {
  Save("b.yaml", "extends: a.yaml");
  EXPECT_THAT(LoadScenario(Save("a.yaml", "extends: b.yaml")).status().ToString(),
              HasSubstr("cycle"));
  std::string last = Save("0.yaml", kBase);
  for (int i = 1; i <= 20; ++i) last = Save(absl::StrCat(i, ".yaml"), "extends: " + last);
  EXPECT_THAT(LoadScenario(last).status().ToString(), HasSubstr("limit of 16"));
}

TEST(Extends, TakesAHuggingFaceFileOrFolder) {
  Save("tiny/config.json", R"({"model_type": "llama", "num_hidden_layers": 3, "hidden_size": 64,
      "intermediate_size": 256, "num_attention_heads": 4, "vocab_size": 1000})");
  const std::string folder = ::testing::TempDir() + "tiny";
  EXPECT_EQ(BaseWith({{"job.model", folder}}).job().model().layers(), 3);
  const schema::Model model =
      BaseWith({{"job.model", "{extends: '" + folder + "/config.json', layers: 5}"}}).job().model();
  EXPECT_EQ(model.layers(), 5);
  EXPECT_EQ(model.hidden(), 64);
}

TEST(Builtins, EveryExampleLoadsAndReadsBackTheSame) {
  std::vector<schema::Scenario> scenarios = {BaseWith({})};
  for (const std::string& name : CatalogNames(kExampleKind)) {
    const auto loaded = LoadScenario(name);
    ASSERT_TRUE(loaded.ok()) << loaded.status();
    scenarios.push_back(loaded->value);
  }
  for (const schema::Scenario& scenario : scenarios) {
    EXPECT_EQ(ParseScenario(ToYaml(scenario))->DebugString(), scenario.DebugString());
    EXPECT_EQ(ParseScenario(ToJson(scenario))->DebugString(), scenario.DebugString());
  }
}

// Every key is documented, every default is valid, and every preset loads where it is accepted.
void CheckSection(const google::protobuf::Message& prototype, std::set<std::string>& seen) {
  const auto& section = *prototype.GetDescriptor();
  if (!seen.insert(section.full_name()).second) return;
  for (int i = 0; i < section.field_count(); ++i) {
    const Field& field = *section.field(i);
    const std::unique_ptr<google::protobuf::Message> message(prototype.New());
    EXPECT_NE(OptionsOf(field).doc(), "") << field.full_name();
    if (!OptionsOf(field).default_().empty()) {
      EXPECT_EQ(Merger(*message, nullptr).MergeDefault(field, field.name(), ""), absl::OkStatus());
    }
    if (field.message_type() == nullptr || field.is_map()) continue;
    google::protobuf::Message& inner = Slot{*message, field}.Section();
    for (const std::string& name : CatalogNames(OptionsOf(field).presets())) {
      EXPECT_EQ(ParseSectionInto(name, OptionsOf(field).presets(), inner), absl::OkStatus());
    }
    CheckSection(inner, seen);
  }
}

TEST(Builtins, TheSchemaAndThePresetsAreSound) {
  std::set<std::string> seen;
  CheckSection(schema::Scenario(), seen);
  EXPECT_GT(seen.size(), 10U);
}

}  // namespace
}  // namespace goodputsim::scenarios
