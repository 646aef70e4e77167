#include "scenarios/simulate/cost.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/cluster/power_limit.h"
#include "scenarios/simulate/cost_format.h"
#include "scenarios/simulate/run/forecast.h"
#include "topology/cluster/bill_of_materials.h"

namespace goodputsim::scenarios {
namespace {

constexpr double kJoulesPerKwh = 3.6e6;
constexpr double kSecondsPerYear = 365 * 86400.0;

// How many of each thing were bought.
struct Equipment {
  double nodes = 0;
  double spare_nodes = 0;
  double accelerators_per_node = 0;
  double nics_per_node = 0;
  double switch_ports = 0;
  double optics = 0;

  double all_nodes() const { return nodes + spare_nodes; }
  double all_accelerators() const { return all_nodes() * accelerators_per_node; }
};

Equipment CountEquipment(const schema::Scenario& scenario, const topology::Cluster& cluster,
                         double share) {
  const topology::BillOfMaterials bill = topology::CountMaterials(cluster);
  const schema::Fabric& fabric = scenario.cluster().fabric();
  // Where the radix shapes the fabric, switches are bought whole. Elsewhere their size is unknown.
  using enum topology::FabricKind;
  const topology::FabricKind kind = cluster.spec().fabric.kind;
  const bool whole_switches =
      kind == kFatTree || kind == kRailOptimized || kind == kRailOnly || kind == kDragonfly;
  const int64_t ports =
      whole_switches ? bill.switches * fabric.radix() : 2 * bill.cables - bill.nics;
  const double nodes = cluster.nodes();
  const auto spares = static_cast<double>(scenario.recovery().spare_nodes());
  const bool needs_fabric = nodes > 1;
  return {.nodes = share * nodes,
          .spare_nodes = spares,
          .accelerators_per_node = static_cast<double>(cluster.accelerators_per_node()),
          .nics_per_node = static_cast<double>(cluster.nics_per_node()),
          .switch_ports = needs_fabric ? share * static_cast<double>(ports) : 0,
          .optics = needs_fabric ? share * static_cast<double>(bill.optics) : 0};
}

void AddPurchasePrice(const schema::Scenario& scenario, const Equipment& equipment,
                      schema::CostResult& result) {
  const schema::Prices& prices = scenario.cost().prices();
  schema::CostResult::Capital& parts = *result.mutable_breakdown_capital_dollars();
  parts.set_accelerators(equipment.nodes * equipment.accelerators_per_node * prices.accelerator());
  parts.set_hosts(equipment.nodes * prices.host());
  parts.set_nics(equipment.nodes * equipment.nics_per_node * prices.nic());
  parts.set_switches(equipment.switch_ports * prices.switch_port());
  parts.set_optics(equipment.optics * prices.optic());
  parts.set_storage(scenario.cluster().storage().write_bandwidth() / 1e9 * prices.storage());
  const double in_use =
      parts.accelerators() + parts.hosts() + parts.nics() + parts.switches() + parts.optics();
  // A spare is cabled like any node, so it bears a node's share of the fabric.
  parts.set_spares(in_use / equipment.nodes * equipment.spare_nodes);
  result.set_capital_dollars(in_use + parts.storage() + parts.spares());
}

void AddEnergy(const schema::Scenario& scenario, const Equipment& equipment,
               const Activity& activity, schema::CostResult& result) {
  const schema::PowerDraw& power = scenario.cost().power();
  const double pue = scenario.cost().pue();
  const schema::Accelerator& accelerator = scenario.cluster().accelerator();
  const double accelerator_w = UnderPowerLimit(scenario.cluster(), accelerator).busy_w;
  // A cap does not lower the idle draw, unless it lies below that.
  const double idle_w = std::min(accelerator_w, accelerator.power() * power.accelerator_idle());
  const double network_w =
      (equipment.switch_ports * power.switch_port() + equipment.optics * power.optic()) *
      equipment.all_nodes() / equipment.nodes;
  const auto ranks = static_cast<double>(activity.ranks);
  const double accelerator_busy_s = ranks * activity.computing_s;
  const double hosts = ranks / equipment.accelerators_per_node;
  const double host_busy_s = (activity.held_share ? hosts : std::ceil(hosts)) * activity.stepping_s;

  schema::CostResult::Energy& parts = *result.mutable_breakdown_j();
  parts.set_accelerators_busy(accelerator_w * accelerator_busy_s);
  parts.set_accelerators_idle(
      idle_w * (equipment.all_accelerators() * activity.wall_s - accelerator_busy_s));
  parts.set_hosts(power.host() * std::lerp(host_busy_s, equipment.all_nodes() * activity.wall_s,
                                           power.host_idle()));
  parts.set_network(network_w *
                    std::lerp(activity.stepping_s, activity.wall_s, power.network_idle()));
  const double equipment_j =
      parts.accelerators_busy() + parts.accelerators_idle() + parts.hosts() + parts.network();
  parts.set_facility(equipment_j * (pue - 1));
  result.set_energy_j(equipment_j + parts.facility());
  result.set_mean_power_w(activity.wall_s > 0 ? result.energy_j() / activity.wall_s : 0);

  const double accelerators_w = equipment.accelerators_per_node * accelerator_w;
  const double spare_w =
      equipment.accelerators_per_node * idle_w + power.host() * power.host_idle();
  result.set_peak_power_w(pue * (equipment.nodes * (accelerators_w + power.host()) +
                                 equipment.spare_nodes * spare_w + network_w));
  result.set_largest_swing_w(pue * ranks * (accelerator_w - idle_w));
}

void AddCheckpoints(const schema::Cost& cost, const Activity& activity,
                    schema::CostResult& result) {
  constexpr double kSecondsPerMonth = 30 * 86400.0;
  if (activity.written_bytes == 0) return;
  schema::CostResult::Checkpoints& checkpoints = *result.mutable_checkpoints();
  checkpoints.set_written_dollars(activity.written_bytes / 1e12 * cost.checkpoint_write_price());
  checkpoints.set_kept_dollars(activity.kept_bytes / 1e12 * activity.wall_s / kSecondsPerMonth *
                               cost.checkpoint_keep_price());
  checkpoints.set_in_total(cost.count_checkpoints());
  if (checkpoints.in_total()) {
    result.set_dollars(result.dollars() + checkpoints.written_dollars() +
                       checkpoints.kept_dollars());
  }
}

}  // namespace

Activity ActivityOf(const StepActivity& step, const schema::RunResult* run) {
  if (run == nullptr) {
    return {.ranks = step.ranks,
            .wall_s = step.time_s,
            .stepping_s = step.time_s,
            .computing_s = step.busy_fraction * step.time_s,
            .useful_flops = step.model_flops};
  }
  const schema::RunBreakdown& time = run->breakdown_s();
  // A degraded step takes longer, but its ranks compute no more: they wait.
  const double at_full_speed_s = time.useful() + time.lost_work() + time.warmup();
  return {.whole_run = true,
          .ranks = step.ranks,
          .wall_s = run->wall_time_s().mean(),
          .stepping_s = at_full_speed_s + time.degraded(),
          .computing_s = step.busy_fraction * at_full_speed_s,
          .useful_flops = step.model_flops * run->steps().mean(),
          .written_bytes = run->storage_bytes_written(),
          .kept_bytes = run->storage_bytes_kept_mean()};
}

schema::CostResult CostOf(const schema::Scenario& resolved, const topology::Cluster& cluster,
                          const Activity& activity) {
  const schema::Cost& cost = resolved.cost();
  const Equipment equipment = CountEquipment(resolved, cluster, activity.held_share.value_or(1));
  schema::CostResult result;
  result.set_per(activity.whole_run ? "run" : "step");
  result.set_time_s(activity.wall_s);
  result.set_spare_nodes(resolved.recovery().spare_nodes());
  AddPurchasePrice(resolved, equipment, result);
  AddEnergy(resolved, equipment, activity, result);
  if (activity.useful_flops > 0 && result.energy_j() > 0) {
    result.set_flops_per_j(activity.useful_flops / result.energy_j());
  }

  const double kwh = result.energy_j() / kJoulesPerKwh;
  const double life_used = activity.wall_s / cost.lifetime();
  result.set_operational_co2_kg(kwh * cost.carbon_intensity() / 1000);
  result.set_embodied_co2_kg(equipment.all_accelerators() * cost.embodied_carbon() * life_used);
  result.set_co2_kg(result.operational_co2_kg() + result.embodied_co2_kg());

  schema::CostResult::Owned& owned = *result.mutable_breakdown_owned_dollars();
  owned.set_hardware(result.capital_dollars() * life_used);
  owned.set_upkeep(result.capital_dollars() * cost.upkeep() * activity.wall_s / kSecondsPerYear);
  owned.set_electricity(kwh * cost.electricity_price());
  result.set_owned_dollars(owned.hardware() + owned.upkeep() + owned.electricity());
  result.set_rental_dollars(equipment.all_accelerators() * activity.wall_s / 3600 *
                            cost.rental_price());
  result.set_dollars(Is(cost.basis(), CostBasis::kRental) ? result.rental_dollars()
                                                          : result.owned_dollars());
  AddCheckpoints(cost, activity, result);
  return result;
}

void WarnOfUncountedCheckpoints(const schema::Result& result, Warnings& warnings) {
  const schema::CostResult& cost = result.cost();
  if (result.scenario().cost().count_checkpoints() && !result.run().has_checkpoint_bytes()) {
    warnings.emplace_back(result.has_run()
                              ? "The prices of checkpoints have no effect, since their size is "
                                "unknown. Give checkpoint.size."
                              : "The prices of checkpoints have no effect on a single step.");
  }
  constexpr double kLargeShare = 0.1;
  const schema::CostResult::Checkpoints& checkpoints = cost.checkpoints();
  const double dollars = checkpoints.written_dollars() + checkpoints.kept_dollars();
  if (checkpoints.in_total() || dollars <= kLargeShare * cost.dollars()) return;
  warnings.push_back(
      absl::StrCat("Storing the checkpoints would add about ", FormatDollars(dollars),
                   " to the run's ", FormatDollars(cost.dollars()),
                   ". Thin them out with checkpoint.keep and keep_every, or count them with "
                   "cost.count_checkpoints=true."));
}

schema::CostForecast ForecastCost(const schema::Result& result) {
  const schema::CostResult& cost = result.cost();
  const schema::Range time = TimeRangeOf(result);
  const auto spread = [&](double mean, schema::Range& range) {
    const double rate = cost.time_s() > 0 ? mean / cost.time_s() : 0;
    range.set_p05(rate * time.p05());
    range.set_p50(rate * time.p50());
    range.set_p95(rate * time.p95());
  };
  schema::CostForecast forecast;
  spread(cost.dollars(), *forecast.mutable_dollars());
  spread(cost.energy_j(), *forecast.mutable_energy_j());
  return forecast;
}

}  // namespace goodputsim::scenarios
