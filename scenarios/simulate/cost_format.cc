#include "scenarios/simulate/cost_format.h"

#include <cmath>
#include <initializer_list>
#include <utility>

#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

// In the largest of `units`, which run from large to small, that the value fills once rounded.
std::string InLargestUnit(double value,
                          std::initializer_list<std::pair<double, const char*>> units) {
  const auto* unit = units.begin();
  while (unit + 1 != units.end() && std::fabs(value) < unit->first * 0.9995) ++unit;
  return FormatNumber(value / unit->first) + unit->second;
}

}  // namespace

std::string FormatDollars(double dollars) {
  return (dollars < 0 ? "-$" : "$") +
         InLargestUnit(std::fabs(dollars),
                       {{1e12, "T"}, {1e9, "B"}, {1e6, "M"}, {1e3, "k"}, {1, ""}});
}

std::string FormatEnergy(double joules) {
  return InLargestUnit(joules, {{3.6e15, " TWh"},
                                {3.6e12, " GWh"},
                                {3.6e9, " MWh"},
                                {3.6e6, " kWh"},
                                {3.6e3, " Wh"},
                                {1, " J"}});
}

std::string FormatPower(double watts) {
  return InLargestUnit(watts, {{1e9, " GW"}, {1e6, " MW"}, {1e3, " kW"}, {1, " W"}});
}

std::string FormatMass(double kilograms) {
  return InLargestUnit(kilograms, {{1e3, " t"}, {1, " kg"}, {1e-3, " g"}});
}

}  // namespace goodputsim::scenarios
