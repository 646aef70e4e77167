workspace(name = "goodputsim")

load("//tools/build:deps.bzl", "goodputsim_dependencies")

goodputsim_dependencies()
