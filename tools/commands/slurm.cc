#include "tools/commands/slurm.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <set>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "scenarios/files/text/output_file.h"
#include "scenarios/files/text/spelling.h"
#include "scenarios/studies/sweep/points.h"
#include "sim/base/status.h"

namespace goodputsim::tools {
namespace {

using scenarios::SweepFolder;
using scenarios::Trim;

constexpr char kJobScript[] = R"(#!/bin/sh
# One shard of a goodputsim sweep. Arguments: the program, the folder, the number of shards.
exec "$1" sweep "$2" --shard "$SLURM_ARRAY_TASK_ID/$3" --threads "${SLURM_CPUS_PER_TASK:-1}" >/dev/null
)";

// A shared file system may show another machine's files late.
constexpr int kLooksForLateFiles = 30;

// Runs a program and returns its exit code. `waiting` gets its output so far, at least each second.
absl::StatusOr<int> SpawnAndWait(std::vector<std::string> words,
                                 const std::function<void(const std::string&)>& waiting) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return absl::UnavailableError(std::strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawnattr_t attributes;  // Its mask is empty, so Ctrl-C reaches the child.
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  std::string output;
  std::array<char, 256> block{};
  for (pollfd watched = {ends[0], POLLIN, 0}; failure == 0; waiting(output)) {
    if (poll(&watched, 1, 1000) <= 0) continue;
    const ssize_t count = read(ends[0], block.data(), block.size());
    if (count == 0 || (count < 0 && errno != EINTR)) break;
    if (count > 0) output.append(block.data(), static_cast<size_t>(count));
  }
  close(ends[0]);
  if (failure != 0) {
    return absl::UnavailableError(absl::StrCat(words[0],
                                               " cannot be started: ", std::strerror(failure),
                                               ". Use --slurm on a machine that can submit jobs."));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

std::vector<int64_t> UnfinishedShards(const SweepFolder& folder, const SlurmRequest& request) {
  std::set<int64_t> shards;
  for (int64_t point = 0; point < request.points; ++point) {
    const int64_t shard = scenarios::Shard::Holding(point, request.shards);
    if (!shards.contains(shard) && !folder.Read(point)) shards.insert(shard);
  }
  return {shards.begin(), shards.end()};
}

absl::StatusOr<std::vector<std::string>> PrepareSubmission(const SweepFolder& folder,
                                                           const SlurmRequest& request,
                                                           const std::vector<int64_t>& shards) {
  ASSIGN_OR_RETURN(const std::vector<std::string> options,
                   SplitSbatchOptions(request.sbatch_options));
  std::error_code error;
  const std::filesystem::path root = std::filesystem::absolute(folder.path(), error);
  if (absl::StrContains(root.string(), '\\')) {
    return BadInput("--out", "Slurm cannot log to a path with a backslash. Use another folder.");
  }
  std::filesystem::create_directory(root / "slurm", error);
  const std::string script = (root / "slurm" / "shard.sh").string();
  RETURN_IF_ERROR(scenarios::WriteWholeFile(script, kJobScript));
  const std::string logs = absl::StrReplaceAll((root / "slurm").string(), {{"%", "%%"}});
  std::vector<std::string> words = {"sbatch", "--job-name=goodputsim",
                                    "--output=" + logs + "/shard-%a.log"};
  words.insert(words.end(), options.begin(), options.end());
  words.insert(words.end(), {"--parsable", "--wait", "--array=" + FormatRanges(shards), script,
                             request.program, root.string(), absl::StrCat(request.shards)});
  return words;
}

double ShareDone(const SweepFolder& folder, int64_t points) {
  std::error_code error;
  int64_t files = 0;
  for (std::filesystem::directory_iterator entry(folder.path() + "/points", error), end;
       !error && entry != end; entry.increment(error)) {
    files += entry->path().extension() == ".json" ? 1 : 0;
  }
  return static_cast<double>(files) / static_cast<double>(points);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> SplitSbatchOptions(const std::vector<std::string>& texts) {
  std::vector<std::string> words;
  for (const std::string& text : texts) {
    if (!absl::StartsWith(Trim(text), "-")) {
      return BadInput("--sbatch", scenarios::Excerpt(text),
                      " is not an option. Write it as sbatch takes it, ",
                      "such as --sbatch=--partition=cpu.");
    }
    for (const absl::string_view piece : absl::StrSplit(Trim(text).substr(1), " -")) {
      const std::string option = absl::StrCat("-", Trim(piece));
      const size_t end = option.find_first_of("= ");
      const std::string name = option.substr(0, end);
      if (name == "--array" || name == "--wrap" || absl::StartsWith(name, "-a")) {
        return BadInput("--sbatch", "goodputsim decides ", name, " itself. Use --shards N.");
      }
      if (end == std::string::npos || option[end] == '=') {
        words.push_back(option);
      } else {
        words.insert(words.end(), {name, std::string(Trim(option.substr(end)))});
      }
    }
  }
  return words;
}

std::string FormatRanges(const std::vector<int64_t>& numbers) {
  std::string text;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    absl::StrAppend(&text, first > 0 ? "," : "", numbers[first]);
    if (last > first) absl::StrAppend(&text, "-", numbers[last]);
  }
  return text;
}

absl::Status RunOnSlurm(const SweepFolder& folder, const SlurmRequest& request) {
  const std::vector<int64_t> shards = UnfinishedShards(folder, request);
  if (shards.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(folder.CheckCanAdd());
  ASSIGN_OR_RETURN(std::vector<std::string> words, PrepareSubmission(folder, request, shards));

  std::string job;
  const auto waiting = [&](const std::string& output) {
    if (job.empty() && absl::StrContains(output, '\n')) {
      job = output.substr(0, output.find_first_of(";\n"));
      if (request.note) {
        request.note(absl::StrCat("Submitted shards ", FormatRanges(shards), " of ", request.shards,
                                  " as Slurm job ", job, ". It runs on if you stop waiting."));
      }
    }
    if (request.progress) request.progress("Waiting for Slurm", ShareDone(folder, request.points));
  };
  ASSIGN_OR_RETURN(const int exit_code, SpawnAndWait(std::move(words), waiting));
  if (job.empty() && exit_code != 0) {
    return absl::UnavailableError("sbatch did not submit the job; its own message says why.");
  }
  std::vector<int64_t> failed = UnfinishedShards(folder, request);
  for (int look = 0; look < kLooksForLateFiles && exit_code == 0 && !failed.empty(); ++look) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    failed = UnfinishedShards(folder, request);
  }
  if (failed.empty()) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat(
      failed.size() == 1 ? "shard " : "shards ", FormatRanges(failed), " of ", request.shards,
      " failed; see ", folder.path(), "/slurm/shard-", failed.front(), ".log. Finished points are ",
      "kept, and the same command submits only the shards that failed."));
}

}  // namespace goodputsim::tools
