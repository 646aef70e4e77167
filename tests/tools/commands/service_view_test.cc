#include "tools/commands/service_view.h"

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "tests/tools/cli/transcript.h"
#include "tools/commands/all_commands.h"
#include "tools/commands/views.h"

namespace goodputsim::tools {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

// An example with a short load.
Transcript RunShortService(const std::string& example, const std::vector<std::string>& settings,
                           const std::vector<std::string>& flags = {}) {
  std::vector<std::string> words = {
      "run", example, "--set", "serving.load.duration=null", "--set", "serving.load.requests=400"};
  for (const std::string& setting : settings) words.insert(words.end(), {"--set", setting});
  words.insert(words.end(), flags.begin(), flags.end());
  return DispatchCaptured(AllCommands(), words);
}

// Requests come evenly and take exactly 100 ms, so below 10 a second nobody waits.
std::string EvenQueueView(std::vector<std::string> settings) {
  settings.insert(settings.end(),
                  {"serving.synthetic.distribution=fixed", "serving.load.burstiness=0"});
  return RunShortService("lesson-queue", settings).out;
}

std::string FirstAnswer(const std::string& view) {
  const std::vector<std::string> lines = absl::StrSplit(view, '\n');
  return lines.at(1);
}

TEST(ServiceView, LeadsWithWhetherTheLimitsAreMet) {
  const std::string met = EvenQueueView({"serving.slo.latency=101 ms"});
  EXPECT_THAT(FirstAnswer(met), HasSubstr("MET: total 101 ms"));
  EXPECT_THAT(met, HasSubstr("100% of requests meet them, and 99% must"));
  EXPECT_THAT(met, HasSubstr("8.00 requests/s: 80.0% of the capacity of 10.0"));
  EXPECT_THAT(met, ContainsRegex("total +100 ms +100 ms +100 ms +100 ms +100 ms\n"));
  const std::string missed = EvenQueueView({"serving.slo.latency=99 ms"});
  EXPECT_THAT(FirstAnswer(missed), HasSubstr("MISSED: total 99.0 ms"));
  EXPECT_THAT(missed, HasSubstr(" 0% of requests meet them"));
}

TEST(ServiceView, LeadsWithTheRateThatAnUnstableServiceCanHold) {
  EXPECT_THAT(FirstAnswer(EvenQueueView({"serving.load.rate=25/s"})),
              ContainsRegex("UNSTABLE +25.0 requests/s come, and the replicas can hold 10.0$"));
}

TEST(ServiceView, GivesASyntheticServiceItsClosedFormButNoTokensOrBand) {
  const std::string view = RunShortService("lesson-queue", {}).out;
  // M/M/1 at 80%: five service times, of which four are waiting.
  EXPECT_THAT(view, AllOf(ContainsRegex("total[^\n]* 500 ms\n"),
                          ContainsRegex("in the queue[^\n]* 400 ms\n"), HasSubstr("M/M/1, exact")));
  EXPECT_THAT(view, Not(ContainsRegex("token|KV|9 in 10")));
}

TEST(ServiceView, GivesNoLatencyOrCostIfAllAreRejected) {
  const std::string view = RunShortService("serve-crash", {"serving.max_request_tokens=100"}).out;
  EXPECT_THAT(FirstAnswer(view), HasSubstr("NOT SERVED"));
  EXPECT_THAT(view, AllOf(HasSubstr("400 rejected"), HasSubstr("serving.max_request_tokens")));
  EXPECT_THAT(view, Not(ContainsRegex("median|Cost|\\bnan\\b|\\binf\\b")));
}

TEST(ServiceView, SaysWhenTheErrorBandCouldTurnTheAnswer) {
  schema::Result result;
  result.mutable_scenario()->mutable_serving()->mutable_slo()->set_attainment(0.9);
  schema::ServingResult& serving = *result.mutable_serving();
  serving.set_stable(true);
  serving.set_slo_met(true);
  serving.set_slo_attainment(0.95);
  auto& band = *serving.mutable_error_band()->mutable_slo_attainment();
  band.set_high(1);
  band.set_low(0.91);
  EXPECT_THAT(ServiceView(result, {}), Not(HasSubstr("within the model's error")));
  band.set_low(0.89);
  EXPECT_THAT(ServiceView(result, {}), AllOf(HasSubstr("MET, but within the model's error"),
                                             HasSubstr("95% (89% to 100%)")));
}

TEST(ServiceView, ShowsWhatEachExampleIsAboutWithin100Columns) {
  const std::pair<std::string, std::string> subjects[] = {
      {"serve-llama3-70b", "prefix hits.*availability"},
      {"serve-deepseek-v3", "prefill replica's time.*decode replica's time.*transfers"},
      {"serve-daily", "at the peak.*Autoscaling.*cold starts"},
      {"serve-crash", "Failures.*recovery"}};
  for (const auto& [example, subject] : subjects) {
    const std::string view = RunShortService(example, {}).out;
    EXPECT_THAT(view, AllOf(ContainsRegex(subject), HasSubstr("9 in 10")));
    for (const absl::string_view line : absl::StrSplit(view, '\n'))
      EXPECT_LE(DisplayWidth(line), kTerminalColumns) << line;
  }
}

TEST(RunService, PrintsTheSameDataWithAndWithoutAReport) {
  const std::string page = testing::TempDir() + "service.html";
  const std::vector<std::string> crash = {"serving.outages=[{at: 10 s}]"};
  for (const char* format : {"--json", "--csv"}) {
    const Transcript plain = RunShortService("lesson-queue", crash, {format});
    EXPECT_THAT(plain.out, HasSubstr("slo_attainment"));
    EXPECT_EQ(RunShortService("lesson-queue", crash, {format, "--report", page}).out, plain.out);
  }
  EXPECT_THAT(RunShortService("lesson-queue", crash, {"--report", "-"}).out,
              AllOf(HasSubstr("noticed_s\":"), HasSubstr("closed_form_latency_s\":")));
}

TEST(RunService, RefusesTheFlagsOfTraining) {
  for (const std::vector<std::string>& flags :
       {std::vector<std::string>{"--replications", "3"}, {"--per-message"}, {"--levers"}}) {
    const Transcript run = RunShortService("lesson-queue", {}, flags);
    EXPECT_EQ(run.exit_code, 2);
    EXPECT_THAT(run.err, HasSubstr(flags[0] + ": it applies to training"));
    EXPECT_EQ(run.out, "");
  }
}

TEST(FormatHighShare, KeepsAShareApartFromTheWholeAndOnItsSideOfTheAim) {
  EXPECT_EQ(FormatHighShare(0.7531), "75.3%");
  EXPECT_EQ(FormatHighShare(0.999971), "99.9971%");
  EXPECT_EQ(FormatHighShare(1), "100%");
  EXPECT_EQ(FormatHighShare(0.98996), "99%");
  EXPECT_EQ(FormatHighShare(0.98996, 0.99), "98.996%");
  EXPECT_EQ(FormatHighShare(0.99, 0.99), "99%");
  EXPECT_EQ(FormatHighShare(0.95541, 0.9554), "95.54%");
}

}  // namespace
}  // namespace goodputsim::tools
