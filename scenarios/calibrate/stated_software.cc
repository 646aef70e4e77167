#include "scenarios/calibrate/stated_software.h"

#include <array>
#include <regex>

namespace goodputsim::scenarios {
namespace {

constexpr char kKernels[] = "job.framework.attention_kernels";

struct Rule {
  std::regex words;
  const char* path;
  const char* value;
};

Rule When(const char* words, const char* path, const char* value) {
  return {std::regex(words, std::regex::icase), path, value};
}

}  // namespace

std::vector<Setting> SettingsForSoftware(absl::string_view software, const std::string& place) {
  // A later rule overrides an earlier one.
  static const std::array kRules = {
      When(R"(\bdeepspeed\b)", "job.framework", "deepspeed"),
      When(R"(\btorchtitan\b)", "job.framework", "torchtitan"),
      When(R"(\bcompiled\b)", "job.framework.compiled", "true"),
      When(R"(\beager\b|\bnot compiled\b)", "job.framework.compiled", "false"),
      When(R"(\bCUDA graphs\b)", "job.framework.cuda_graphs", "true"),
      When(R"(\bfused loss\b)", "job.framework.fused_loss", "true"),
      // torchtitan has compiled its loss too since the spring of 2025.
      When(R"(\btorchtitan\b.*(torch 2\.([89]|\d\d)|202[6-9]).*, compiled\b)",
           "job.framework.fused_loss", "true"),
      When(R"(\bcudnn\b)", kKernels, "cudnn"),
      When(R"(\bflash3\b)", kKernels, "flash3"),
      When(R"(\bflash2\b|\bflash-attn\b)", kKernels, "flash2"),
      When(R"(\bflash1\b|\btriton\b)", kKernels, "portable"),
  };
  std::vector<Setting> settings;
  for (const Rule& rule : kRules) {
    if (std::regex_search(software.begin(), software.end(), rule.words)) {
      settings.push_back({rule.path, rule.value, place});
    }
  }
  return settings;
}

}  // namespace goodputsim::scenarios
