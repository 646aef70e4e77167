#include "tools/commands/views.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "scenarios/simulate/cost_format.h"
#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace goodputsim::tools {

std::string BudgetView(const schema::BudgetResult& budget, const Style& style) {
  const auto loss = [](double value) { return absl::StrFormat("%.4f", value); };
  const schema::Budget& given = budget.given();
  const schema::BudgetResult::Design& chosen = budget.chosen();
  std::vector<std::string> limits;
  if (given.has_deadline()) limits.push_back(FormatSeconds(given.deadline()));
  if (given.has_dollars()) limits.push_back(scenarios::FormatDollars(given.dollars()));
  TextTable table({"", "nodes", "parameters", "tokens", "loss", "MFU", "goodput", "time", "cost"},
                  "lrrrrrrrr");
  std::string notes;
  for (const schema::BudgetResult::Design& design : budget.tried()) {
    if (!design.note().empty()) {
      notes += Wrap(absl::StrCat(FormatLargeCount(design.parameters()), " on ",
                                 FormatCount(design.nodes()), " nodes cannot run. ", design.note()),
                    2);
      continue;
    }
    const bool best =
        design.nodes() == chosen.nodes() && design.parameters() == chosen.parameters();
    table.Add({best ? "chosen" : "", FormatCount(design.nodes()),
               FormatLargeCount(design.parameters()), FormatLargeCount(design.tokens()),
               loss(design.loss()), FormatPercent(design.mfu()), FormatPercent(design.goodput()),
               FormatSeconds(design.time_s()), scenarios::FormatDollars(design.dollars())},
              best ? Tone::kGood : Tone::kPlain);
  }
  const schema::BudgetResult::ClosedForm& form = budget.closed_form();
  table.Add({"closed form", "", FormatLargeCount(form.parameters()),
             FormatLargeCount(form.tokens()), loss(form.loss())},
            Tone::kDim);
  const std::string& law = given.scaling_law().name();
  return absl::StrCat(
      style.Bold(absl::StrCat(
          "Lowest loss within ", absl::StrJoin(limits, " and "), ": ",
          FormatLargeCount(chosen.parameters()), " parameters, ", FormatLargeCount(chosen.tokens()),
          " tokens, ", FormatCount(chosen.nodes()), chosen.nodes() == 1 ? " node" : " nodes")),
      "\n", table.Render(style), notes,
      Wrap(absl::StrCat("Losses follow ", law.empty() ? "your law" : "the law " + law,
                        ". The closed form spends the chosen design's ",
                        absl::StrFormat("%.3g", form.flops()), " FLOP at 6 a parameter and token",
                        given.has_mfu() ? "." : ", whatever the context."),
           2));
}

}  // namespace goodputsim::tools
