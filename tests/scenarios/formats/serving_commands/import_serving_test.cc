// The expected keys are worked out by hand from each tool's rules. All scripts are synthetic.
#include "scenarios/formats/serving_commands/import_serving.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "scenarios/files/load.h"
#include "scenarios/files/text/record_counter.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using NamedFiles = std::map<std::string, std::string>;

constexpr char kSmallServer[] = "vllm serve meta-llama/Llama-3.1-8B-Instruct &\n";
constexpr char kShortBenchmark[] = "\nvllm bench serve --max-concurrency 8 --ignore-eos\n";

ImportRequest RequestFor(const std::string& script, const NamedFiles& files = {}) {
  return {
      .script = {"s.sh", script},
      .settings = {{"cluster.accelerator", "h200", "--accelerator"}},
      .find_file = [files](const std::string& path) {
        return files.contains(path) ? std::optional(NamedText{path, files.at(path)}) : std::nullopt;
      }};
}

struct Service {
  schema::Cluster cluster;
  schema::Serving serving;
  ImportNotes notes;
  std::vector<schema::RecordCounts> records;

  // Replicas, tensor, pipeline, expert, and the cluster's accelerators.
  std::vector<int64_t> Layout() const {
    const schema::ServingParallelism& degrees = serving.parallelism();
    return {serving.replicas(), degrees.tensor(), degrees.pipeline(), degrees.expert(),
            cluster.nodes() * cluster.accelerators_per_node()};
  }
};

// Also expects that the scenario passes every check.
Service Runnable(const ImportRequest& request) {
  const absl::StatusOr<Imported> imported = ImportTrainingOrServing(request);
  EXPECT_TRUE(imported.ok()) << imported.status();
  if (!imported.ok()) return {};
  EXPECT_EQ(CheckImported(*imported, "s.yaml"), absl::OkStatus()) << imported->yaml;
  const schema::Scenario scenario = ParseScenario(imported->yaml).value_or(schema::Scenario());
  return {scenario.cluster(), scenario.serving(), imported->notes, imported->records};
}

Service Served(const std::string& script, const NamedFiles& files = {}) {
  return Runnable(RequestFor(script + kShortBenchmark, files));
}

schema::Load LoadOf(const std::string& benchmark) {
  return Runnable(RequestFor(kSmallServer + benchmark)).serving.load();
}

ImportNotes NotesOf(const std::string& script) {
  return ImportTrainingOrServing(RequestFor(script)).value().notes;
}

TEST(ImportServing, VllmsFlagsBecomeKeys) {
  const Service service = Served(R"(TP=4
vllm serve meta-llama/Llama-3.3-70B-Instruct -tp $TP --pipeline_parallel_size=2 -q fp8 \
  --kv-cache-dtype fp8_e4m3 --max-num-seqs 64 --max-num-batched-tokens 4k --max-model-len 32K \
  --gpu-memory-util 0.85 --no-enable-prefix-caching --block-size 32 --no-async-scheduling \
  --enforce-eager --speculative-config "{\"method\": \"ngram\", \"num_speculative_tokens\": $TP}")");
  const schema::Serving& serving = service.serving;
  EXPECT_THAT(service.Layout(), ElementsAre(1, 4, 2, 1, 8));
  EXPECT_EQ(serving.model().name(), "llama3-70b");
  EXPECT_EQ(serving.engine().name(), "vllm");
  EXPECT_EQ(serving.precision() + serving.kv_precision(), "fp8fp8");
  EXPECT_EQ(serving.max_batch(), 64);
  EXPECT_EQ(serving.max_batch_tokens(), 4000);
  EXPECT_EQ(serving.max_request_tokens(), 32768);
  EXPECT_EQ(serving.memory_fraction(), 0.85);
  EXPECT_TRUE(serving.has_prefix_cache() && !serving.prefix_cache());
  EXPECT_EQ(serving.engine().block_tokens(), 32);
  EXPECT_FALSE(serving.engine().overlap());
  EXPECT_EQ(serving.engine().largest_graph(), 0);
  EXPECT_EQ(serving.speculation().draft_tokens(), 4);
  EXPECT_TRUE(serving.speculation().has_draft_cost() && serving.speculation().draft_cost() == 0);
  EXPECT_THAT(serving.model().caveats(), ElementsAre(HasSubstr("speculation.acceptance")));
}

TEST(ImportServing, EachEngineCountsItsAcceleratorsInItsOwnWay) {
  const std::string vllm = "vllm serve Qwen/Qwen3-30B-A3B ";
  const std::string sglang = "python3 -m sglang.launch_server --model-path Qwen/Qwen3-30B-A3B ";
  const std::string trtllm = "trtllm-serve Qwen/Qwen3-30B-A3B ";
  const std::pair<std::string, std::vector<int64_t>> cases[] = {
      {"vllm serve meta-llama/Meta-Llama-3-8B -tp 2 -dp 8", {8, 2, 1, 1, 16}},
      {vllm + "-tp 2 -dp 8 --enable-expert-parallel", {1, 2, 1, 16, 16}},
      {vllm + "-tp 4 -ep", {1, 4, 1, 4, 4}},
      {vllm + "-dp 4", {1, 1, 1, 4, 4}},
      {sglang + "--tp 2 --dp 4", {4, 2, 1, 1, 8}},
      {sglang + "--tp 8 --dp 4 --enable-dp-attention --ep 8", {1, 2, 1, 8, 8}},
      {sglang + "--tp-size 4 --enable-dp-attention", {1, 4, 1, 1, 4}},
      {sglang + "--tensor-parallel-size 4 --moe-a2a-backend deepep --pp 2", {1, 4, 2, 4, 8}},
      {trtllm + "--tp_size 4 --ep_size 2", {1, 4, 1, 2, 4}},
      {trtllm + "--tp_size 8 --ep_size 8 --enable_attention_dp", {1, 1, 1, 8, 8}}};
  for (const auto& [script, layout] : cases) EXPECT_EQ(Served(script).Layout(), layout) << script;
}

TEST(ImportServing, SglangDividesItsLimitsAmongAttentionGroups) {
  const std::string server =
      "sglang serve --model deepseek-ai/DeepSeek-R1 --tp 16 --dp-size 16 --enable-dp-attention "
      "--max-running-requests 512 --mem-fraction 0.8 --cuda-graph-bs 8 32 16 --disable-radix-cache "
      "--speculative-algo NEXTN --speculative-num-steps 2 --speculative-num-draft-tokens 3 ";
  const schema::Serving serving = Served(server + "--chunked-prefill-size 65536").serving;
  EXPECT_EQ(serving.precision(), "fp8");
  EXPECT_EQ(serving.max_batch(), 32);
  EXPECT_EQ(serving.max_batch_tokens(), 4096);
  EXPECT_EQ(serving.memory_fraction(), 0.8);
  EXPECT_EQ(serving.engine().largest_graph(), 32);
  EXPECT_EQ(serving.speculation().draft_tokens(), 2);
  EXPECT_EQ(Served(server).serving.max_batch_tokens(), 8192 / 16);
}

TEST(ImportServing, TensorRtLlmsFileIsReadAsTheScriptWritesIt) {
  const Service service = Served(R"(BATCH=48
cat > extra.yml <<EOF
max_num_tokens: 1024
cuda_graph_config: {max_batch_size: $BATCH}
kv_cache_config: {dtype: fp8, enable_block_reuse: false, free_gpu_memory_fraction: 0.7}
scheduler_config: {capacity_scheduler_policy: MAX_UTILIZATION}
moe_config: {backend: CUTLASS}
EOF
cat >> extra.yml <<EOF
enable_chunked_prefill: true
EOF
mpirun -n 1 --allow-run-as-root trtllm-serve --max_num_tokens 2048 nvidia/Llama-3.1-8B-Instruct-FP8 \
  --extra_llm_api_options=extra.yml)");
  const schema::Serving& serving = service.serving;
  EXPECT_EQ(serving.engine().name(), "tensorrt_llm");
  EXPECT_EQ(serving.precision() + serving.kv_precision(), "fp8fp8");
  EXPECT_EQ(serving.max_batch_tokens(), 2048);
  EXPECT_EQ(serving.memory_fraction(), 0.7);
  EXPECT_EQ(serving.engine().largest_graph(), 48);
  EXPECT_EQ(serving.engine().admission(), "prompt");
  EXPECT_TRUE(serving.engine().chunked_prefill());
  EXPECT_THAT(service.notes.unresolved, ElementsAre(HasSubstr("--max-num-tokens differs")));
  EXPECT_THAT(service.notes.not_modelled, ElementsAre(StartsWith("--moe-config.backend CUTLASS")));
}

TEST(ImportServing, ReadsUnderSlurmAndDockerAndFromVllmsFile) {
  const Service docker = Served(
      "docker pull vllm/vllm-openai:latest\n"
      "docker run --gpus all -p 8000:8000 --ipc=host vllm/vllm-openai:latest --config v.yaml -tp 2",
      {{"v.yaml", "model: meta-llama/Llama-3.1-8B\ntensor-parallel-size: 4\nmax_num_seqs: 7\n"}});
  EXPECT_THAT(docker.Layout(), ElementsAre(1, 2, 1, 1, 2));
  EXPECT_EQ(docker.serving.max_batch(), 7);
  EXPECT_THAT(docker.notes.unrecognised, IsEmpty());

  const Service slurm = Served(
      "#SBATCH -N 4 --gres=gpu:4\nsrun -N 2 python -m vllm.entrypoints.openai.api_server "
      "--model meta-llama/Llama-3.1-8B -tp 4 -pp 2");
  EXPECT_THAT(slurm.Layout(), ElementsAre(1, 4, 2, 1, 16));
  EXPECT_THAT(slurm.notes.unresolved, ElementsAre(HasSubstr("the servers take 8")));
  EXPECT_EQ(slurm.cluster.accelerators_per_node(), 4);
}

TEST(ImportServing, ServersFormPools) {
  const Service sglang =
      Served(R"(S="python -m sglang.launch_server --model meta-llama/Llama-3.1-70B"
$S --disaggregation-mode prefill --tp 4 --chunked-prefill-size 16384 --port 1 --mem-fraction-static 0.7 &
$S --disaggregation-mode prefill --tp 4 --chunked-prefill-size 16384 --port 2 --mem-fraction-static 0.7 &
$S --disaggregation-mode decode --tp 8 --pp 2 --nnodes 2 --node-rank 1 &
$S --disaggregation-mode decode --tp 8 --pp 2 --nnodes 2 --node-rank 0 &)");
  EXPECT_THAT(sglang.Layout(), ElementsAre(1, 8, 2, 1, 24));
  const schema::PrefillPool& pool = sglang.serving.prefill();
  EXPECT_THAT((std::vector{pool.replicas(), pool.parallelism().tensor(),
                           pool.parallelism().pipeline(), pool.max_batch_tokens()}),
              ElementsAre(2, 4, 1, 16384));
  EXPECT_THAT(sglang.notes.not_modelled, ElementsAre(HasSubstr("memory_fraction 0.7")));
  EXPECT_THAT(sglang.notes.unresolved, IsEmpty());

  const Service vllm = Served(R"(KV='{"kv_connector":"NixlConnector","kv_role":"kv_both"}'
vllm serve meta-llama/Llama-3.1-8B --port 8100 --kv-transfer-config "$KV" &
vllm serve meta-llama/Llama-3.1-8B --port 8200 --kv-transfer-config "$KV" -tp 2 &
python proxy.py --prefiller-ports 8100 --decoder-ports 8200 &)");
  EXPECT_THAT(vllm.Layout(), ElementsAre(1, 2, 1, 1, 3));
  EXPECT_EQ(vllm.serving.prefill().parallelism().tensor(), 1);

  const Service trtllm = Served(R"(
trtllm-serve meta-llama/Llama-3.1-8B --port 8001 &
trtllm-serve meta-llama/Llama-3.1-8B --port 8002 &
trtllm-serve meta-llama/Llama-3.1-8B --port 8003 &
trtllm-serve disaggregated -c d.yaml &)",
                                {{"d.yaml", "context_servers: {urls: ['h:8001', 'h:8002']}"}});
  EXPECT_EQ(trtllm.serving.prefill().replicas(), 2);
  EXPECT_EQ(trtllm.serving.replicas(), 1);
}

TEST(ImportServing, AnotherServerIsAReplicaOnlyWithTheSameSettings) {
  const std::string server = "vllm serve meta-llama/Llama-3.1-8B ";
  const Service service =
      Served(server + "&\n" + server + "--port 2 &\n" + server + "-tp 2 &\n" + server);
  EXPECT_EQ(service.serving.replicas(), 2);
  EXPECT_THAT(service.notes.unresolved,
              ElementsAre(HasSubstr("line 3 starts a server with other settings"),
                          HasSubstr("line 4 starts a server again")));
}

TEST(ImportServing, TakesTheModelAndItsPrecisionFromConfigJson) {
  const std::filesystem::path folder = std::filesystem::path(testing::TempDir()) / "tiny";
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "config.json") << R"({"model_type": "llama", "num_hidden_layers": 3,
    "hidden_size": 512, "intermediate_size": 1024, "num_attention_heads": 8, "vocab_size": 1000,
    "quantization_config": {"quant_method": "gptq", "bits": 8}})";
  ImportRequest request =
      RequestFor("vllm serve " + folder.string() + " -q gptq" + kShortBenchmark);
  request.find_file = [](const std::string& path) { return FindFileNear("s.sh", path); };
  const schema::Serving serving = Runnable(request).serving;
  EXPECT_EQ(serving.model().layers(), 3);
  EXPECT_EQ(serving.precision(), "int8");
}

TEST(ImportServing, ANameGivesAPresetOnlyForTheSameShape) {
  const auto named = [](const std::string& name) {
    const schema::Serving serving = Served("vllm serve -tp 8 --model " + name).serving;
    return serving.model().name() + " " + serving.precision();
  };
  EXPECT_EQ(named("deepseek-ai/DeepSeek-R1-Distill-Llama-70B"), "llama3-70b ");
  EXPECT_EQ(named("$MODELS/Meta-Llama-3.1-405B-Instruct-AWQ-INT4/"), "llama3-405b int4");
  EXPECT_EQ(named("x/Mixtral-8x7B-Instruct-v0.1-GPTQ"), "mixtral-8x7b int4");
  for (const std::string name : {"DeepSeek-R1-Distill-Qwen-32B", "DeepSeek-V3.2", "Llama-2-70b-hf",
                                 "Llama-3.1-Nemotron-70B", "DeepSeek-R1-0528-Qwen3-8B", "$1"}) {
    EXPECT_THAT(NotesOf("vllm serve " + name + kShortBenchmark).to_fill_in,
                ElementsAre(StartsWith("serving.model: ")))
        << name;
  }
}

TEST(ImportServing, EachBenchmarkHasItsOwnRangeAndDefaults) {
  const schema::Load vllm = LoadOf(
      "vllm bench serve --random-input-len 1000 --random-output-len 200 --random-range-ratio 0.25 "
      "--random-prefix-len 100 --request-rate 2.5 --burstiness 0.25");
  EXPECT_THAT(
      (std::vector{vllm.input_tokens().min(), vllm.input_tokens().max(), vllm.output_tokens().min(),
                   vllm.output_tokens().max(), vllm.shared_prefix().tokens(), vllm.requests()}),
      ElementsAre(850, 1350, 150, 250, 100, 1000));
  EXPECT_EQ(vllm.rate(), 2.5);
  EXPECT_EQ(vllm.burstiness(), 2);

  const schema::Load sglang = LoadOf(
      "python -m sglang.bench_serving --dataset-name random --random-input 512 --num-prompts 40");
  EXPECT_THAT((std::vector{sglang.input_tokens().min(), sglang.input_tokens().max(),
                           sglang.output_tokens().max(), sglang.concurrency()}),
              ElementsAre(1, 512, 1024, 40));

  const schema::Serving aiperf =
      Runnable(RequestFor(absl::StrCat(kSmallServer,
                                       "aiperf profile -m x --isl 300 --isl-stddev 30 --osl 50 "
                                       "--concurrency 16 --num-requests 64 --goodput "
                                       "'time_to_first_token:250 inter_token_latency:20'")))
          .serving;
  EXPECT_EQ(aiperf.load().input_tokens().distribution(), "normal");
  EXPECT_EQ(aiperf.load().output_tokens().mean(), 50);
  EXPECT_EQ(aiperf.load().concurrency(), 16);
  EXPECT_EQ(aiperf.load().requests(), 64);
  EXPECT_DOUBLE_EQ(aiperf.slo().ttft(), 0.25);
  EXPECT_DOUBLE_EQ(aiperf.slo().tpot(), 0.02);
}

TEST(ImportServing, WhatIsNotKnownIsToBeFilledIn) {
  EXPECT_THAT(NotesOf("vllm serve meta-llama/Llama-3.1-8B -tp $TP").to_fill_in,
              ElementsAre(HasSubstr("tensor: --tensor-parallel-size needs $TP"),
                          StartsWith("serving.load.rate"), StartsWith("serving.load.input_tokens"),
                          StartsWith("serving.load.output_tokens")));
  ImportRequest request = RequestFor(kSmallServer);
  request.settings.push_back(
      {"serving.load", "{concurrency: 4, input_tokens: 9, output_tokens: 9}", "--set"});
  EXPECT_EQ(Runnable(request).serving.load().concurrency(), 4);
}

TEST(ImportServing, AccountsForEveryFlag) {
  const Service service = Served(
      "vllm serve meta-llama/Llama-3.1-8B --api-key hush --enable-lora --stream-interval 1 --frob "
      "3");
  EXPECT_EQ(DescribeRecords(service.records.at(0)),
            "5 flags: 1 read, 3 skipped (1 harmless, 1 not modelled, 1 unset or at the default), "
            "1 not understood (first: line 1: --frob 3).");
  EXPECT_THAT(service.serving.model().caveats(),
              ElementsAre(HasSubstr("--enable-lora"), HasSubstr("--frob 3")));
  EXPECT_THAT(NotesOf("vllm serve a/b --port 1\n  --max-num-seqs 4").unresolved,
              Contains(HasSubstr("never reach the program")));
  EXPECT_THAT(
      NotesOf("vllm serve --trust-remote-code a/b $A --host h $B --enforce-eager $C").unresolved,
      ElementsAre(HasSubstr("may come from $A"), HasSubstr("may come from $B"),
                  HasSubstr("may come from $C")));
}

TEST(ImportServing, RefusesWhatItCannotRead) {
  const auto refusal = [](const std::string& script, const NamedFiles& files = {}) {
    return std::string(ImportTrainingOrServing(RequestFor(script, files)).status().message());
  };
  EXPECT_THAT(refusal("pkill -f trtllm-serve -9\nvllm bench serve"), HasSubstr("starts no server"));
  EXPECT_THAT(refusal("vllm serve --config c.yaml"), HasSubstr("c.yaml, which was not found"));
  EXPECT_THAT(refusal("vllm serve --config c", {{"c", "a: 1\na: 2"}}), StartsWith("c:2: "));
  std::string many;
  for (size_t i = 0; i <= kMaxServingCommands; ++i) many += kSmallServer;
  EXPECT_THAT(refusal(many), HasSubstr("256 servers"));
}

TEST(ImportServing, TrainingComesFirst) {
  const auto imported = ImportTrainingOrServing(
      RequestFor(absl::StrCat(kSmallServer, "python train.py --num-layers 8 --hidden-size 1024")));
  EXPECT_THAT(imported.value().yaml, HasSubstr("\njob:\n"));
}

}  // namespace
}  // namespace goodputsim::scenarios
