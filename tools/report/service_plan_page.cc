#include "tools/report/service_plan_page.h"

#include <algorithm>
#include <string>
#include <utility>

#include "scenarios/files/serialize.h"
#include "scenarios/studies/headlines.h"
#include "tools/report/page.h"
#include "tools/report/service_plan_page.pb.h"

namespace goodputsim::tools {

std::string ServicePlanPage(const schema::ServicePlanResult& result) {
  schema::ServicePlanPageData page;
  page.set_scenario_yaml(scenarios::ToYaml(result.candidates(0).scenario()));
  page.set_name(result.candidates(0).scenario().name());
  page.set_question(result.candidates(0).scenario().question());
  page.mutable_finding()->set_headline(scenarios::ServicePlanHeadline(result));
  if (std::string slow_end = scenarios::SlowEndSentence(result); !slow_end.empty())
    page.mutable_finding()->add_caveats(std::move(slow_end));
  schema::ServicePlanResult& plan = *page.mutable_result() = result;
  const auto shorten = [](schema::ServicePlanResult::Candidate& candidate) {
    candidate.clear_scenario();
    candidate.mutable_result()->clear_scenario();
  };
  std::ranges::for_each(*plan.mutable_candidates(), shorten);
  if (plan.has_given()) shorten(*plan.mutable_given());
  return Page("service_plan", page);
}

}  // namespace goodputsim::tools
