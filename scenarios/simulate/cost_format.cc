#include "scenarios/simulate/cost_format.h"

#include <cmath>
#include <initializer_list>
#include <utility>

#include "absl/strings/str_format.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {
namespace {

// As FormatNumber, but an amount of money or energy is not read with an exponent: 0.0000213.
std::string InDecimals(double value) {
  const double size = std::fabs(value);
  if (size < 1e-12 || !(size < 1e-4)) return FormatNumber(value);
  return absl::StrFormat("%.*f", 2 - static_cast<int>(std::floor(std::log10(size / 0.9995))),
                         value);
}

// In the largest of `units`, which run from large to small, that the value fills once rounded.
std::string InLargestUnit(double value,
                          std::initializer_list<std::pair<double, const char*>> units) {
  const auto* unit = units.begin();
  while (unit + 1 != units.end() && std::fabs(value) < unit->first * 0.9995) ++unit;
  return InDecimals(value / unit->first) + unit->second;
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
