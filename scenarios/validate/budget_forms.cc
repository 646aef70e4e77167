// The search for the best use of a budget against the scaling laws' own optimum.
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scenarios/files/load.h"
#include "scenarios/simulate/comparison.h"
#include "scenarios/studies/budget/budget.h"
#include "scenarios/validate/forms.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {

absl::StatusOr<std::vector<schema::Check>> CheckBudgetForms(const Options& options) {
  struct Optimum {
    const char* law;
    double parameters;
    double tokens;
    double loss;
  };
  // Worked out by hand for Chinchilla's 5.76e23 FLOP, which 1,024 accelerators of 1 PFLOP/s at half
  // their peak do in 1,125,000 s.
  constexpr Optimum kOptima[] = {{"hoffmann", 32.19e9, 2.982e12, 1.931},
                                 {"besiroglu", 72.25e9, 1.329e12, 1.974}};
  std::vector<schema::Check> checks;
  for (const Optimum& optimum : kOptima) {
    ASSIGN_OR_RETURN(const schema::Scenario scenario,
                     ParseScenario(R"(
        cluster: {accelerator: {peak_flops: {bf16: 1000 TFLOP/s}}, accelerators: 1024}
        job: {sequence_length: 2048, global_batch: 1024}
        budget: {deadline: 1125000 s, mfu: 50%})",
                                   {{"budget.scaling_law", optimum.law}}));
    ASSIGN_OR_RETURN(const SpentBudget spent, SpendBudget(scenario, options));
    const schema::BudgetResult::Design found =
        spent.result.value_or(schema::BudgetResult()).chosen();
    const auto add = [&](const char* figure, double simulated, double expected) {
      checks.push_back(Compare("A budget against the scaling law's optimum",
                               absl::StrCat(optimum.law, ", ", figure), CheckUnit::kCount,
                               simulated, expected, 0.005));
    };
    add("billions of parameters", found.parameters() / 1e9, optimum.parameters / 1e9);
    add("trillions of tokens", found.tokens() / 1e12, optimum.tokens / 1e12);
    add("loss", found.loss(), optimum.loss);
  }
  return checks;
}

}  // namespace goodputsim::scenarios
