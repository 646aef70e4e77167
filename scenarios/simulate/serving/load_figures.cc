#include <algorithm>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <vector>

#include "scenarios/simulate/serving/describe.h"

namespace goodputsim::scenarios {
namespace {

double VariationOf(const std::vector<double>& values) {
  const double mean = boost::math::statistics::mean(values);
  return mean > 0 ? boost::math::statistics::variance(values) / (mean * mean) : 0;
}

double RepeatedShare(const std::vector<int32_t>& all) {
  constexpr ptrdiff_t kSampledPieces = 100'000;
  std::vector<int32_t> pieces(all.begin(), all.begin() + std::min(std::ssize(all), kSampledPieces));
  if (pieces.empty()) return 0;
  std::ranges::sort(pieces);
  return static_cast<double>(std::ranges::unique(pieces).size()) /
         static_cast<double>(pieces.size());
}

}  // namespace

double RequestsToFill(double rate_per_s, double output_tokens) {
  constexpr double kLifetimes = 25;
  constexpr double kUsualTokenSeconds = 0.025;
  constexpr double kMostRequests = 1e6;
  constexpr double kMostTokens = 4e8;
  return std::min({kLifetimes * rate_per_s * output_tokens * kUsualTokenSeconds, kMostRequests,
                   kMostTokens / output_tokens});
}

LoadFigures FiguresOf(const sim::Load& load) {
  constexpr size_t kSample = 4000;
  LoadFigures figures;
  std::vector<double> inputs;
  std::vector<double> outputs;
  if (load.trace == nullptr) {
    sim::RequestSource source(load, /*seed=*/0);
    while (inputs.size() < kSample) {
      const sim::Request request = source.Next();
      inputs.push_back(request.input_tokens);
      outputs.push_back(request.output_tokens);
    }
    figures.has_prefixes = load.prefix_tokens > 0;
  } else {
    const std::vector<sim::RecordedRequest>& all = load.trace->requests;
    std::vector<double> gaps;
    for (size_t i = 0; i < all.size(); i += 1 + all.size() / (10 * kSample)) {
      inputs.push_back(all[i].input_tokens);
      outputs.push_back(all[i].output_tokens);
      if (i > 0) gaps.push_back(all[i].arrival_s - all[i - 1].arrival_s);
    }
    figures.has_prefixes = !load.trace->pieces.empty();
    if (!load.is_closed() && all.back().arrival_s > 0) {
      figures.rate_per_s = static_cast<double>(all.size() - 1) / all.back().arrival_s;
      figures.gap_variation = VariationOf(gaps);
    }
  }
  if (!load.is_closed() && load.rate_per_s > 0) {
    figures.rate_per_s = load.rate_per_s;
    figures.gap_variation = load.burstiness * load.burstiness;
  }
  figures.input_tokens = boost::math::statistics::mean(inputs);
  figures.shared_fraction = load.trace == nullptr
                                ? std::min(1.0, load.prefix_tokens / figures.input_tokens)
                                : RepeatedShare(load.trace->pieces);
  figures.output_tokens = boost::math::statistics::mean(outputs);
  figures.output_variation = VariationOf(outputs);
  figures.input_variation = VariationOf(inputs);
  return figures;
}

}  // namespace goodputsim::scenarios
