// A program written against the C++ library of release 0.1.0. It is never edited.
//
// It calls every function of the one public header, and names every field of a scenario and of a
// result. If it fails, or does not compile, mend the library. No answer here depends on a fitted
// constant.
#include <atomic>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "scenarios/api/goodputsim.h"

namespace {

namespace schema = goodputsim::schema;

// On 4 stages, m microbatches take (m + 3) x 30 ms. There are two such pipelines.
constexpr char kPipeline[] = R"(
cluster:
  accelerator: h100-sxm
  nodes: 1
  scale_up: {bandwidth: 100 GB/s, latency: 0 s}
  collective_library: ideal
job:
  synthetic: {forward: 10 ms, backward: 20 ms}
  parallelism: {pipeline: 4}
  microbatches: 5
)";

// 3,000 s of work and two saves of 100 s make 3,200 s.
constexpr char kMeasuredJson[] = R"({
  "cluster": {"accelerator": "h100-sxm", "nodes": 4},
  "job": {"step_time": "10 s", "steps": 300},
  "checkpoint": {"interval": "1000 s", "write_time": "100 s"}
})";

void Require(bool condition, const std::string& claim) {
  if (condition) return;
  std::cerr << "Not so: " << claim << "\n";
  std::exit(1);
}

void RequireNear(double value, double expected, const std::string& what) {
  Require(std::abs(value - expected) <= 1e-6 * expected,
          what + ", " + std::to_string(value) + ", is " + std::to_string(expected));
}

schema::Result ValueOf(const absl::StatusOr<schema::Result>& result) {
  Require(result.ok(), "it runs: " + result.status().ToString());
  return *result;
}

void RequireStep(const absl::StatusOr<schema::Result>& result, double time_s) {
  RequireNear(ValueOf(result).step().time_s(), time_s, "the step time");
}

void RequireRefusal(const absl::StatusOr<schema::Result>& result, const std::string& culprit) {
  Require(result.status().code() == absl::StatusCode::kInvalidArgument, culprit + " is bad input");
  Require(std::string(result.status().message()).find(culprit) != std::string::npos,
          "the message names " + culprit);
}

void RunFromText() {
  const goodputsim::Settings settings =
      std::vector<std::pair<std::string, std::string>>{{"job.microbatches", "7"}};
  RequireStep(goodputsim::RunScenarioText(kPipeline), 0.24);
  RequireStep(goodputsim::RunScenarioText(kPipeline, settings), 0.3);
  RequireStep(goodputsim::RunScenarioText(kPipeline, settings, {}), 0.3);
  RequireRefusal(goodputsim::RunScenarioText("cluster: {no_such_key: 1}"), "no_such_key");
  RequireRefusal(goodputsim::RunScenarioText(kPipeline, {{"cluster.nic.bandwidth", "400"}}),
                 "cluster.nic.bandwidth");
}

void RunFromFileOrExample() {
  const char* const scratch = std::getenv("TEST_TMPDIR");
  const std::filesystem::path folder = scratch ? scratch : std::filesystem::temp_directory_path();
  const std::string file = (folder / "released_pipeline.yaml").string();
  std::ofstream(file) << kPipeline;
  RequireStep(goodputsim::RunScenario(file), 0.24);
  RequireStep(goodputsim::RunScenario(file, {{"job.microbatches", "7"}}), 0.3);
  RequireStep(goodputsim::RunScenario(file, {}, {}), 0.24);
  std::filesystem::remove(file);
  Require(ValueOf(goodputsim::RunScenario("lesson-bubble")).ranks() == 4, "an example runs");
  RequireRefusal(goodputsim::RunScenario("no-such-file.yaml"), "no-such-file.yaml");
}

void RunFromMessage() {
  schema::Scenario scenario = ValueOf(goodputsim::RunScenarioText(kPipeline)).scenario();
  RequireNear(scenario.cluster().scale_up().bandwidth(), 100e9, "the bandwidth in B/s");
  RequireNear(scenario.cluster().accelerator().power(), 700, "the power in W");
  RequireStep(goodputsim::RunScenario(scenario), 0.24);
  RequireStep(goodputsim::RunScenario(scenario, {{"job.microbatches", "7"}}), 0.3);
  scenario.mutable_job()->mutable_synthetic()->set_forward(0.02);
  scenario.mutable_job()->set_schedule("gpipe");
  RequireStep(goodputsim::RunScenario(scenario, {}, {}), 8 * 0.04);
  scenario.mutable_job()->set_schedule("no_such_schedule");
  RequireRefusal(goodputsim::RunScenario(scenario), "no_such_schedule");

  schema::Scenario built;
  built.mutable_cluster()->mutable_accelerator()->set_memory(80e9);
  built.mutable_cluster()->set_nodes(2);
  built.mutable_job()->set_step_time(10);
  RequireStep(goodputsim::RunScenario(built), 10);
}

void RunWithOptions() {
  goodputsim::RunOptions options;
  Require(options.fold && !options.per_message && options.threads == 0 && !options.progress,
          "the options have their defaults");
  const schema::Result folded = ValueOf(goodputsim::RunScenarioText(kPipeline, {}, options));
  Require(folded.step().simulated_ranks() < 8, "like ranks are folded");
  options.fold = false;
  const schema::Result whole = ValueOf(goodputsim::RunScenarioText(kPipeline, {}, options));
  Require(whole.step().simulated_ranks() == 8, "every rank is simulated");

  // Two replicas all-reduce 1 GB at 100 GB/s, which adds 10 ms.
  const goodputsim::Settings gradient = {{"job.synthetic.gradient", "1 GB"},
                                         {"job.overlap.gradient", "false"},
                                         {"job.collective_algorithm", "ring"}};
  const auto by_flow = goodputsim::RunScenarioText(kPipeline, gradient, options);
  options.per_message = true;
  const auto by_message = goodputsim::RunScenarioText(kPipeline, gradient, options);
  RequireStep(by_flow, 0.25);
  RequireStep(by_message, 0.25);
  Require(by_message->step().events() > by_flow->step().events(), "every message is simulated");

  std::atomic<int> reports = 0;
  const goodputsim::ProgressCallback progress = [&](absl::string_view activity, double fraction) {
    if (!activity.empty() && fraction >= 0 && fraction <= 1) ++reports;
  };
  const goodputsim::RunOptions all = {
      .fold = true, .per_message = false, .threads = 2, .progress = progress};
  RequireStep(goodputsim::RunScenarioText(kMeasuredJson, {{"failures", "textbook"}}, all), 10);
  Require(reports > 0, "progress is reported");
}

void ReadResult() {
  const schema::Result result =
      ValueOf(goodputsim::RunScenarioText(kMeasuredJson, {{"seed", "7"}}));
  Require(result.format() >= 1 && !result.version().empty(), "a result says what wrote it");
  Require(result.seed() == 7 && result.ranks() == 32, "it has the seed and the ranks");
  Require(result.has_run() && !result.has_model(), "it has a run and no model");
  Require(!result.run().has_system_mtbf_s(), "nothing fails");
  Require(result.levers().empty() && result.memory().fits(), "it has no levers, and fits");
  RequireNear(result.run().wall_time_s().mean(), 3200, "the wall time");
  RequireNear(result.run().goodput().mean(), 3000.0 / 3200, "the goodput");
  RequireNear(result.run().breakdown_s().checkpoint(), 200, "the time to save");
  RequireNear(result.cost().time_s(), 3200, "the time that is paid for");

  const std::string json = goodputsim::ResultToJson(result);
  Require(json.find("\"ranks\": 32") != std::string::npos, "the JSON has the ranks");
  RequireNear(ValueOf(goodputsim::RunScenarioText(json)).run().wall_time_s().mean(), 3200,
              "the wall time from the result's JSON");
}

void RunFromManyThreads() {
  std::vector<absl::StatusOr<schema::Result>> results(4);
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&results, i] {
      results[i] =
          goodputsim::RunScenarioText(kPipeline, {{"job.microbatches", std::to_string(i + 1)}});
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (int i = 0; i < 4; ++i) RequireStep(results[i], (i + 4) * 0.03);
}

}  // namespace

// Every field keeps its name and its type. These are only compiled; (0) is a list's first item.
namespace released_fields {

void Numbers(std::same_as<double> auto...) {}
void Integers(std::same_as<int64_t> auto...) {}
void Flags(std::same_as<bool> auto...) {}
void Texts(const std::same_as<std::string> auto&...) {}
void Sections(const std::derived_from<google::protobuf::Message> auto&...) {}

void Read(const schema::Result& m) {
  Integers(m.format(), m.seed(), m.ranks());
  Texts(m.version(), m.warnings(0));
  Sections(m.scenario(), m.model(), m.step(), m.memory(), m.network(), m.run(), m.cost(),
           m.levers(0));
}
void Read(const schema::Scenario& m) {
  Integers(m.format(), m.seed(), m.replications());
  Texts(m.name(), m.description());
  Sections(m.cluster(), m.job(), m.conditions(), m.failures(), m.checkpoint(), m.recovery(),
           m.cost(), m.policies(0));
}
void Read(const schema::ModelResult& m) { Integers(m.parameters(), m.active_parameters()); }
void Read(const schema::StepResult& m) {
  Numbers(m.time_s(), m.mfu(), m.tokens_per_s(), m.bubble_fraction(), m.comm_to_compute_ratio(),
          m.scaling_efficiency(), m.tokens(), m.model_flops(), m.healthy_time_s(),
          m.time_stddev_s(), m.dropped_token_fraction());
  Integers(m.events(), m.microbatches(), m.layers_per_stage(0), m.simulated_ranks(),
           m.sampled_steps());
  Texts(m.bottleneck(), m.flop_formula(), m.algorithms(0));
  Sections(m.breakdown_s(), m.fleet_law(), m.critical_path_s(), m.error_band());
}
void Read(const schema::MemoryResult& m) {
  Numbers(m.peak_bytes(), m.capacity_bytes(), m.peak_microbatches_in_flight());
  Flags(m.fits());
  Integers(m.stage());
  Texts(m.remedies(0));
  Sections(m.breakdown_bytes(), m.stages(0));
}
void Read(const schema::NetworkResult& m) { Sections(m.tiers(0), m.busiest_links(0)); }
void Read(const schema::RunResult& m) {
  Numbers(m.system_mtbf_s(), m.checkpoint_interval_s(), m.failure_free_s(),
          m.effective_flops_per_s(), m.checkpoint_bytes(), m.chance_of_unfound_corruption());
  Integers(m.replications(), m.nodes(), m.degraded_steps_simulated());
  Sections(m.wall_time_s(), m.goodput(), m.interruptions(), m.breakdown_s(), m.young_daly(),
           m.daly(), m.steps(), m.availability(), m.factors(), m.deadline(), m.spares(),
           m.causes(0), m.tiers(0), m.trace(), m.policies(0));
}
void Read(const schema::CostResult& m) {
  Numbers(m.energy_j(), m.peak_power_w(), m.dollars(), m.capital_dollars(), m.co2_kg(), m.time_s(),
          m.mean_power_w(), m.flops_per_j(), m.rental_dollars(), m.owned_dollars(),
          m.operational_co2_kg(), m.embodied_co2_kg());
  Texts(m.per());
  Integers(m.spare_nodes());
  Sections(m.breakdown_j(), m.breakdown_capital_dollars(), m.breakdown_owned_dollars());
}
void Read(const schema::Lever& m) {
  Texts(m.name(), m.change(), m.settings(0), m.not_tried_because());
  Numbers(m.saved_s(), m.saved_ci95_s(), m.saved_fraction());
}
void Read(const schema::Cluster& m) {
  Integers(m.nodes(), m.accelerators(), m.accelerators_per_node(), m.nodes_per_rack());
  Sections(m.accelerator(), m.scale_up(), m.nic(), m.fabric(), m.placement(),
           m.collective_library(), m.storage());
}
void Read(const schema::Job& m) {
  Texts(m.collective_algorithm(), m.chakra(), m.precision(), m.gradient_precision(), m.schedule(),
        m.recompute());
  Numbers(m.step_time(), m.tokens(), m.duration());
  Integers(m.sequence_length(), m.global_batch(), m.microbatches(), m.micro_batch(),
           m.bucket_parameters(), m.steps());
  Flags(m.flash_attention(), m.dropout());
  Sections(m.model(), m.synthetic(), m.chakra_options(), m.framework(), m.parallelism(),
           m.overlap(), m.compression(), m.routing(), m.input());
}
void Read(const schema::Conditions& m) {
  Numbers(m.jitter());
  Integers(m.sampled_steps());
  Sections(m.links(0), m.switches(0), m.slow_ranks(0), m.mixed_nodes(0));
}
void Read(const schema::Failures& m) {
  Texts(m.trace(), m.example_trace(), m.hosts(), m.from(), m.to());
  Integers(m.trace_nodes(), m.year());
  Numbers(m.merge_window(), m.repair(), m.assumed_mtbf());
  Flags(m.repeat());
  Sections(m.sources(0), m.map(0));
}
void Read(const schema::Checkpoint& m) {
  Texts(m.name(), m.mode(), m.interval(), m.peers());
  Numbers(m.write_time(), m.stall(), m.load(), m.size());
  Integers(m.keep(), m.copies());
  Flags(m.on_notice());
  Sections(m.tiers(0));
}
void Read(const schema::Recovery& m) {
  Numbers(m.detection(), m.hang_timeout(), m.restart(), m.load(), m.warmup(), m.grow_after(),
          m.deadline());
  Integers(m.spare_nodes(), m.repair_crews(), m.min_replicas());
  Texts(m.when_empty());
}
void Read(const schema::Cost& m) {
  Texts(m.basis());
  Numbers(m.rental_price(), m.electricity_price(), m.lifetime(), m.upkeep(), m.pue(),
          m.carbon_intensity(), m.embodied_carbon());
  Sections(m.prices(), m.power());
}
void Read(const schema::Policy& m) {
  Texts(m.name());
  Sections(m.checkpoint(), m.recovery());
}
void Read(const schema::StepResult::Breakdown& m) {
  Numbers(m.compute(), m.recompute(), m.optimizer(), m.serial(), m.tensor_comm(), m.context_comm(),
          m.expert_comm(), m.pipeline_comm(), m.data_comm(), m.other_comm(), m.bubble(),
          m.straggler(), m.input_stall(), m.slow_devices());
}
void Read(const schema::StepResult::FleetLaw& m) {
  Numbers(m.compute_s(), m.comm_s(), m.sync_s(), m.overlap_s(), m.time_s(), m.bubble_fraction());
  Texts(m.differs_because(0));
}
void Read(const schema::StepResult::CriticalPath& m) {
  Numbers(m.compute(), m.communication(), m.coordination());
}
void Read(const schema::StepResult::ErrorBand& m) {
  Numbers(m.median_error(), m.p90_error(), m.low_s(), m.high_s());
  Texts(m.outside_validation(0));
}
void Read(const schema::MemoryResult::Breakdown& m) {
  Numbers(m.weights(), m.gradients(), m.optimizer(), m.activations(), m.buffers());
}
void Read(const schema::MemoryResult::Stage& m) {
  Numbers(m.peak_bytes(), m.capacity_bytes());
  Sections(m.breakdown_bytes());
}
void Read(const schema::NetworkResult::Tier& m) {
  Texts(m.name());
  Integers(m.links());
  Numbers(m.carried_bytes(), m.mean_utilisation(), m.max_utilisation());
}
void Read(const schema::NetworkResult::Link& m) {
  Texts(m.name(), m.tier());
  Numbers(m.carried_bytes(), m.utilisation());
}
void Read(const schema::Stat& m) { Numbers(m.mean(), m.ci95(), m.p05(), m.p50(), m.p95()); }
void Read(const schema::RunBreakdown& m) {
  Numbers(m.useful(), m.checkpoint(), m.lost_work(), m.detection(), m.restart(), m.load(),
          m.warmup(), m.waiting(), m.degraded());
}
void Read(const schema::RunResult::ClosedForm& m) {
  Numbers(m.interval_s(), m.goodput());
  Flags(m.in_range());
  Texts(m.note());
}
void Read(const schema::RunResult::Factors& m) {
  Numbers(m.scheduling(), m.runtime(), m.program());
}
void Read(const schema::RunResult::Deadline& m) { Numbers(m.time_s(), m.chance()); }
void Read(const schema::RunResult::Spares& m) {
  Integers(m.pool());
  Numbers(m.mean_in_use(), m.mean_nodes_down(), m.chance_of_running_out());
  Sections(m.peak_in_use(), m.peak_nodes_down());
}
void Read(const schema::RunResult::Cause& m) {
  Texts(m.name(), m.effect());
  Numbers(m.faults(), m.interruptions(), m.lost_s());
}
void Read(const schema::RunResult::Tier& m) {
  Texts(m.name(), m.mode(), m.rule());
  Numbers(m.interval_s(), m.stall_s(), m.write_s(), m.load_s(), m.written(), m.restores());
  Integers(m.interval_steps());
}
void Read(const schema::TraceSummary& m) {
  Texts(m.name(), m.format(), m.mapping());
  Integers(m.records(), m.used(), m.merged(), m.skipped(), m.nodes());
  Numbers(m.span_s(), m.chance_outlasted());
  Sections(m.skipped_because(0), m.map(0));
}
void Read(const schema::RunResult::Policy& m) {
  Texts(m.name());
  Sections(m.run());
}
void Read(const schema::CostResult::Energy& m) {
  Numbers(m.accelerators_busy(), m.accelerators_idle(), m.hosts(), m.network(), m.facility());
}
void Read(const schema::CostResult::Capital& m) {
  Numbers(m.accelerators(), m.hosts(), m.nics(), m.switches(), m.optics(), m.storage(), m.spares());
}
void Read(const schema::CostResult::Owned& m) {
  Numbers(m.hardware(), m.upkeep(), m.electricity());
}
void Read(const schema::Accelerator& m) {
  Texts(m.name(), m.architecture());
  Numbers(m.scale_up_bandwidth(), m.nic_bandwidth(), m.power(), m.memory(), m.memory_bandwidth(),
          m.host_bandwidth());
  Integers(m.scale_up_domain(), m.multiprocessors());
  Flags(m.scale_up_reduces());
  Sections(m.peak_flops(), m.kernels());
}
void Read(const schema::ScaleUp& m) {
  Numbers(m.bandwidth(), m.latency());
  Integers(m.domain());
  Flags(m.in_network_reduction());
}
void Read(const schema::Nic& m) {
  Integers(m.count());
  Numbers(m.bandwidth(), m.latency(), m.overhead(), m.gap());
  Sections(m.transport());
}
void Read(const schema::Fabric& m) {
  Texts(m.kind(), m.routing(), m.file());
  Integers(m.radix(), m.tiers(), m.down_ports(0), m.connections_per_peer(), m.dimensions(0),
           m.nics_per_switch(), m.switches_per_group());
  Numbers(m.oversubscription(0), m.hop_latency(), m.link_bandwidth());
  Flags(m.pxn(), m.in_network_reduction());
  Sections(m.links(0));
}
void Read(const schema::Placement& m) { Texts(m.kind(), m.nodes(0)); }
void Read(const schema::CollectiveLibrary& m) {
  Texts(m.kind());
  Numbers(m.tree_efficiency(), m.deep_tree_efficiency(), m.tree_hop_factor());
  Sections(m.ll(), m.ll128(), m.simple(), m.in_network(), m.point_to_point(),
           m.point_to_point_ll());
}
void Read(const schema::Storage& m) { Numbers(m.write_bandwidth(), m.read_bandwidth()); }
void Read(const schema::Model& m) {
  Texts(m.name(), m.caveats(0));
  Integers(m.layers(), m.hidden(), m.ffn(), m.heads(), m.kv_heads(), m.head_dim(), m.vocab(),
           m.learned_positions(), m.experts(), m.top_k(), m.expert_ffn(), m.shared_experts(),
           m.dense_layers(), m.expert_period(), m.sliding_window(), m.full_attention_period());
  Flags(m.gated_mlp(), m.tied_embeddings(), m.bias());
  Sections(m.latent_attention());
}
void Read(const schema::Synthetic& m) {
  Numbers(m.forward(), m.backward(), m.activation(), m.gradient(), m.serial());
}
void Read(const schema::ChakraOptions& m) {
  Texts(m.groups(), m.compute(), m.dependencies());
  Numbers(m.compute_scale());
}
void Read(const schema::Framework& m) {
  Texts(m.name(), m.attention_kernels(), m.gradient_precision());
  Flags(m.dropout(), m.deduplicate_tokens());
  Numbers(m.launch_time(), m.routing_time(), m.elementwise_traffic(), m.weight_traffic(),
          m.optimizer_traffic(), m.overlap_slowdown(), m.tensor_overlap_slowdown(),
          m.handoff_time(), m.step_overhead(), m.loss_traffic());
  Sections(m.overlap());
}
void Read(const schema::Parallelism& m) {
  Integers(m.tensor(), m.context(), m.pipeline(), m.data(), m.expert(), m.expert_tensor(),
           m.virtual_stages(), m.zero(), m.shard_group(), m.prefetch(), m.layers_per_stage(0));
  Flags(m.sequence());
  Texts(m.context_exchange(), m.order(0));
}
void Read(const schema::Overlap& m) {
  Flags(m.gradient(), m.parameter(), m.tensor(), m.context(), m.pipeline(), m.expert());
}
void Read(const schema::Compression& m) { Numbers(m.ratio(), m.encode(), m.decode()); }
void Read(const schema::ExpertRouting& m) {
  Numbers(m.imbalance(), m.capacity_factor());
  Flags(m.pad(), m.deduplicate());
}
void Read(const schema::InputPipeline& m) {
  Numbers(m.sample_size(), m.bandwidth(), m.latency());
  Integers(m.prefetch());
}
void Read(const schema::LinkCondition& m) {
  Texts(m.link());
  Numbers(m.slowdown());
  Flags(m.removed());
}
void Read(const schema::SwitchCondition& m) {
  Texts(m.switch_());
  Numbers(m.slowdown());
  Flags(m.removed());
}
void Read(const schema::SlowRank& m) {
  Integers(m.rank());
  Numbers(m.slowdown());
}
void Read(const schema::MixedNodes& m) {
  Integers(m.first_node(), m.nodes());
  Sections(m.accelerator());
}
void Read(const schema::FailureSource& m) {
  Texts(m.name(), m.component(), m.tier(), m.distribution(), m.repair_distribution(), m.effect());
  Integers(m.per_node(), m.burst());
  Numbers(m.mttf(), m.fit(), m.per_1000_node_days(), m.shape(), m.repair(), m.repair_shape(),
          m.fleet_shape(), m.slowdown(), m.down_share(), m.evict_after(), m.timeout(),
          m.found_after(), m.notice());
  Flags(m.new_hardware(), m.burst_adjacent());
  Sections(m.burst_sizes());
}
void Read(const schema::TraceRule& m) {
  Texts(m.state(), m.reason(), m.is());
  Integers(m.xid(), m.sxid());
}
void Read(const schema::CheckpointTier& m) {
  Texts(m.name(), m.mode(), m.interval(), m.peers());
  Numbers(m.write_time(), m.stall(), m.load());
  Integers(m.keep(), m.copies());
  Flags(m.on_notice());
}
void Read(const schema::Prices& m) {
  Numbers(m.accelerator(), m.host(), m.nic(), m.switch_port(), m.optic(), m.storage());
}
void Read(const schema::PowerDraw& m) {
  Numbers(m.accelerator_idle(), m.host(), m.host_idle(), m.switch_port(), m.optic(),
          m.network_idle());
}
void Read(const schema::TraceSummary::Skipped& m) {
  Texts(m.reason());
  Integers(m.records());
}
void Read(const schema::TraceSummary::Rule& m) {
  Texts(m.match(), m.is());
  Flags(m.built_in());
  Integers(m.records());
}
void Read(const schema::PeakFlops& m) {
  Numbers(m.fp32(), m.tf32(), m.fp16(), m.bf16(), m.fp8(), m.fp4());
}
void Read(const schema::Kernels& m) {
  Numbers(m.matmul_efficiency(), m.narrow_matmul_efficiency(), m.matmul_ramp(),
          m.attention_efficiency(), m.portable_attention_efficiency(), m.attention_ramp(),
          m.memory_efficiency(), m.latency(), m.slow_device_share(), m.slow_device_delay());
}
void Read(const schema::Transport& m) { Numbers(m.latency(), m.efficiency()); }
void Read(const schema::FabricLink& m) {
  Texts(m.from(), m.to());
  Numbers(m.bandwidth(), m.latency());
  Integers(m.count());
}
void Read(const schema::ProtocolCosts& m) {
  Numbers(m.setup(), m.network_setup(), m.scale_up_hop(), m.network_hop(), m.scale_up_efficiency(),
          m.network_efficiency(), m.local_copy(), m.per_peer());
}
void Read(const schema::LatentAttention& m) {
  Integers(m.q_rank(), m.kv_rank(), m.rope_dim(), m.v_head_dim());
}
void Read(const schema::BurstSizes& m) {
  Integers(m.sizes(0));
  Numbers(m.weights(0));
}

}  // namespace released_fields

int main() {
  RunFromText();
  RunFromFileOrExample();
  RunFromMessage();
  RunWithOptions();
  ReadResult();
  RunFromManyThreads();
}
