// All traces here are synthetic. A node has 8 accelerators.
#include "scenarios/formats/job_traces/job_trace.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_replace.h"
#include "scenarios/files/text/record_counter.h"
#include "scenarios/files/text/text_file.h"
#include "scenarios/formats/failure_traces/failure_trace.h"

namespace goodputsim::scenarios {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
// Name, submit, runtime and accelerators.
using Jobs = std::vector<std::tuple<std::string, double, double, int64_t>>;

constexpr int64_t kMarch2025Us = int64_t{1'740'787'200} * 1'000'000;  // 2025-03-01 UTC.

absl::StatusOr<JobTraceFile> TryToRead(const std::string& bytes, const schema::JobTrace& trace) {
  return ParseJobTrace(DecodeText(bytes, "t").value(), "t", trace, 8);
}

JobTraceFile Read(const std::string& bytes, const schema::JobTrace& trace = {}) {
  const absl::StatusOr<JobTraceFile> file = TryToRead(bytes, trace);
  EXPECT_TRUE(file.ok()) << file.status();
  return file.value_or(JobTraceFile());
}

// "KEY: MESSAGE"
std::string Refusal(const std::string& bytes, const schema::JobTrace& trace = {}) {
  const absl::Status status = TryToRead(bytes, trace).status();
  return absl::StrCat(KeyOf(status), ": ", status.message());
}

Jobs JobsOf(const JobTraceFile& file) {
  Jobs jobs;
  for (const TraceJob& job : file.jobs) {
    jobs.emplace_back(job.name, job.submit.seconds(), job.runtime.seconds(), job.accelerators);
  }
  return jobs;
}

// -1 for none.
std::vector<double> LimitsOf(const JobTraceFile& file) {
  std::vector<double> limits;
  for (const TraceJob& job : file.jobs)
    limits.push_back(job.limit.never() ? -1 : job.limit.seconds());
  return limits;
}

constexpr char kOwn[] =
    "name,submit,runtime,nodes,accelerators,limit,priority,group\n"
    "late,2 h,90 min,2,,2 h,-3,vision\n"
    ",10 s,0,,3,,,\n"
    "last,3 h,1-00:00:00,,16,,7,Speech\n";

TEST(OwnJobTable, KeepsOffsetsOrderAndJobsOfNoLength) {
  const JobTraceFile file = Read(kOwn);
  EXPECT_EQ(JobsOf(file),
            (Jobs{{"late", 7200, 5400, 16}, {"row2", 10, 0, 3}, {"last", 10'800, 86'400, 16}}));
  EXPECT_THAT(LimitsOf(file), ElementsAre(7200, -1, -1));
  EXPECT_EQ(file.jobs.at(0).priority, -3);
  EXPECT_THAT(file.groups, ElementsAre("vision", "Speech"));
  EXPECT_EQ(file.jobs.at(1).group, -1);
  EXPECT_EQ(file.jobs.at(2).group, 1);
  EXPECT_FALSE(file.is_recorded);
  EXPECT_EQ(file.origin_us, std::nullopt);
  EXPECT_THAT(file.warnings, IsEmpty());
}

TEST(OwnJobTable, IsTheSameAsPeopleSaveIt) {
  const Jobs jobs = {{"row1", 30, 5400, 8}};
  for (const char* text :
       {"\xEF\xBB\xBFJobs of May\r\n\r\nSubmit (s);Runtime (h);Nodes\r\n30;1,5;1\r\n;;\r\n",
        "GPUs\tsubmit_min\truntime\n8\t0.5\t1:30:00\n", "# submit_s,runtime_s,nodes\n30,5400,1\n",
        "| submit | runtime | nodes |\n|---|---|---|\n| 30 s | 1h30m | 1 |\n"}) {
    EXPECT_EQ(JobsOf(Read(text)), jobs) << text;
  }
}

TEST(OwnJobTable, CountsDatesFromTheEarliest) {
  for (const char* text : {"submit,runtime_s,nodes\n2025-03-01 02:00+01:00,5,1\n2025-03-01,6,1\n",
                           "submit,runtime_s,nodes\n1740790800,5,1\n1740787200,6,1\n"}) {
    const JobTraceFile file = Read(text);
    EXPECT_EQ(JobsOf(file), (Jobs{{"row1", 3600, 5, 8}, {"row2", 0, 6, 8}}));
    EXPECT_EQ(file.origin_us, kMarch2025Us);
  }
}

TEST(OwnJobTable, NamesPlaceAndCauseOfWhatItRefuses) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "t:1: this is not a job trace"},
      {"submit,runtime,nodes\n", "there is no job to replay"},
      {"submit,runtime,nodes,priorty\n0,1 h,1,2\n",
       "t:1: unknown column priorty. Did you mean priority?"},
      {"submit,runtime\n0,1 h\n", "t:1: the column nodes or accelerators is missing"},
      {"submit,runtime,nodes\n0,60,1\n", "t:2: runtime: 60 needs a unit"},
      {"submit,runtime,nodes\n,1 h,1\n", "t:2: submit: the time is missing"},
      {"submit,runtime,nodes\n0,-1 h,1\n", "t:2: runtime: -1 h is out of range"},
      {"submit,runtime_s,nodes\n0,3000000001,1\n", "t:2: runtime_s: 3000000001 is out of range"},
      {"submit,runtime,nodes\n0,1 h,0\n", "t:2: nodes: 0 is out of range"},
      {"submit,runtime,gpus\n0,1 h,0.5\n", "t:2: gpus: 0.5 is not a whole number"},
      {"submit,runtime,nodes,gpus\n0,1 h,1,8\n", "t:2: the job has both"},
      {"submit,runtime,nodes\n0,1 h,\n", "t:2: the job has neither"},
      {"submit,runtime,nodes,limit\n0,1 h,1,0\n", "t:2: limit: a limit cannot be 0"},
      {"submit,runtime,nodes,priority\n0,1 h,1,1e13\n", "t:2: priority: 10000000000000 is out"},
      {"submit,runtime,nodes\n2025-03-01,1 h,1\n5 s,1 h,1\n", "t:3: submit: 5 s is not a date"},
      {"submit,runtime,nodes\n1925-03-01,1 h,1\n2025-03-01,1 h,1\n",
       "row2 would be submitted more"},
      {"name,cpu_milli,num_gpu,gpu_milli,creation_time\np,1,1,500,0\n", "t:1: this is Alibaba's"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(Refusal(text), AllOf(testing::StartsWith("job_trace.file: "), HasSubstr(message)));
  }
}

TEST(OwnJobTable, RefusesTooManyLinesUnread) {
  const std::string text = "submit,runtime,nodes\n" + std::string(kMaxFleetJobs + 2000, '\n');
  EXPECT_THAT(ParseJobTrace(text, "t", {}, 8).status().message(),
              HasSubstr("the limit is 5,000,000 jobs"));
}

TEST(JobSelection, AppliesGroupsTimesAndSpeedup) {
  schema::JobTrace trace;
  trace.add_groups("speech");
  trace.set_from("1 h");
  trace.set_speedup(4);
  const JobTraceFile file = Read(kOwn, trace);
  EXPECT_EQ(JobsOf(file), (Jobs{{"last", 1800, 86'400, 16}}));
  EXPECT_THAT(file.groups, ElementsAre("Speech"));
  EXPECT_EQ(file.jobs.at(0).group, 0);
  EXPECT_THAT(DescribeRecords(file.counts), HasSubstr("3 rows: 1 read, 2 skipped (2 of other"));
}

TEST(JobSelection, TakesFromButNotToAndStartsAtFrom) {
  constexpr char kText[] =
      "submit,runtime_s,nodes\n2025-02-28,1,1\n2025-03-02,2,1\n2025-03-03,3,1\n";
  schema::JobTrace trace;
  trace.set_from("2025-03-01");
  trace.set_to("2025-03-03");
  EXPECT_EQ(JobsOf(Read(kText, trace)), (Jobs{{"row2", 86'400, 2, 8}}));
  EXPECT_EQ(Read(kText, trace).origin_us, kMarch2025Us);
  trace.set_from("2025-03-02");
  EXPECT_EQ(JobsOf(Read(kText, trace)), (Jobs{{"row2", 0, 2, 8}}));
}

TEST(JobSelection, NamesTheKeyAtFault) {
  const auto refusal = [](const auto& set) {
    schema::JobTrace trace;
    set(trace);
    return Refusal(kOwn, trace);
  };
  EXPECT_THAT(refusal([](auto& trace) { trace.add_groups("visoin"); }),
              AllOf(HasSubstr("job_trace.groups: "), HasSubstr("vision")));
  EXPECT_THAT(refusal([](auto& trace) { trace.set_from("2025-03-01"); }),
              HasSubstr("job_trace.from: the trace's times are offsets"));
  EXPECT_THAT(refusal([](auto& trace) { trace.set_to("1 s"); }), HasSubstr("job_trace.to: no job"));
  EXPECT_THAT(refusal([](auto& trace) { trace.set_speedup(1e-6); }),
              HasSubstr("job_trace.speedup: "));
  EXPECT_THAT(refusal([](auto& trace) { trace.set_processors_per_node(4); }),
              HasSubstr("job_trace.processors_per_node: only SWF"));
}

TEST(JobSelection, AFailureTraceHasAnOriginToAlignWith) {
  Warnings warnings;
  schema::Failures failures;
  constexpr char kDated[] = "time,node\n2025-03-02,1\n2025-03-01,2\n";
  EXPECT_EQ(ParseFailureTrace(kDated, "t", failures, warnings)->origin_us, kMarch2025Us);
  EXPECT_EQ(ParseFailureTrace("time,node\n5 s,1\n", "t", failures, warnings)->origin_us,
            std::nullopt);
  failures.set_from("2025-02-28");
  EXPECT_EQ(ParseFailureTrace(kDated, "t", failures, warnings)->origin_us,
            kMarch2025Us - 86'400'000'000);
}

TEST(PublishedJobs, AcmeRunsFromStartToEndInAnyZone) {
  const JobTraceFile file = Read(
      "job_id,gpu_num,type,submit_time,start_time,end_time,duration,queue\n"
      "a,16,Eval,2025-03-01 08:00:00+08:00,2025-03-01 08:01:00+08:00,2025-03-01 "
      "00:03:00+00:00,180,60\n"
      "cpu,0,Eval,2025-03-01 08:00:00+08:00,2025-03-01 08:01:00+08:00,2025-03-01 "
      "08:02:00+08:00,120,60\n"
      "waits,8,Eval,2025-03-01 08:00:00+08:00,,2025-03-01 08:02:00+08:00,120,\n"
      "runs,8,Eval,2025-03-01 08:00:00+08:00,2025-03-01 08:01:00+08:00,,,60\n");
  EXPECT_EQ(JobsOf(file), (Jobs{{"a", 0, 120, 16}}));
  EXPECT_EQ(file.origin_us, kMarch2025Us);
  EXPECT_TRUE(file.is_recorded);
  EXPECT_THAT(DescribeRecords(file.counts),
              HasSubstr("(1 without a GPU, 1 never started, 1 without a runtime)"));
  EXPECT_THAT(file.warnings, ElementsAre(HasSubstr("1 job has no end")));
  EXPECT_THAT(Refusal("job_id,gpu_num,type,submit_time,duration\na,1,Eval,2025-03-01,5\n"),
              HasSubstr("start_time is missing"));
}

TEST(PublishedJobs, HeliosAndItpCountSeconds) {
  const JobTraceFile helios = Read(
      "job_id,vc,gpu_num,submit_time,duration\n9,vcB,4,2025-03-01 00:00:07,50\n"
      "8,vcA,1,2025-03-01 00:00:07,0\n");
  EXPECT_EQ(JobsOf(helios), (Jobs{{"9", 0, 50, 4}, {"8", 0, 0, 1}}));
  EXPECT_THAT(helios.groups, ElementsAre("vcB", "vcA"));
  const JobTraceFile itp =
      Read("job_id,submission_time,duration,num_gpu,deadline\nx,40000,9,2,5\n");
  EXPECT_EQ(JobsOf(itp), (Jobs{{"x", 40'000, 9, 2}}));
  EXPECT_THAT(itp.warnings, ElementsAre(HasSubstr("not read: deadline")));
}

TEST(PublishedJobs, APointThatMayMarkThousandsIsNamed) {
  EXPECT_THAT(Refusal("job_id;submission_time;duration;num_gpu\nx;0;12;1\ny;5;4.321;1\n"),
              HasSubstr("t:3: duration: 4.321 is ambiguous"));
  EXPECT_EQ(JobsOf(Read("job_id;submission_time;duration;num_gpu\nx;1.000.000;4.321;1\n")),
            (Jobs{{"x", 1e6, 4321, 1}}));
  EXPECT_THAT(Read("submit_s;runtime_s;nodes\n0;4.321;1\n").warnings,
              ElementsAre(HasSubstr("4.321 on line 2")));
  EXPECT_THAT(Read("submit_s,runtime_s,nodes\n0,4.321,1\n0,4.5,1\n").warnings, IsEmpty());
}

// @ stands for the day.
std::string Sacct(const char* text) { return absl::StrReplaceAll(text, {{"@", "2025-03-01T"}}); }

TEST(SacctJobs, HoldTheirGpusOnceFromWhenTheyAreEligible) {
  const JobTraceFile file = Read(Sacct(
      "$ sacct -a -P -o JobID,Submit,Elapsed\n"
      "JobID|Account|State|Submit|Eligible|Start|End|Elapsed|Timelimit|Priority|AllocTRES\n"
      "1|ml|COMPLETED|@00:00:00|@00:00:00|@00:05:00|@01:05:00|01:00:00|5-00:00:00|900|"
      "cpu=8,gres/gpu:h100=16,gres/gpu=16,gres/gpumem=80G,node=2\n"
      "1.batch|ml|COMPLETED|@00:05:00|@00:05:00|@00:05:00|@01:05:00|01:00:00|||cpu=8,gres/"
      "gpu=8,node=1\n"
      "2_7|bio|CANCELLED by 12|@00:00:10|@00:10:00|@00:20:00|@00:22:05|02:05|UNLIMITED|1|"
      "cpu=1,gres/gpu:a100=1,gres/gpu:v100=2,node=1\n"
      "3|ml|COMPLETED|@00:00:20|@00:00:20|@00:00:20|@00:00:30|00:00:10|00:30:00|1|cpu=4,node=1\n"
      "4_[1-9]|ml|PENDING|@00:00:30|Unknown|Unknown|Unknown|00:00:00|00:30:00|1|\n"
      "5|ml|CANCELLED by 12|@00:00:40|@00:00:40|@00:01:00|@00:01:00|00:00:00|00:30:00|1|\n"
      "6|ml|RUNNING|@00:00:50|@00:00:50|@00:01:00|Unknown|00:00:30|Partition_Limit|1|cpu=1,gres/"
      "gpu=2K\n"));
  EXPECT_EQ(JobsOf(file), (Jobs{{"1", 0, 3600, 16}, {"2_7", 600, 125, 3}, {"6", 50, 30, 2048}}));
  EXPECT_THAT(LimitsOf(file), ElementsAre(432'000, -1, -1));
  EXPECT_THAT(file.groups, ElementsAre("ml", "bio"));
  EXPECT_EQ(file.jobs.at(0).priority, 0);
  EXPECT_THAT(DescribeRecords(file.counts),
              HasSubstr("7 rows: 3 read, 4 skipped (1 steps, 2 never started, 1 without a GPU)"));
  EXPECT_THAT(file.warnings,
              ElementsAre(HasSubstr("no real file"), HasSubstr("1 job has not ended"),
                          HasSubstr("Priority is not read")));
}

TEST(SacctJobs, EachRunOfARequeuedJobCountsOnce) {
  const JobTraceFile file =
      Read(Sacct("JobID|Submit|Start|End|NNodes|\n"
                 "7|@00:00:00|@00:01:00|@00:11:00|2|\n"
                 "7|@00:11:00|@00:20:00|@00:25:00|2|\n"
                 "JobID|Submit|Start|End|NNodes|\n"
                 "7|@00:00:00|@00:01:00|@00:11:00|2|\n"));
  EXPECT_EQ(JobsOf(file), (Jobs{{"7", 0, 600, 16}, {"7#2", 660, 300, 16}}));
  EXPECT_THAT(file.warnings,
              ElementsAre(HasSubstr("holds its nodes whole"), HasSubstr("more than once")));
  EXPECT_EQ(file.counts.total(), 4);
}

TEST(SacctJobs, TheLaterOfTwoExportsHasTheWholeRun) {
  const JobTraceFile file =
      Read(Sacct("JobIDRaw,State,Submit,ElapsedRaw,TimelimitRaw,AllocTRES\n"
                 "7,RUNNING,@00:00:00,50,2,\"cpu=1,gres/gpu=4\"\n"
                 "7,TIMEOUT,@00:00:00,130,2,\"cpu=1,gres/gpu=4\"\n"));
  EXPECT_EQ(JobsOf(file), (Jobs{{"7", 0, 130, 4}}));
  EXPECT_THAT(LimitsOf(file), ElementsAre(120));
  EXPECT_THAT(file.warnings, ElementsAre(HasSubstr("no real file")));
}

TEST(SacctJobs, FreeTextMayHoldBarsQuotesAndLines) {
  const JobTraceFile file = Read(Sacct(
      "JobID|JobName|Account|Submit|Elapsed|Constraints|ReqTRES|AllocTRES|SubmitLine\n"
      "1|\"a|b|ml|@00:00:00|00:00:10||cpu=1,gres/gpu=1|cpu=1,gres/gpu=2|sbatch\n"
      "2|c|ml|@00:00:01|00:00:20|h100|a100|cpu=1,gres/gpu=1|cpu=1,gres/gpu=4|sbatch --wrap a|b\n"
      "echo done\n"));
  EXPECT_EQ(JobsOf(file), (Jobs{{"1", 0, 10, 2}, {"2", 1, 20, 4}}));
  EXPECT_THAT(file.groups, ElementsAre("ml"));
  EXPECT_THAT(Refusal(Sacct("JobID|JobName|Account|Comment|Submit|Elapsed|NNodes\n"
                            "1|a|b|c|d|@00:00:00|00:00:10|1\n")),
              HasSubstr("t:2: this row has 8 fields"));
  EXPECT_THAT(Refusal(Sacct("JobID|Submit|Elapsed|NNodes\n\n1|@00:00:00|soon|1\n")),
              HasSubstr("t:3: elapsed: soon"));
}

TEST(SacctJobs, FixedWidthsAreReadUnlessACellIsCut) {
  const std::string text = Sacct(
      "JobID           JobName              Submit    Elapsed        AllocTRES \n"
      "------------ ---------- ------------------- ---------- ---------------- \n"
      "41           a b c d e+ @00:00:00 1-00:00:01 cpu=1,gres/gpu=4 \n"
      "41.extern        extern @00:00:00 1-00:00:01 billing=1,cpu=1+ \n");
  EXPECT_EQ(JobsOf(Read(text)), (Jobs{{"41", 0, 86'401, 4}}));
  EXPECT_THAT(Refusal(absl::StrReplaceAll(text, {{"gpu=4", "gpu=+"}})),
              HasSubstr("t:3: AllocTRES: sacct has cut"));
  EXPECT_THAT(Refusal("JobID    JobName \n----- ---------- \n1           bash \n"),
              HasSubstr("the column Submit is missing. Export it again: sacct -a -X -D -P"));
}

constexpr char kSwfJobs[] =
    "  1  100  5   60.5  16 -1 -1  12   50 -1 1 3  4 -1 1 -1 -1 -1\n"
    "  2  110  0    0    -1 -1 -1   3   -1 -1 0 3 -1 -1 1 -1 -1 -1\n"
    "  3  120  9   -1    -1 -1 -1   8  600 -1 5 3  4 -1 1 -1 -1 -1\n";

TEST(SwfJobs, GetTheirShareOfANode) {
  const std::string text =
      absl::StrCat("; Version: 2.2\n; MaxNodes: 4\n; MaxProcs: 64\n;\n", kSwfJobs);
  const JobTraceFile file = Read(text);
  // 3 of 16 processors are 1.5 of 8 accelerators.
  EXPECT_EQ(JobsOf(file), (Jobs{{"1", 100, 60.5, 8}, {"2", 110, 0, 2}}));
  EXPECT_THAT(LimitsOf(file), ElementsAre(50, -1));
  EXPECT_THAT(file.groups, ElementsAre("4"));
  EXPECT_THAT(DescribeRecords(file.counts), HasSubstr("1 never started"));
  EXPECT_THAT(file.warnings, ElementsAre(HasSubstr("no real file"), HasSubstr("to be 16")));
  EXPECT_EQ(JobsOf(Read(kSwfJobs)), (Jobs{{"1", 100, 60.5, 16}, {"2", 110, 0, 3}}));
  schema::JobTrace trace;
  trace.set_processors_per_node(2);
  EXPECT_EQ(JobsOf(Read(text, trace)), (Jobs{{"1", 100, 60.5, 64}, {"2", 110, 0, 12}}));
}

TEST(SwfJobs, PartsCountOnce) {
  EXPECT_EQ(JobsOf(Read("1  0 0 30 2 -1 -1 2 -1 -1 1 1 1 1 1 1 -1 -1\n"
                        "1  0 0 10 2 -1 -1 2 -1 -1 2 1 1 1 1 1 -1 -1\n"
                        "1 -1 5 20 2 -1 -1 2 -1 -1 3 1 1 1 1 1 -1 -1\n"
                        "2  7 0  4 1 -1 -1 1 -1 -1 2 1 1 1 1 1 -1 -1\n"
                        "2 -1 5  5 1 -1 -1 1 -1 -1 4 1 1 1 1 1 -1 -1\n")),
            (Jobs{{"1", 0, 30, 2}, {"2", 7, 9, 1}}));
}

TEST(SwfJobs, BadLinesAreNamed) {
  EXPECT_THAT(Refusal(absl::StrCat(kSwfJobs, "4 130 0 10 1\n")), HasSubstr("t:4: this line has 5"));
  for (const char* runtime : {"nan", "4e9", "-7", "x"}) {
    EXPECT_THAT(Refusal(absl::StrReplaceAll(kSwfJobs, {{"9   -1", absl::StrCat("9 ", runtime)}})),
                HasSubstr("t:3: field 4: "));
  }
}

TEST(PhillyJobs, HoldTheGpuTimeOfTheirAttempts) {
  const JobTraceFile file = Read(absl::StrReplaceAll(
      R"([
    {"jobid": "twice", "vc": "1234e5", "submitted_time": "@00:10", "attempts": [
      {"start_time": "@01:00", "end_time": "@02:00", "detail": [$, $]},
      {"start_time": null, "end_time": "@03:00", "detail": []},
      {"start_time": "@05:00", "end_time": "@05:30", "detail": [$, $]}]},
    {"jobid": "grows", "vc": 1234e5, "submitted_time": "@00:00", "attempts": [
      {"start_time": "@01:00", "end_time": "@02:00", "detail": [$]},
      {"start_time": "@01:50", "end_time": "@02:10", "detail": [$, $]}]},
    {"jobid": "waits", "submitted_time": "@00:00", "attempts": []},
    {"jobid": "runs", "submitted_time": "@00:00", "attempts": [
      {"start_time": "@01:00", "end_time": "None", "detail": [$]}]}])",
      {{"@", "2025-03-01 00:"}, {"$", R"({"ip": "m1", "gpus": ["gpu0", "gpu1"]})"}}));
  // 60 s on 2 GPUs and 10 s more on 4 are 40 s on 4.
  EXPECT_EQ(JobsOf(file), (Jobs{{"twice", 10, 90, 4}, {"grows", 0, 40, 4}}));
  EXPECT_THAT(file.groups, ElementsAre("1234e5"));
  EXPECT_EQ(file.origin_us, kMarch2025Us);
  EXPECT_THAT(DescribeRecords(file.counts), HasSubstr("(1 never started, 1 without a runtime)"));
  for (const char* warning : {"no real file", "an attempt with no start", "different sizes"}) {
    EXPECT_THAT(file.warnings, Contains(HasSubstr(warning)));
  }
  EXPECT_THAT(Refusal("[\n{\"submit\": 1}]"), HasSubstr("t:2: this record has no submitted_time"));
}

}  // namespace
}  // namespace goodputsim::scenarios
