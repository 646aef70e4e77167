#include "scenarios/studies/sweep/sweep.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "scenarios/files/serialize.h"
#include "scenarios/simulate/simulate.h"
#include "scenarios/studies/metrics.h"
#include "scenarios/studies/sweep/study_file.h"
#include "scenarios/studies/sweep/sweep_text.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kSmallRun[] = R"(
replications: 4
cluster: {accelerator: h100-sxm, nodes: 2, accelerators_per_node: 2}
job:
  model: {layers: 2, hidden: 1024, heads: 8, vocab: 1024}
  sequence_length: 1024
  global_batch: 8
  steps: 100k
failures: {sources: [{mttf: 20 min, repair: 1 min}]}
recovery: instant
)";

schema::Study StudyOf(const std::vector<std::string>& varied, const std::string& text = kSmallRun) {
  schema::Study study;
  *study.mutable_base() = ScenarioDocument::FromText(text).value().written();
  for (const std::string& one : varied) *study.add_varied() = ParseVaried(one).value();
  return study;
}

struct Finished {
  schema::SweepResult result;
  int64_t points_read = 0;
  int64_t steps_simulated = 0;
  std::string json;
  std::string csv;
};

std::string TextOf(const Sweep& sweep, void (*append)(const Sweep&, SpooledText&)) {
  SpooledText text;
  append(sweep, text);
  std::ostringstream out;
  EXPECT_TRUE(text.CopyTo(out).ok());
  return out.str();
}

Finished Swept(const schema::Study& study, const SweepRequest& request = {}, int threads = 1) {
  const Points points = Points::Of(study).value();
  const Sweep sweep = RunSweep(points, request, {.threads = threads}).value();
  return {sweep.Whole().value(), sweep.points_read, sweep.steps_simulated,
          TextOf(sweep, AppendSweepJson), TextOf(sweep, AppendSweepCsv)};
}

std::string ScratchPath(const std::string& name) {
  const std::string path = testing::TempDir() + "/" + name;
  std::filesystem::remove_all(path);
  return path;
}

std::string MessageOf(const absl::Status& status) { return std::string(status.message()); }

TEST(Sweep, RowsEqualSingleRunsAndShareSteps) {
  // The data degree, sequence parallelism and the NICs' speed are defaults that must follow.
  const schema::Study study =
      StudyOf({"checkpoint.interval=10 s,daly", "job.parallelism.tensor=1,2",
               "cluster.accelerator=a100-80gb,h100-sxm"});
  const Finished sweep = Swept(study, {}, 3);
  ASSERT_EQ(sweep.result.rows_size(), 8);
  EXPECT_EQ(sweep.steps_simulated, 4);
  for (const schema::SweepResult::Row& row : sweep.result.rows()) {
    std::vector<Setting> settings;
    for (int i = 0; i < row.values_size(); ++i)
      settings.push_back({sweep.result.keys(i), row.values(i)});
    EXPECT_EQ(ToJson(row.result()),
              ToJson(Simulate(ParseScenario(kSmallRun, settings).value(), {}).value()));
  }
  EXPECT_THAT(sweep.result.rows(1).values(), testing::ElementsAre("10 s", "1", "h100-sxm"));
}

TEST(Sweep, EveryKeyThatSharesAStepLeavesItAlone) {
  for (const char* varied : {"name=a,b", "replications=2,3", "failures.sources[0].mttf=1 h,2 h",
                             "recovery.restart=0,1 s", "cost.pue=1,2", "job.steps=10,20",
                             "cluster.storage.write_bandwidth=1 GB/s,9 GB/s"}) {
    const Finished sweep = Swept(StudyOf({varied}));
    EXPECT_EQ(sweep.steps_simulated, 1) << varied;
    const schema::Result& shared = sweep.result.rows(1).result();
    EXPECT_EQ(shared.SerializeAsString(), Simulate(shared.scenario(), {})->SerializeAsString())
        << varied;
  }
}

TEST(Sweep, PairedKeysFormOneAxis) {
  schema::Study study = StudyOf({"cluster.nodes=1,2", "seed=1,2,3", "cost.pue=1,2"});
  study.mutable_varied(0)->set_paired(true);
  study.mutable_varied(2)->set_paired(true);
  const Points points = Points::Of(study).value();
  EXPECT_EQ(points.size(), 6);
  EXPECT_THAT(points.ValuesAt(3), testing::ElementsAre("2", "2", "2"));
  study.mutable_varied(1)->set_paired(true);
  EXPECT_THAT(MessageOf(Points::Of(study).status()), testing::HasSubstr("seed has 3"));
}

TEST(Sweep, RefusesWhatIsWrongAtEveryPoint) {
  const auto refusal = [](const std::vector<std::string>& varied) {
    return MessageOf(Points::Of(StudyOf(varied)).status());
  };
  EXPECT_THAT(refusal({"cluster.nodez=1,2"}), testing::HasSubstr("Did you mean nodes?"));
  EXPECT_THAT(refusal({"seed=1", "seed=2"}), testing::HasSubstr("twice"));
  EXPECT_THAT(refusal({"seed=1..400:1", "cluster.nodes=1..400:1"}), testing::HasSubstr("limit"));
  EXPECT_THAT(refusal({}), testing::HasSubstr("nothing is varied"));
}

TEST(Sweep, AKeyOutlastsThePresetThatEnclosesIt) {
  const Points points =
      Points::Of(StudyOf({"cluster.accelerator.power=1 W", "cluster.accelerator=b200"})).value();
  EXPECT_EQ(points.Load(0)->cluster().accelerator().power(), 1);
}

TEST(Sweep, ImpossiblePointsAreRowsAndThoseThatDoNotFitNeverWin) {
  schema::Study study =
      StudyOf({"job.parallelism.tensor=3,1,1", "cluster.accelerator.memory=80 GB,1 GB,80 GB",
               "cluster.accelerator.peak_flops.bf16=1 PFLOP/s,1 PFLOP/s,100 TFLOP/s"});
  for (auto& varied : *study.mutable_varied()) varied.set_paired(true);
  const schema::SweepResult result = Swept(study).result;
  EXPECT_THAT(result.rows(0).error(), testing::StartsWith("job.parallelism.tensor: "));
  EXPECT_LT(result.rows(1).summary().time_s(), result.rows(2).summary().time_s());
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(result.rows(i).best(), i == 2);
    EXPECT_EQ(result.rows(i).pareto(), i == 2);
  }
}

TEST(Sweep, UnequalBatchesAreRankedByThroughputWithAWarning) {
  const schema::SweepResult result = Swept(StudyOf({"job.global_batch=4,16"})).result;
  EXPECT_EQ(result.objective(), "throughput");
  EXPECT_TRUE(result.rows(1).best());
  EXPECT_THAT(result.warnings(), testing::Contains(testing::HasSubstr("global batch")));
}

TEST(Sweep, UsersTextIsNoFormulaInCsv) {
  const std::string csv = Swept(StudyOf({"name==1+1,@x"})).csv;
  EXPECT_THAT(csv, testing::StartsWith("name,best,pareto,error,"));
  EXPECT_THAT(csv, testing::AllOf(testing::HasSubstr("\n'=1+1,"), testing::HasSubstr("\n'@x,")));
}

// Enough rows to leave memory, and for the front to be pruned on the way.
TEST(Sweep, ManyRowsAreMarkedAndWrittenAsIfAllWereAtHand) {
  const schema::Study study =
      StudyOf({"cost.electricity_price=9,8,7,6,5,1,2,3,4", "job.parallelism.tensor=1,2,3",
               "job.micro_batch=1,2", "recovery.restart=9 s,3 s,1 s"});
  const Finished sweep = Swept(study, {}, 3);
  EXPECT_EQ(sweep.json, ToJson(sweep.result));
  std::vector<schema::Summary> summaries;
  for (const auto& row : sweep.result.rows()) summaries.push_back(row.summary());
  const std::vector<const Metric*> metrics = {FindMetric("time"), FindMetric("cost")};
  const std::vector<bool> front = ParetoFront(summaries, metrics);
  const std::optional<size_t> best = BestOf(summaries, *metrics[0]);
  for (size_t i = 0; i < summaries.size(); ++i) {
    EXPECT_EQ(sweep.result.rows(static_cast<int>(i)).pareto(), front[i]) << i;
    EXPECT_EQ(sweep.result.rows(static_cast<int>(i)).best(), i == best) << i;
  }
}

TEST(Sweep, AShardPastTheLastPointHasNoRows) {
  const Finished sweep = Swept(StudyOf({"seed=1,2"}), {.shard = {3, 5}});
  EXPECT_EQ(sweep.result.rows_size(), 0);
  EXPECT_EQ(sweep.json, ToJson(sweep.result));
}

TEST(Sweep, KeepsTextThatIsNoUtf8) {
  const Points points = Points::Of(StudyOf({"seed=1"})).value();
  SweepRows rows(points, {}, RowDetail::kWhole);
  schema::SweepPoint point;
  point.set_error("caf\xE9.csv");
  rows.Add(point);
  EXPECT_EQ(rows.Whole(0).error(), "caf\xE9.csv");
}

TEST(Spool, GivesRecordsBackWithOrWithoutATemporaryFolder) {
  const char* before = std::getenv("TMPDIR");
  const std::string usual = before != nullptr ? before : "/tmp";
  for (const std::string& folder : {ScratchPath("missing"), usual}) {
    setenv("TMPDIR", folder.c_str(), 1);
    Spool spool(200);
    for (size_t i = 0; i < 50; ++i)
      spool.Put(i * 7 % 50, std::string(i * 7 % 50, static_cast<char>(i * 7 % 50)));
    for (size_t i = 0; i < 50; ++i) EXPECT_EQ(spool.Get(i), std::string(i, static_cast<char>(i)));
    EXPECT_TRUE(spool.status().ok());
  }
}

TEST(SweepFolder, ShardsMergeIntoTheSameBytesAndDamagedPointsAreRedone) {
  const schema::Study study = StudyOf({"job.parallelism.tensor=1,2,3", "seed=1,2"});
  const SweepFolder first = SweepFolder::OpenOrCreate(ScratchPath("first"), study).value();
  const SweepFolder second = SweepFolder::OpenOrCreate(ScratchPath("second"), study).value();
  EXPECT_EQ(Swept(study, {.shard = {1, 2}, .folder = &first}).result.rows_size(), 3);
  // From its folder alone, as on another machine.
  Swept(SweepFolder::ReadStudy(second.path()).value(), {.shard = {2, 2}, .folder = &second});
  EXPECT_EQ(first.MergeFrom(second, 6).value(), 3);
  std::filesystem::resize_file(first.path() + "/points/000002.json", 100);

  const Finished merged = Swept(study, {.folder = &first});
  EXPECT_EQ(merged.points_read, 5);
  EXPECT_EQ(ToJson(merged.result), ToJson(Swept(study).result));
}

TEST(SweepFolder, RefusesAnotherStudyButNotAnotherRanking) {
  const std::string trace = ScratchPath("trace.csv");
  std::ofstream(trace) << "time_s,node\n5,0\n";
  schema::Study study = StudyOf({"seed=1,2", "failures.trace=" + trace});
  const std::string path = ScratchPath("refusing");
  ASSERT_TRUE(SweepFolder::OpenOrCreate(path, study).ok());
  study.set_objective("cost");
  EXPECT_TRUE(SweepFolder::OpenOrCreate(path, study).ok());

  schema::Study unfolded = study;
  unfolded.set_no_fold(true);
  schema::Study larger = study;
  larger.mutable_base()->mutable_cluster()->set_nodes(4);
  for (const schema::Study& other :
       {unfolded, larger, StudyOf({"seed=1,3", "failures.trace=" + trace})}) {
    EXPECT_THAT(MessageOf(SweepFolder::OpenOrCreate(path, other).status()),
                testing::HasSubstr("different study"));
  }
  std::ofstream(trace) << "time_s,node\n6,0\n";
  EXPECT_THAT(MessageOf(SweepFolder::OpenOrCreate(path, study).status()),
              testing::HasSubstr("has changed"));
}

// Its figures are made up, so that it pins the format and not the model.
TEST(SweepFolder, ReadsAStoredFolderOfFormat1) {
  const std::string path = "tests/scenarios/studies/sweep/format_1";
  const schema::Study study = SweepFolder::ReadStudy(path).value();
  const SweepFolder folder = SweepFolder::Open(path, study).value();
  const Finished sweep = Swept(study, {.folder = &folder});
  EXPECT_EQ(sweep.points_read, 3);
  EXPECT_EQ(sweep.result.rows(0).result().run().wall_time_s().mean(), 2000);
  EXPECT_TRUE(sweep.result.rows(1).best());
  EXPECT_EQ(sweep.result.rows(2).error(), "A made-up reason.");
  EXPECT_THAT(MessageOf(folder.CheckCanAdd()), testing::HasSubstr("goodputsim 0.0.1"));
}

TEST(SweepFolder, GivesItsStoredFiguresAndTakesNoMoreOnceAFileHasChanged) {
  const std::string file = ScratchPath("accelerator.yaml");
  std::ofstream(file) << "extends: h100-sxm";
  const schema::Study study = StudyOf({"cluster.accelerator=" + file + ",h200"});
  const std::string path = ScratchPath("outdated");
  const SweepFolder written = SweepFolder::OpenOrCreate(path, study).value();
  const Finished first = Swept(study, {.shard = {1, 2}, .folder = &written});
  EXPECT_EQ(SweepFolder::OpenStored(path)->outdated(), "");

  std::ofstream(file) << "extends: b200";
  const SweepFolder stored = SweepFolder::OpenStored(path).value();
  EXPECT_THAT(stored.outdated(), testing::HasSubstr("has changed"));
  EXPECT_EQ(ToJson(Swept(study, {.shard = {1, 2}, .folder = &stored}).result),
            ToJson(first.result));
  EXPECT_THAT(MessageOf(RunSweep(Points::Of(study).value(), {.folder = &stored}, {}).status()),
              testing::HasSubstr("has changed"));
  EXPECT_FALSE(SweepFolder::OpenOrCreate(path, study).ok());
}

TEST(SweepFolder, RefusesANewerFormatByName) {
  const std::string path = ScratchPath("newer");
  std::filesystem::create_directory(path);
  std::ofstream(path + "/manifest.json") << R"({"format": 2, "layout": "other"})";
  EXPECT_THAT(MessageOf(SweepFolder::OpenOrCreate(path, StudyOf({"seed=1"})).status()),
              testing::HasSubstr("format 2"));
}

TEST(StudyFile, ReadsPathsFromItsOwnFolderAndNamesTheLineAtFault) {
  const std::string folder = ScratchPath("study");
  std::filesystem::create_directory(folder);
  std::ofstream(folder + "/design.yaml") << kSmallRun;
  const auto read = [&](const std::string& text) {
    std::ofstream(folder + "/study.yaml") << "scenario: design.yaml\n" << text;
    EXPECT_TRUE(IsStudyFile(folder + "/study.yaml"));
    return ReadStudyFile(folder + "/study.yaml");
  };
  const Points points =
      Points::Of(read("set: {seed: 7}\nvary: {cluster: {nodes: [1..4]}}\n"
                      "paired: {job.parallelism: [{tensor: 2}, {zero: 3}], cost.pue: '1,2'}\n"
                      "objective: energy\npareto: [time, price]")
                     .value())
          .value();
  EXPECT_EQ(points.size(), 6);
  const schema::Scenario last = points.Load(5).value();
  EXPECT_EQ(last.seed(), 7);
  EXPECT_EQ(last.cluster().nodes(), 4);
  EXPECT_EQ(last.job().parallelism().zero(), 3);
  EXPECT_EQ(last.cost().pue(), 2);
  EXPECT_FALSE(IsStudyFile(folder + "/design.yaml"));

  for (const char* text :
       {"varry: {}", "vary: {cluster.nodez: [1]}", "vary: {seed: []}", "vary: [1]",
        "objective: speed", "pareto: time", "format: 2", "set: {seed: x}"}) {
    EXPECT_THAT(MessageOf(read(text).status()), testing::HasSubstr("study.yaml:2: ")) << text;
  }
}

}  // namespace
}  // namespace goodputsim::scenarios
