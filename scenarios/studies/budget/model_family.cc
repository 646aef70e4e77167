#include "scenarios/studies/budget/model_family.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "scenarios/files/model_shape.h"
#include "sim/base/format.h"
#include "sim/base/status.h"

namespace goodputsim::scenarios {
namespace {

constexpr int64_t kWidthMultiple = 256;
constexpr double kMostLayersInFamily = 1000;

int64_t NearestMultipleOf(int64_t multiple, double value) {
  return multiple * std::max<int64_t>(1, std::llround(value / static_cast<double>(multiple)));
}

}  // namespace

absl::StatusOr<schema::Model> PatternOfFamily(schema::Model model) {
  RETURN_IF_ERROR(ResolveModel(model));
  if (model.experts() > 0 || model.has_latent_attention() || model.has_sparse_attention() ||
      model.has_full_attention() || model.has_layer_embedding() || model.layer_types_size() > 0 ||
      model.mlp_types_size() > 0 || model.shared_kv_layers() > 0 || model.prediction_layers() > 0) {
    return BadInput("job.model", "a budget scales only a dense transformer of equal layers, for ",
                    "which scaling laws were fitted. Name one, such as llama3-70b.");
  }
  model.clear_config_keys();
  return model;
}

schema::Model ModelOfSize(const schema::Model& pattern, double parameters) {
  schema::Model model = pattern;
  const double heads =
      static_cast<double>(pattern.heads()) * std::cbrt(parameters / ParametersOf(pattern));
  model.set_heads(NearestMultipleOf(heads >= 16 ? 8 : 2, heads));
  const double wider = static_cast<double>(model.heads()) / static_cast<double>(pattern.heads());
  model.set_kv_heads(pattern.kv_heads() == pattern.heads()
                         ? model.heads()
                         : std::gcd(model.heads(), pattern.kv_heads()));
  model.set_hidden(NearestMultipleOf(1, wider * static_cast<double>(pattern.hidden())));
  model.set_ffn(NearestMultipleOf(kWidthMultiple, wider * static_cast<double>(pattern.ffn())));
  const auto with_layers = [&](int64_t layers) {
    model.set_layers(layers);
    return ParametersOf(model);
  };
  const double one = with_layers(1);
  const double layers = 1 + (parameters - one) / (with_layers(2) - one);
  model.set_layers(std::llround(std::clamp(layers, 2.0, kMostLayersInFamily)));
  model.set_name(absl::StrCat("dense-", FormatLargeCount(ParametersOf(model))));
  return model;
}

double ParametersOf(const schema::Model& resolved) { return Parameters(TransformerOf(resolved)); }

}  // namespace goodputsim::scenarios
