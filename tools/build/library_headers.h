// What most folders include, compiled once under --config=cold. Sources still include
// what they use: clang-tidy reads them without this file.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/generated_message_reflection.h"
#include "google/protobuf/map_field_inl.h"
#include "google/protobuf/message.h"

// pkg-config defines this for whatever depends on GoogleTest.
#ifdef GTEST_HAS_PTHREAD
#include "gmock/gmock.h"
#endif
