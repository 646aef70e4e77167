// Simulations beside their closed forms.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "scenarios/schema/validation.pb.h"
#include "scenarios/simulate/options.h"

namespace goodputsim::scenarios {

// Collectives beside the alpha-beta forms, on an ideal network.
absl::StatusOr<std::vector<schema::Check>> CheckCollectiveForms(const Options& options);
// Steps beside the bubble form and the Fleet Law.
absl::StatusOr<std::vector<schema::Check>> CheckStepForms(const Options& options);
// Runs beside the closed forms for goodput, availability, survival and spares.
absl::StatusOr<std::vector<schema::Check>> CheckRunForms(const Options& options);
// Windows, hosts and meshes beside their limits, and the models of congestion beside max-min.
absl::StatusOr<std::vector<schema::Check>> CheckNetworkForms(const Options& options);
// Local steps beside the utilisation of a round.
absl::StatusOr<std::vector<schema::Check>> CheckSiteForms(const Options& options);
// Budgets beside the optimum of their scaling law.
absl::StatusOr<std::vector<schema::Check>> CheckBudgetForms(const Options& options);
// Services beside queueing theory, and the arithmetic of KV caches, experts and drafts.
absl::StatusOr<std::vector<schema::Check>> CheckServingForms(const Options& options);
// Shared clusters beside Erlang C, the exact ETTR, pooled spares, a lone job and a shared uplink.
absl::StatusOr<std::vector<schema::Check>> CheckFleetForms(const Options& options);

}  // namespace goodputsim::scenarios
