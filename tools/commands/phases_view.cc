#include "tools/commands/views.h"

#include "absl/strings/str_cat.h"
#include "scenarios/schema/choices.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {

std::string PhasesView(const schema::Result& result, const Style& style) {
  if (result.phases().empty()) return "";
  TextTable table({"", "tokens", "batch x context", "layout", "step", "MFU", "memory", "time"},
                  "lrrlrrrr");
  std::string main;
  double changeovers_s = 0;
  for (const schema::PhaseResult& phase : result.phases()) {
    const schema::MemoryResult& memory = phase.memory();
    const bool tight = scenarios::Is(memory.verdict(), scenarios::MemoryVerdict::kTight);
    table.Add(
        {phase.name(), FormatLargeCount(phase.tokens()),
         absl::StrCat(FormatCount(phase.global_batch()), " x ",
                      FormatCount(phase.sequence_length())),
         phase.layout(), FormatSeconds(phase.step().time_s()), FormatPercent(phase.step().mfu()),
         FormatBinaryBytes(memory.peak_bytes()), FormatSeconds(phase.wall_time_s().mean())},
        !memory.fits() ? Tone::kBad
        : tight        ? Tone::kCaution
                       : Tone::kPlain);
    if (phase.main()) main = phase.name();
    changeovers_s += phase.changeover_s();
  }
  return absl::StrCat(
      style.Bold(absl::StrCat("Phases: ", FormatPercent(result.mean_step().mfu()), " MFU in all")),
      "\n", table.Render(style),
      Wrap(absl::StrCat("The step and the checkpoint interval shown are those of ", main,
                        ", and the memory is the fullest phase's. Changes of phase take ",
                        FormatSeconds(changeovers_s), "."),
           2));
}

}  // namespace goodputsim::tools
