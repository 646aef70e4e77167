// Default prices are round assumptions of the right size, not quotations.
#include <algorithm>
#include <iterator>

#include "absl/strings/string_view.h"
#include "scenarios/simulate/cost.h"

namespace goodputsim::scenarios {
namespace {

struct AcceleratorPrices {
  absl::string_view name;
  double purchase_dollars;
  double dollars_per_hour;
};

// The first also stands for an accelerator that is not listed.
constexpr AcceleratorPrices kAcceleratorPrices[] = {
    {"h100-sxm", 28'000, 2},     {"v100-32gb", 4'000, 0.5}, {"a100-40gb", 10'000, 1},
    {"a100-80gb", 14'000, 1.25}, {"h800", 26'000, 2},       {"h200", 32'000, 2.5},
    {"b200", 40'000, 4},         {"gb200", 45'000, 4.5},    {"mi300x", 18'000, 2},
    {"b300", 50'000, 5},         {"gb300", 55'000, 5.5},    {"mi325x", 22'000, 2.25},
    {"mi355x", 30'000, 3.5},     {"h20", 12'000, 1},        {"h100-pcie", 25'000, 1.75},
    {"l40s", 8'000, 0.75},
};

const AcceleratorPrices& PricesFor(const schema::Accelerator& accelerator) {
  const auto* found = std::ranges::find(kAcceleratorPrices, absl::string_view(accelerator.name()),
                                        &AcceleratorPrices::name);
  return found == std::end(kAcceleratorPrices) ? kAcceleratorPrices[0] : *found;
}

}  // namespace

void ResolveCost(schema::Scenario& scenario) {
  const schema::Cluster& cluster = scenario.cluster();
  const AcceleratorPrices& usual = PricesFor(cluster.accelerator());
  const auto per_node = static_cast<double>(cluster.accelerators_per_node());
  // In ports of 400 Gb/s, so that a study of NIC speeds pays for the speed.
  const double speed = cluster.nic().bandwidth() / 50e9;

  schema::Cost& cost = *scenario.mutable_cost();
  if (!cost.has_basis()) cost.set_basis(cost.has_rental_price() ? "rental" : "owned");
  if (!cost.has_rental_price()) cost.set_rental_price(usual.dollars_per_hour);
  if (!cost.has_count_checkpoints()) {
    cost.set_count_checkpoints(cost.has_checkpoint_keep_price() ||
                               cost.has_checkpoint_write_price());
  }
  // Round figures for object storage, and for the wear of flash.
  if (!cost.has_checkpoint_keep_price()) cost.set_checkpoint_keep_price(20);
  if (!cost.has_checkpoint_write_price()) cost.set_checkpoint_write_price(0.05);

  schema::Prices& prices = *cost.mutable_prices();
  if (!prices.has_accelerator()) prices.set_accelerator(usual.purchase_dollars);
  if (!prices.has_host()) prices.set_host(5'000 * per_node);
  if (!prices.has_nic()) prices.set_nic(1'500 * speed);
  if (!prices.has_switch_port()) prices.set_switch_port(600 * speed);
  if (!prices.has_optic()) prices.set_optic(400 * speed);

  schema::PowerDraw& power = *cost.mutable_power();
  if (!power.has_host()) power.set_host(250 * per_node);
  if (!power.has_switch_port()) power.set_switch_port(16 * speed);
  if (!power.has_optic()) power.set_optic(8 * speed);
}

}  // namespace goodputsim::scenarios
