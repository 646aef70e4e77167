// Money, energy, power and carbon as a person would say them.
#pragma once

#include <string>

namespace goodputsim::scenarios {

std::string FormatDollars(double dollars);  // "$0.0123", "$950", "$41.2M"
std::string FormatEnergy(double joules);    // "350 J", "12.5 kWh", "1.59 GWh"
std::string FormatPower(double watts);      // "700 W", "2.21 MW"
std::string FormatMass(double kilograms);   // "4.20 g", "164 kg", "682 t"

}  // namespace goodputsim::scenarios
