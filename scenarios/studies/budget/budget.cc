#include "scenarios/studies/budget/budget.h"

#include <algorithm>
#include <bit>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "google/protobuf/util/message_differencer.h"
#include "scenarios/files/document.h"
#include "scenarios/simulate/outer_progress.h"
#include "scenarios/studies/budget/designs.h"
#include "scenarios/studies/budget/scaling_law.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kMostAcceleratorsForBudget = int64_t{1} << 18;
constexpr double kFewestParameters = 1e7;
constexpr double kMostParameters = 1e14;
constexpr double kNoLoss = std::numeric_limits<double>::infinity();
// The loss is not smooth in either size, so a climb goes on past this many designs that are worse.
constexpr int kPatience = 2;

// Down to four binary digits, since layouts fill round numbers of nodes.
int64_t Rounded(int64_t count) {
  const auto unit = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(count)) / 8);
  return count - count % std::max<int64_t>(1, unit);
}

class BudgetSearch {
 public:
  BudgetSearch(const BudgetDesigns& designs, StopCheck stop, OuterProgress& progress)
      : designs_(designs), budget_(designs.budget()), stop_(std::move(stop)), progress_(progress) {}

  absl::StatusOr<BudgetDesign> Run() {
    ASSIGN_OR_RETURN(const BudgetCluster own, designs_.ClusterOf(std::nullopt));
    const int64_t per_node = own.resolved.accelerators_per_node();
    const int64_t domain = std::max<int64_t>(1, own.resolved.scale_up().domain() / per_node);
    int64_t most = budget_.has_max_nodes() ? budget_.max_nodes()
                   : budget_.has_dollars()
                       ? std::max(own.resolved.nodes(), kMostAcceleratorsForBudget / per_node)
                       : own.resolved.nodes();
    if (own.resolved.has_site_power_limit()) {
      ASSIGN_OR_RETURN(const BudgetCluster fed, designs_.ClusterOf(most));
      most = fed.resolved.nodes();
    }
    // With both limits, where they bind together.
    const auto nodes = static_cast<double>(own.resolved.nodes());
    const double guess = !budget_.has_dollars() ? static_cast<double>(most)
                         : budget_.has_deadline()
                             ? nodes * budget_.dollars() / (own.dollars_per_s * budget_.deadline())
                             : nodes;
    auto start = static_cast<int64_t>(std::clamp(guess, 1.0, static_cast<double>(most)));
    if (start > domain && start < most) start = domain * Rounded(start / domain);
    std::set<int64_t> sizes = {start, most};
    for (int64_t size = domain; size < most; size *= 2) {
      sizes.insert(size);
      if (3 * size < most) sizes.insert(3 * size);
    }
    TrySize(start);
    // Again, now that the closed form knows the MFU and goodput.
    if (best_ && !budget_.has_mfu()) TrySize(start);
    Climb(std::make_reverse_iterator(sizes.find(start)), sizes.rend());
    Climb(sizes.upper_bound(start), sizes.end());
    if (!best_) return NothingRuns();
    if (!budget_.has_mfu()) {
      RefineModel();
      DropIdleNodes(per_node, domain);
    }
    return designs_.Confirm(*best_);
  }

  const auto& tried() const { return tried_; }
  bool stopped() const { return stopped_; }

 private:
  double BestLoss() const { return best_ ? best_->figures.loss() : kNoLoss; }

  double LossAt(double parameters, int64_t nodes) {
    stopped_ = stopped_ || (best_ && ReasonToStop(stop_));
    if (stopped_) return kNoLoss;
    progress_.Report("Trying designs for the budget", 1 - 1 / (1 + 0.2 * attempts_++));
    parameters = std::clamp(parameters, kFewestParameters, kMostParameters);
    absl::StatusOr<BudgetDesign> design = designs_.Try(parameters, nodes);
    if (!design.ok()) {
      schema::BudgetResult::Design& failed = tried_[{nodes, budget_.has_mfu() ? 0 : parameters}];
      failure_.Update(design.status());
      if (failed.loss() > 0) return kNoLoss;
      failed.set_parameters(parameters);
      failed.set_nodes(nodes);
      failed.set_note(std::string(Places().Locate(design.status()).message()));
      return kNoLoss;
    }
    const schema::BudgetResult::Design figures = design->figures;
    // Of the many under an assumed MFU, the best of each cluster is kept.
    schema::BudgetResult::Design& kept =
        tried_[{nodes, budget_.has_mfu() ? 0 : figures.parameters()}];
    if (kept.loss() == 0 || figures.loss() < kept.loss()) kept = figures;
    if (figures.loss() < BestLoss()) best_ = *std::move(design);
    return figures.loss();
  }

  void TrySize(int64_t nodes) {
    constexpr double kUsualShareOfPeak = 0.35;
    const absl::StatusOr<BudgetCluster> cluster = designs_.ClusterOf(nodes);
    if (!cluster.ok()) return failure_.Update(cluster.status());
    const double share =
        best_ ? best_->figures.mfu() * best_->figures.goodput() : kUsualShareOfPeak;
    const double suggested =
        std::clamp(OptimumFor(budget_.scaling_law(), share * cluster->peak_flops * cluster->seconds)
                       .parameters(),
                   kFewestParameters, kMostParameters);
    if (budget_.has_mfu()) return Minimise(suggested, nodes);
    // A small cluster may hold only a smaller model.
    for (const double part : {1.0, 0.25}) {
      if (LossAt(part * suggested, nodes) < kNoLoss) return;
    }
  }

  void Minimise(double suggested, int64_t nodes) {
    constexpr double kReach = 4;  // In the log of the parameters.
    constexpr int kBits = 16;
    constexpr double kWorstLoss = 1e15;
    const auto loss = [&](double log_ratio) {
      return std::min(kWorstLoss, LossAt(suggested * std::exp(log_ratio), nodes));
    };
    uintmax_t iterations = 30;
    boost::math::tools::brent_find_minima(loss, -kReach, kReach, kBits, iterations);
  }

  template <typename Sizes>
  void Climb(Sizes size, const Sizes& end) {
    for (int worse = 0; size != end && worse < kPatience; ++size) {
      const double before = BestLoss();
      TrySize(*size);
      worse = best_ && BestLoss() >= before ? worse + 1 : 0;
    }
  }

  void RefineModel() {
    const schema::BudgetResult::Design start = best_->figures;
    for (const double ratio : {std::numbers::sqrt2, 1 / std::numbers::sqrt2}) {
      double parameters = start.parameters();
      for (double before = BestLoss(); LossAt(parameters *= ratio, start.nodes()) < before;)
        before = BestLoss();
    }
  }

  void DropIdleNodes(int64_t per_node, int64_t domain) {
    const schema::Parallelism& degrees = best_->scenario.job().parallelism();
    const int64_t ranks =
        degrees.tensor() * degrees.context() * degrees.pipeline() * degrees.data();
    const int64_t nodes = ((ranks - 1) / (per_node * domain) + 1) * domain;
    if (budget_.has_dollars() && nodes < best_->figures.nodes())
      LossAt(best_->figures.parameters(), nodes);
  }

  absl::Status NothingRuns() const {
    if (KeyOf(failure_) != "budget") return failure_;
    return BadInput("budget", "no design can run. Of the first: ", failure_.message());
  }

  const BudgetDesigns& designs_;
  const schema::Budget& budget_;
  StopCheck stop_;
  OuterProgress& progress_;
  std::optional<BudgetDesign> best_;
  std::map<std::pair<int64_t, double>, schema::BudgetResult::Design> tried_;
  absl::Status failure_;
  double attempts_ = 0;
  bool stopped_ = false;
};

// The keys of the job that are not at their defaults, and that no design keeps.
std::vector<std::string> ReplacedKeys(const schema::Scenario& written) {
  const std::set<std::string> always_kept = {"sequence_length", "global_batch", "precision",
                                             "start_date"};
  const std::set<std::string> searched = {"parallelism", "micro_batch", "recompute",
                                          "tokens",      "steps",       "duration"};
  schema::Job usual;
  Complete(usual, Places()).IgnoreError();
  std::vector<std::string> keys;
  for (int i = 0; i < schema::Job::descriptor()->field_count(); ++i) {
    const auto* field = schema::Job::descriptor()->field(i);
    const bool replaced = written.budget().has_mfu() ? !always_kept.contains(field->name())
                                                     : searched.contains(field->name());
    if (replaced && !google::protobuf::util::MessageDifferencer().CompareWithFields(
                        written.job(), usual, {field}, {field})) {
      keys.push_back("job." + field->name());
    }
  }
  return keys;
}

Warnings WarningsOf(const schema::Scenario& written, const schema::BudgetResult& result) {
  const schema::Budget& budget = result.given();
  Warnings warnings = {
      "The loss is unvalidated: a scaling law holds for the data, tokenizer and sizes that it was "
      "fitted to, and knows nothing of the batch. Compare losses only under one law."};
  if (const std::vector<std::string> keys = ReplacedKeys(written); !keys.empty()) {
    warnings.push_back(absl::StrCat(
        budget.has_mfu() ? "With budget.mfu no step is simulated, and these have no effect: "
                         : "The budget chooses these itself, but for what `plan --pin` holds: ",
        absl::StrJoin(keys, ", "), "."));
  }
  if (!budget.has_deadline()) {
    warnings.push_back(absl::StrCat(
        "With no budget.deadline, small clusters get the most for the "
        "money, and this run takes ",
        FormatSeconds(result.chosen().time_s()), ". Add one to trade time against loss."));
  }
  return warnings;
}

}  // namespace

absl::StatusOr<SpentBudget> SpendBudget(schema::Scenario scenario, const Options& options,
                                        const std::optional<PlanRequest>& request) {
  if (!scenario.has_budget()) return SpentBudget{std::move(scenario)};
  OuterProgress progress(options, "Trying designs for the budget");
  Options quiet = progress.ForTask();
  quiet.threads = options.threads;
  const PlanRequest layouts = request.value_or(PlanRequest{.pins = {"job.schedule"}});
  ASSIGN_OR_RETURN(const BudgetDesigns designs, BudgetDesigns::Of(scenario, layouts, quiet));
  BudgetSearch search(designs, layouts.stop, progress);
  ASSIGN_OR_RETURN(BudgetDesign design, search.Run());

  SpentBudget spent = {std::move(design.scenario)};
  schema::BudgetResult& result = spent.result.emplace();
  *result.mutable_given() = designs.budget();
  *result.mutable_chosen() = design.figures;
  *result.mutable_closed_form() = OptimumFor(designs.budget().scaling_law(), design.flops);
  result.set_limited_by(design.limited_by);
  for (const auto& [key, figures] : search.tried()) {
    const bool chosen = figures.nodes() == design.figures.nodes() &&
                        figures.parameters() == design.figures.parameters();
    *result.add_tried() = chosen ? design.figures : figures;
  }
  spent.warnings = WarningsOf(scenario, result);
  if (search.stopped())
    spent.warnings.emplace_back("The search stopped early, so another design may have less loss.");
  return spent;
}

absl::Status CheckBudget(const schema::Scenario& scenario) {
  ASSIGN_OR_RETURN(const BudgetDesigns designs, BudgetDesigns::Of(scenario, {}, {}));
  return designs.ClusterOf(std::nullopt).status();
}

}  // namespace goodputsim::scenarios
