#include "scenarios/calibrate/stated_software.h"

#include <array>
#include <regex>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scenarios/files/text/spelling.h"

namespace goodputsim::scenarios {
namespace {

constexpr char kKernels[] = "job.framework.attention_kernels";

struct Rule {
  std::regex words;
  const char* path;
  const char* value;
};

Rule When(const std::string& words, const char* path, const char* value) {
  return {std::regex(R"(\b()" + words + R"()\b)", std::regex::icase), path, value};
}

// Some searches recurse for each character.
constexpr size_t kLongestSoftware = 500;

}  // namespace

std::vector<Setting> SettingsForSoftware(absl::string_view software, const std::string& place) {
  // A later rule overrides an earlier one.
  static const std::array kRules = {
      When("transformers|hugging ?face", "job.framework", "huggingface"),
      When("deepspeed", "job.framework", "deepspeed"),
      When("torchtitan", "job.framework", "torchtitan"),
      When(R"(compiled|torch\.compile)", "job.framework.compiled", "true"),
      When("eager(?! attention)", "job.framework.compiled", "false"),
      When("CUDA graphs", "job.framework.cuda_graphs", "true"),
      When("fused loss", "job.framework.fused_loss", "true"),
      // torchtitan has compiled its loss too since the spring of 2025.
      When(R"(torchtitan.*(torch 2\.([89]|\d\d)|202[6-9]).*, compiled)", "job.framework.fused_loss",
           "true"),
      When("flash1|triton", kKernels, "portable"),
      When("cudnn", kKernels, "cudnn"),
      When("flash2|flash-attn|flash ?attention[- ]?2", kKernels, "flash2"),
      When("flash3|flash-attn 3|flash ?attention[- ]?3", kKernels, "flash3"),
  };
  static const std::regex kNotCompiled(R"(\b(not compiled|(no|without) torch\.compile))",
                                       std::regex::icase);
  static const std::regex kDenied(R"(\b(no|not|without) [^,;]*)", std::regex::icase);
  const std::string text = std::regex_replace(
      std::regex_replace(std::string(software.substr(0, kLongestSoftware)), kNotCompiled, "eager"),
      kDenied, "");
  std::vector<Setting> settings;
  for (const Rule& rule : kRules) {
    if (!std::regex_search(text, rule.words)) continue;
    std::erase_if(settings, [&](const Setting& earlier) { return earlier.path == rule.path; });
    settings.push_back({rule.path, rule.value, place});
  }
  return settings;
}

std::string DescribeSoftware(absl::string_view software) {
  std::vector<std::string> settings;
  for (const Setting& setting : SettingsForSoftware(software, "")) {
    settings.push_back(absl::StrCat(setting.path, "=", setting.value));
  }
  if (settings.empty()) return "";
  return absl::StrCat("The software ", Excerpt(software), " is taken as ",
                      absl::StrJoin(settings, ", "), ".");
}

}  // namespace goodputsim::scenarios
