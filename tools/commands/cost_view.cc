#include "tools/commands/views.h"

#include "absl/strings/str_cat.h"
#include "scenarios/schema/choices.h"
#include "scenarios/studies/metrics.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

using scenarios::FormatDollars;
using scenarios::FormatEnergy;
using scenarios::FormatMass;
using scenarios::FormatPower;

std::string PurchaseDetail(const schema::Result& result) {
  const schema::CostResult::Capital& parts = result.cost().breakdown_capital_dollars();
  std::string text = absl::StrCat("accelerators ", FormatDollars(parts.accelerators()), ", hosts ",
                                  FormatDollars(parts.hosts()), ", network ",
                                  FormatDollars(parts.nics() + parts.switches() + parts.optics()));
  if (parts.storage() > 0) absl::StrAppend(&text, ", storage ", FormatDollars(parts.storage()));
  if (parts.spares() > 0) absl::StrAppend(&text, ", spares ", FormatDollars(parts.spares()));
  return text;
}

std::string EnergyDetail(const schema::Result& result) {
  const schema::CostResult& cost = result.cost();
  std::string text =
      absl::StrCat(FormatPower(cost.mean_power_w()), " mean and ", FormatPower(cost.peak_power_w()),
                   " peak at PUE ", result.scenario().cost().pue());
  if (cost.has_flops_per_j()) {
    absl::StrAppend(&text, "; ", FormatNumber(cost.flops_per_j() / 1e9), " GFLOP/J");
  }
  return text;
}

}  // namespace

std::string CostView(const schema::Result& result, const Style& style) {
  const schema::CostResult& cost = result.cost();
  const schema::Cost& assumed = result.scenario().cost();
  const auto tone = [&](scenarios::CostBasis basis) {
    return Is(assumed.basis(), basis) ? Tone::kPlain : Tone::kDim;
  };
  TextTable table({}, "lrl");
  table.Add({"owned", FormatDollars(cost.owned_dollars()),
             absl::StrCat("the purchase over ", FormatSeconds(assumed.lifetime()),
                          assumed.upkeep() > 0 ? ", upkeep," : "", " and electricity at $",
                          assumed.electricity_price(), " a kWh")},
            tone(scenarios::CostBasis::kOwned));
  table.Add({"rented", FormatDollars(cost.rental_dollars()),
             absl::StrCat("at ", FormatDollars(assumed.rental_price()), " an accelerator-hour")},
            tone(scenarios::CostBasis::kRental));
  if (cost.has_checkpoints()) {
    const schema::CostResult::Checkpoints& stored = cost.checkpoints();
    table.Add({"checkpoints", FormatDollars(stored.written_dollars() + stored.kept_dollars()),
               absl::StrCat(FormatDollars(stored.written_dollars()), " to write and ",
                            FormatDollars(stored.kept_dollars()), " to keep; ",
                            stored.in_total() ? "" : "not ", "in the total")},
              stored.in_total() ? Tone::kPlain : Tone::kDim);
  }
  table.Add({"purchase", FormatDollars(cost.capital_dollars()), PurchaseDetail(result)});
  table.Add({"energy", FormatEnergy(cost.energy_j()), EnergyDetail(result)});
  if (result.has_model() && !result.power().has_swing() && cost.largest_swing_w() > 0) {
    table.Add({"swing", FormatPower(cost.largest_swing_w()),
               "at most within a step, from all ranks computing to all waiting"});
  }
  table.Add({"carbon", FormatMass(cost.co2_kg()),
             absl::StrCat("CO2 at ", assumed.carbon_intensity(), " g a kWh, with ",
                          FormatMass(cost.embodied_co2_kg()), " embodied")});
  const bool free_spares =
      result.run().interruptions().mean() > 0 && !result.scenario().recovery().has_spare_nodes();
  const schema::Range& dollars = cost.forecast().dollars();
  const std::string range = dollars.p05() < dollars.p95()
                                ? absl::StrCat(" (9 in 10: ", FormatDollars(dollars.p05()), " to ",
                                               FormatDollars(dollars.p95()), ")")
                                : "";
  return absl::StrCat(
      style.Bold(absl::StrCat("Cost of ", cost.per() == "run" ? "the run" : "a step", ": ",
                              FormatDollars(cost.dollars()))),
      range, "\n", table.Render(style), "  ",
      style.Paint(Tone::kDim,
                  absl::StrCat("Prices are assumptions: set yours under `cost`.",
                               free_spares ? " Unlimited spares are not paid for." : "")),
      "\n");
}

}  // namespace goodputsim::tools
