#include "workloads/training/stage_program.h"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "workloads/training/chunk_pass.h"

namespace goodputsim::workloads {
namespace {

struct BlockRole {
  friend auto operator<=>(const BlockRole&, const BlockRole&) = default;

  PassRole pass;
  int fused_with = -1;  // The chunk of the other pass of a fused pair.
};

bool MakesGradients(PassKind kind) {
  return kind == PassKind::kBackward || kind == PassKind::kWeightGradient;
}

class StageWriter {
 public:
  StageWriter(const StagedModel& model, const Strategy& strategy, const TransferSeconds& seconds,
              int stage, TransferNumbers& transfers)
      : model_(model),
        strategy_(strategy),
        stage_(stage),
        passes_(model, strategy, seconds, stage),
        transfers_(transfers) {
    result_.ports.fill(-1);
    result_.program.name = absl::StrCat("stage ", stage);
    result_.program.streams.resize(1);
  }

  StageProgram Write() {
    CallOnce("gather weights", passes_.StartOfStep());
    const std::vector<Action> actions =
        strategy_.schedule->order(strategy_.shape(), stage_, std::numeric_limits<size_t>::max());
    std::vector<int> forwards(strategy_.chunks_per_stage());
    std::vector<int> gradients(forwards.size());
    const int per_chunk = strategy_.microbatches / (strategy_.schedule->bidirectional ? 2 : 1);
    double reductions = 0;
    int finished_chunk = -1;
    calls().reserve(actions.size() + 3);
    for (size_t i = 0; i < actions.size(); ++i) {
      const Action& action = actions[i];
      BlockRole role = Pairing(actions, i);
      if (action.kind == PassKind::kForward) {
        role.pass.awaits_weights = forwards[action.chunk]++ == 0 && passes_.gathers_at_start();
      } else if (MakesGradients(action.kind) && passes_.reduces_in_passes()) {
        role.pass.last_reduction = ++gradients[action.chunk] == per_chunk;
        if (role.pass.last_reduction)
          role.pass.follows_chunk = std::exchange(finished_chunk, action.chunk);
        role.pass.reduces =
            role.pass.last_reduction || (strategy_.zero >= 2 && EndsRound(actions, i));
        if (role.pass.reduces) reductions += 1.0 / static_cast<double>(forwards.size());
      }
      calls().push_back({BlockFor(role), 1, action.microbatch, action.chunk});
    }
    CallOnce("optimizer",
             passes_.EndOfStep(passes_.reduces_in_passes() ? reductions : 1, finished_chunk));
    return std::move(result_);
  }

 private:
  std::vector<sim::Call>& calls() { return result_.program.streams[0]; }

  BlockRole Pairing(const std::vector<Action>& actions, size_t i) const {
    BlockRole role{{.kind = actions[i].kind, .chunk = actions[i].chunk}};
    const bool forward = actions[i].kind == PassKind::kForward;
    if (forward ? i + 1 == actions.size() : i == 0) return role;
    const Action& first = actions[forward ? i : i - 1];
    const Action& second = actions[forward ? i + 1 : i];
    if (first.kind != PassKind::kForward || second.kind == PassKind::kForward ||
        second.kind == PassKind::kWeightGradient) {
      return role;
    }
    if (first.fused) role.fused_with = forward ? second.chunk : first.chunk;
    role.pass.paired =
        strategy_.overlap.expert && strategy_.layout.expert > 1 && strategy_.microbatches > 1;
    return role;
  }

  // Whether the stage turns to another chunk's gradients after this action.
  bool EndsRound(const std::vector<Action>& actions, size_t i) const {
    if (strategy_.virtual_stages == 1) return true;
    for (size_t next = i + 1; next < actions.size(); ++next) {
      if (MakesGradients(actions[next].kind)) return actions[next].chunk != actions[i].chunk;
    }
    return true;
  }

  void Exchange(bool forward, int chunk, bool receive, std::vector<Item>& items) const {
    AppendHandoff(model_, strategy_, {stage_, chunk, forward, receive}, items);
  }

  std::vector<Item> ItemsOf(const BlockRole& role) const {
    if (role.pass.kind == PassKind::kWeightGradient) return passes_.Build(role.pass, {});
    const bool forward = role.pass.kind == PassKind::kForward;
    const bool fused = role.fused_with >= 0;
    std::vector<Item> inputs;
    if (!fused || forward) Exchange(forward, role.pass.chunk, /*receive=*/true, inputs);
    if (fused && forward) Exchange(!forward, role.fused_with, /*receive=*/true, inputs);
    inputs.push_back(Item::Compute(model_.handoff_s, sim::Activity::kPipelineComm));
    std::vector<Item> items = passes_.Build(role.pass, inputs);
    if (fused && !forward) Exchange(!forward, role.fused_with, /*receive=*/false, items);
    if (!fused || !forward) Exchange(forward, role.pass.chunk, /*receive=*/false, items);
    return items;
  }

  int32_t BlockFor(const BlockRole& role) {
    const auto [entry, added] = blocks_.try_emplace(role, 0);
    if (added) {
      const std::array names = {"forward", "backward", "input gradient", "weight gradient"};
      entry->second = AddBlock(names[Index(role.pass.kind)], ItemsOf(role));
    }
    return entry->second;
  }

  void CallOnce(const std::string& name, const std::vector<Item>& items) {
    std::vector<Item> merged;
    for (const Item& item : items) Append(item, merged);
    if (!merged.empty()) calls().push_back({AddBlock(name, merged)});
  }

  int32_t AddBlock(const std::string& name, const std::vector<Item>& items) {
    std::vector<sim::Block>& blocks = result_.program.blocks;
    blocks.push_back({name, {}});
    blocks.back().operations.reserve(items.size());
    for (const Item& item : items) blocks.back().operations.push_back(Number(item));
    return static_cast<int32_t>(blocks.size() - 1);
  }

  sim::Operation Number(const Item& item) {
    if (item.kind == Item::Kind::kDelay)
      return sim::Operation::Delay(Duration::Seconds(item.seconds), item.activity);
    if (item.kind == Item::Kind::kCompute) {
      return sim::Operation::Compute(Duration::Seconds(item.seconds), item.activity,
                                     item.scales_with_load);
    }
    int& port = result_.ports[Index(item.channel)];
    if (port < 0) {
      port = static_cast<int>(result_.program.ports.size());
      result_.program.ports.push_back(PortOf(item.channel));
    }
    if (item.kind == Item::Kind::kWait) return sim::Operation::Wait(port, item.leave);
    const int next = static_cast<int>(transfers_.size());
    return sim::Operation::Post(port, transfers_.try_emplace(item.transfer, next).first->second);
  }

  const StagedModel& model_;
  const Strategy& strategy_;
  int stage_;
  ChunkPasses passes_;
  TransferNumbers& transfers_;
  std::map<BlockRole, int32_t> blocks_;
  StageProgram result_;
};

}  // namespace

void AppendHandoff(const StagedModel& model, const Strategy& strategy, const Handoff& handoff,
                   std::vector<Item>& items) {
  const auto [stage, chunk, forward, receive] = handoff;
  const int end = forward == receive ? 0 : strategy.shape().positions() - 1;
  if (strategy.layout.pipeline == 1 || strategy.PositionOf(stage, chunk) == end) return;
  const bool reverse = strategy.schedule->bidirectional && chunk == 1;
  const auto channel = MakeId<Channel>(Index(Channel::kActivationsOut) + (reverse ? 4 : 0) +
                                       (forward ? 0 : 2) + (receive ? 1 : 0));
  // Software that overlaps expert traffic keeps it in a traffic class of its own. Without that, a
  // send would be one connection among all of an exchange's, and starve.
  const int streams = strategy.overlap.expert ? strategy.layout.expert : 1;
  items.push_back(Item::Post(
      channel,
      {.collective = sim::Collective::kSend, .size = model.activation, .streams = streams}));
  if (receive || !strategy.overlap.pipeline) items.push_back(Item::Wait(channel));
}

StageProgram BuildStageProgram(const StagedModel& model, const Strategy& strategy,
                               const TransferSeconds& seconds, int stage,
                               TransferNumbers& transfers) {
  return StageWriter(model, strategy, seconds, stage, transfers).Write();
}

}  // namespace goodputsim::workloads
