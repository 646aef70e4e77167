#include "tools/commands/views.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {

std::string NetworkView(const schema::NetworkResult& network, const std::string& heading,
                        const Style& style) {
  if (network.busiest_links().empty()) return "";
  TextTable tiers({"tier", "carried", "mean use", "peak link"}, "lrrr");
  for (const schema::NetworkResult::Tier& tier : network.tiers()) {
    tiers.Add({tier.name(), FormatBytes(tier.carried_bytes()),
               FormatPercent(tier.mean_utilisation()), FormatPercent(tier.max_utilisation())});
  }
  constexpr int kLinksShown = 3;
  TextTable links({"busiest links", "carried", "use"}, "lrr");
  for (int i = 0; i < std::min(kLinksShown, network.busiest_links_size()); ++i) {
    const schema::NetworkResult::Link& link = network.busiest_links(i);
    links.Add({link.name(), FormatBytes(link.carried_bytes()), FormatPercent(link.utilisation())});
  }
  return absl::StrCat("\n", style.Bold(heading), "\n", tiers.Render(style), "\n",
                      links.Render(style));
}

}  // namespace goodputsim::tools
