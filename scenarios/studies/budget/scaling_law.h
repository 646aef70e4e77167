// Loss = e + a / N^alpha + b / D^beta, for N parameters and D tokens.
#pragma once

#include <cmath>

#include "scenarios/schema/budget.pb.h"

namespace goodputsim::scenarios {

inline constexpr double kFlopsPerParameterAndToken = 6;

inline double LossOf(const schema::ScalingLaw& law, double parameters, double tokens) {
  return law.e() + law.a() / std::pow(parameters, law.alpha()) +
         law.b() / std::pow(tokens, law.beta());
}

// The least loss for which 6 N D = flops.
inline schema::BudgetResult::ClosedForm OptimumFor(const schema::ScalingLaw& law, double flops) {
  const double exponents = law.alpha() + law.beta();
  const double product = flops / kFlopsPerParameterAndToken;
  schema::BudgetResult::ClosedForm optimum;
  optimum.set_flops(flops);
  optimum.set_parameters(std::exp(
      (std::log(law.alpha() * law.a() / (law.beta() * law.b())) + law.beta() * std::log(product)) /
      exponents));
  optimum.set_tokens(product / optimum.parameters());
  optimum.set_loss(LossOf(law, optimum.parameters(), optimum.tokens()));
  return optimum;
}

}  // namespace goodputsim::scenarios
