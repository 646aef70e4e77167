// A result's layout, as plans and comparisons name it.
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/schema/choices.h"
#include "scenarios/simulate/step/job_kind.h"
#include "scenarios/studies/plan/layout_space.h"
#include "sim/base/format.h"

namespace goodputsim::scenarios {

schema::PlanResult::Layout LayoutOfResult(const schema::Result& result) {
  const schema::Job& job = result.scenario().job();
  const schema::Parallelism& degrees = job.parallelism();
  schema::PlanResult::Layout layout;
  layout.set_tensor(degrees.tensor());
  layout.set_context(degrees.context());
  layout.set_pipeline(degrees.pipeline());
  layout.set_data(degrees.data());
  layout.set_expert(degrees.expert());
  layout.set_micro_batch(job.micro_batch());
  layout.set_schedule(job.schedule());
  layout.set_virtual_stages(degrees.virtual_stages());
  layout.set_zero(degrees.zero());
  layout.set_recompute(job.recompute());
  layout.set_placement(result.placement().kind());
  std::string label;
  const auto add = [&](bool matters, const auto&... words) {
    if (matters) absl::StrAppend(&label, label.empty() ? "" : ", ", words...);
  };
  add(layout.tensor() > 1, "tensor ", layout.tensor());
  add(layout.context() > 1, "context ", layout.context());
  add(layout.pipeline() > 1, "pipeline ", layout.pipeline());
  add(true, "data ", FormatCount(layout.data()));
  add(layout.expert() > 1, "expert ", layout.expert());
  add(Is(layout.placement(), PlacementKind::kAligned), "aligned");
  *layout.mutable_across_sites() = result.sites().crossed_by();
  add(!layout.across_sites().empty(), absl::StrJoin(layout.across_sites(), " and "),
      " across sites");
  add(KindOf(job).derived, "micro_batch ", layout.micro_batch());
  add(layout.pipeline() > 1, layout.schedule());
  add(layout.virtual_stages() > 1, layout.virtual_stages(), " virtual stages");
  add(KindOf(job).derived, "ZeRO ", layout.zero());
  add(degrees.has_shard_group(), "shard_group ", degrees.shard_group());
  add(!Is(layout.recompute(), Recompute::kNone), layout.recompute(), " recomputation");
  if (result.phases_size() > 1)
    absl::StrAppend(&label, " in the largest of ", result.phases_size(), " phases");
  if (result.run().has_checkpoint_interval_s()) {
    layout.set_checkpoint_interval_s(result.run().checkpoint_interval_s());
    add(true, "a checkpoint every ", FormatSeconds(layout.checkpoint_interval_s()));
  }
  layout.set_label(label);
  return layout;
}

}  // namespace goodputsim::scenarios
