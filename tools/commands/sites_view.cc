#include "tools/commands/views.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {

std::string SitesView(const schema::Result& result, const Style& style) {
  if (!result.has_sites()) return "";
  const schema::SitesResult& sites = result.sites();
  if (sites.sites() == 1) return style.Bold("Sites: the job lies within one") + "\n";
  TextTable table;
  if (sites.has_round()) {
    const schema::SitesResult::Round& round = sites.round();
    table.Add({"round", absl::StrCat(FormatCount(round.local_steps()), " steps of ",
                                     FormatSeconds(round.step_s()), " and ",
                                     FormatSeconds(round.exposed_s()), " of waiting: ",
                                     FormatPercent(round.utilisation()), " utilisation")});
    table.Add({"synchronisation",
               absl::StrCat(FormatSeconds(round.sync_s()),
                            round.sent_bytes() > 0 ? absl::StrCat(", in which each site sends ",
                                                                  FormatBytes(round.sent_bytes()))
                                                   : ", as given")});
    if (round.late_sites() > 0) {
      table.Add({"late sites",
                 absl::StrCat(round.late_sites(), "; a round counts for ",
                              FormatPercent(round.work_share()),
                              " of its batches, and the step is the time for a whole one")});
    }
    if (round.outer_state_bytes() > 0) {
      table.Add(
          {"outer state",
           absl::StrCat(FormatBinaryBytes(round.outer_state_bytes()), " for each rank",
                        result.scenario().job().outer_step().offload() ? ", in its host" : "")});
    }
  }
  if (sites.link_utilisation() > 0) {
    table.Add({"link", absl::StrCat(FormatPercent(sites.link_utilisation()),
                                    " used; one stream carries at most ",
                                    FormatBandwidth(sites.stream_bytes_per_s()))});
  }
  return absl::StrCat(style.Bold(absl::StrCat("Sites: ", sites.sites(), ", crossed by ",
                                              absl::StrJoin(sites.crossed_by(), " and "))),
                      "\n", table.Render(style));
}

}  // namespace goodputsim::tools
