// The constants of serving, and how a point of the fit gives them.
//
// The log of a constant is its starting value's, plus a term for all runs, one for the engine and,
// for a factor on kernels, one for the architecture. Each term is drawn back to 0, so an engine or
// an architecture departs from the rest only as far as its runs demand. No term knows a model, a
// source or a run.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "scenarios/schema/serving_engine.pb.h"
#include "scenarios/simulate/serving/service.h"

namespace goodputsim::tools {

inline constexpr std::array kEngines = {"vllm", "sglang", "tensorrt_llm"};
inline constexpr std::array kArchitectures = {"hopper", "blackwell", "cdna3"};

size_t ConstantCount();

// The terms that add up to each constant of one run, by their place in a point.
std::vector<std::vector<size_t>> TermsOf(const scenarios::ResolvedService& service);
// How far each term of a point may be expected to lie from 0.
std::vector<double> TermSpreads();
// Whether the constant can change the run at all.
bool Affects(size_t constant, const scenarios::ResolvedService& service);

// To three digits, as the presets hold them.
schema::EngineCosts EngineCostsAt(std::span<const double> point, size_t engine);
schema::ServingKernels KernelsAt(std::span<const double> point, size_t architecture);

void Apply(std::span<const double> point, scenarios::ResolvedService& service);

}  // namespace goodputsim::tools
