// A folder that keeps a sweep's finished points.
//
//   manifest.json       the format, the study and its fingerprint
//   points/000017.json  a point's result, or why it is impossible
//
// Each file appears whole or not at all, and no two points share one. So any number of processes
// may fill a folder at once, and one that is killed loses only the points that it was working on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "scenarios/schema/sweep_folder.pb.h"

namespace goodputsim::scenarios {

class SweepFolder {
 public:
  // Creates the folder if need be. Refuses one that holds a different study.
  static absl::StatusOr<SweepFolder> OpenOrCreate(const std::string& path,
                                                  const schema::Study& study);
  // The same, for a folder that must hold a sweep already.
  static absl::StatusOr<SweepFolder> Open(const std::string& path, const schema::Study& study);
  // For the folder's own study, whatever has changed since it was stored.
  static absl::StatusOr<SweepFolder> OpenStored(const std::string& path);
  static absl::StatusOr<schema::Study> ReadStudy(const std::string& path);

  const std::string& path() const { return path_; }

  // Why points simulated today would not match the stored ones: another version of the program, or
  // a preset or file that has changed. Empty if they would.
  const std::string& outdated() const { return outdated_; }
  // Old and new points must not mix, so an outdated folder can only be read.
  absl::Status CheckCanAdd() const;

  bool Has(int64_t point) const;
  // nullopt if the point's file is missing or damaged.
  std::optional<schema::SweepPoint> Read(int64_t point) const;
  absl::Status Write(schema::SweepPoint point) const;

  // Copies those of the first `points` points that this folder lacks. Returns how many.
  absl::StatusOr<int64_t> MergeFrom(const SweepFolder& other, int64_t points) const;

 private:
  SweepFolder(std::string path, const schema::SweepManifest& manifest);
  std::string FileOf(int64_t point) const;

  std::string path_;
  std::string fingerprint_;
  std::string version_;
  std::string outdated_;
};

// Sixteen hexadecimal digits, from the base scenario, the varied keys and the way to simulate.
// A file that any of them names counts by its contents, not by its path. The study's name and how
// it ranks do not count.
std::string FingerprintOf(const schema::Study& study);

}  // namespace goodputsim::scenarios
