workspace(name = "goodputsim")

load("//tools/build:system_libs.bzl", "system_libs")

# Bazel's own toolchain files load these rule sets and would download them.
# The stubs forward to the native rules, so the build needs no network.
local_repository(
    name = "rules_cc",
    path = "tools/build/stubs/rules_cc",
)

local_repository(
    name = "rules_java",
    path = "tools/build/stubs/rules_java",
)

local_repository(
    name = "rules_python",
    path = "tools/build/stubs/rules_python",
)

local_repository(
    name = "bazel_skylib",
    path = "tools/build/stubs/bazel_skylib",
)

local_repository(
    name = "remote_coverage_tools",
    path = "tools/build/stubs/remote_coverage_tools",
)

# Target name -> Debian package, then the pkg-config modules it provides.
system_libs(
    name = "system",
    libs = {
        "absl": [
            "libabsl-dev",
            "absl_btree",
            "absl_flat_hash_map",
            "absl_flat_hash_set",
            "absl_statusor",
            "absl_str_format",
            "absl_strings",
        ],
        "benchmark": [
            "libbenchmark-dev",
            "benchmark",
        ],
        "boost": ["libboost-graph-dev"],  # Header-only use; Boost ships no .pc file.
        "cli11": [
            "libcli11-dev",
            "CLI11",
        ],
        "gtest_main": [
            "libgmock-dev",
            "gmock_main",
        ],
        "json": [
            "nlohmann-json3-dev",
            "nlohmann_json",
        ],
        "protobuf": [
            "libprotobuf-dev",
            "protobuf",
        ],
        "yaml": [
            "libyaml-dev",
            "yaml-0.1",
        ],
        "zlib": [
            "zlib1g-dev",
            "zlib",
        ],
    },
    programs = {"protoc": "protobuf-compiler"},
)
