// Figures as a person would say them, for messages and terminal output.
#pragma once

#include <cstdint>
#include <string>

namespace goodputsim {

std::string FormatCount(int64_t count);           // "16,384"
std::string FormatLargeCount(double count);       // "406B", "15.6T"
std::string FormatNumber(double value);           // Three significant digits: "0.0123", "1,235"
std::string FormatSeconds(double seconds);        // "42.4 ms", "6.42 s", "71.3 days"
std::string FormatBytes(double bytes);            // "1.07 GB"
std::string FormatBinaryBytes(double bytes);      // "80.0 GiB"
std::string FormatBandwidth(double bytes_per_s);  // "50.0 GB/s"
std::string FormatPercent(double fraction);       // "91.6%"

}  // namespace goodputsim
