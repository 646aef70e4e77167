#include "tools/commands/views.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "scenarios/schema/choices.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {
namespace {

constexpr int kLinksShown = 3;

std::string CongestionView(const schema::CongestionResult& congestion, const Style& style) {
  if (congestion.model().empty()) return "";
  const bool pauses = scenarios::Is(congestion.model(), sim::Congestion::Model::kPfc);
  if (congestion.link_count() == 0) {
    return absl::StrCat("\n  Under ", congestion.model(), ", no link ",
                        pauses ? "was paused" : "marked a packet", ".\n");
  }
  const auto counted = [](int shown, int64_t all, const char* what) {
    return absl::StrCat(
        what, all > shown ? absl::StrCat(" (", shown, " of ", FormatCount(all), ")") : "");
  };
  TextTable links(
      {counted(kLinksShown, congestion.link_count(), pauses ? "paused links" : "marking links"),
       "for", "of the time", pauses ? "because this is full" : "longest queue"},
      pauses ? "lrrl" : "lrrr");
  for (int i = 0; i < std::min(kLinksShown, congestion.links_size()); ++i) {
    const schema::CongestionResult::Link& link = congestion.links(i);
    links.Add({link.name(), FormatSeconds(link.time_s()), FormatPercent(link.share()),
               pauses ? link.cause() : FormatBytes(link.peak_queue_bytes())});
  }
  std::string text = "\n" + links.Render(style);
  if (congestion.victims().empty()) return text;
  TextTable victims(
      {counted(kLinksShown, congestion.victim_count(), pauses ? "victims" : "slowed by marks"),
       "lost", pauses ? "to a link that it does not cross" : "at"},
      "lrl");
  for (int i = 0; i < std::min(kLinksShown, congestion.victims_size()); ++i) {
    const schema::CongestionResult::Victim& victim = congestion.victims(i);
    victims.Add({victim.name(), FormatSeconds(victim.lost_s()), victim.cause()});
  }
  return absl::StrCat(text, "\n", victims.Render(style));
}

std::string WritingView(const schema::NetworkResult& network, const Style& style) {
  if (!network.has_during_checkpoint()) return "";
  const schema::NetworkResult::Writing& writing = network.during_checkpoint();
  return absl::StrCat("\n  While a checkpoint crosses the fabric, training runs at ",
                      FormatPercent(1 / writing.slowdown()), " of its speed.\n",
                      CongestionView(writing.congestion(), style));
}

}  // namespace

std::string NetworkView(const schema::NetworkResult& network, const std::string& heading,
                        const Style& style) {
  if (network.busiest_links().empty()) return "";
  TextTable tiers({"tier", "carried", "mean use", "peak link"}, "lrrr");
  for (const schema::NetworkResult::Tier& tier : network.tiers()) {
    tiers.Add({tier.name(), FormatBytes(tier.carried_bytes()),
               FormatPercent(tier.mean_utilisation()), FormatPercent(tier.max_utilisation())});
  }
  TextTable links({"busiest links", "carried", "use"}, "lrr");
  for (int i = 0; i < std::min(kLinksShown, network.busiest_links_size()); ++i) {
    const schema::NetworkResult::Link& link = network.busiest_links(i);
    links.Add({link.name(), FormatBytes(link.carried_bytes()), FormatPercent(link.utilisation())});
  }
  return absl::StrCat("\n", style.Bold(heading), "\n", tiers.Render(style), "\n",
                      links.Render(style), CongestionView(network.congestion(), style),
                      WritingView(network, style));
}

}  // namespace goodputsim::tools
