"""The project's build macros."""

# No fused multiply-add, so that results are the same bytes on every processor.
COPTS = ["-std=c++20", "-ffp-contract=off"]

UNOPTIMISED = ["-O0", "-U_FORTIFY_SOURCE"]

def _if_cold(values, otherwise = []):
    return select({"//tools/build:cold": values, "//conditions:default": otherwise})

_PRECOMPILED_COPTS = _if_cold(["-include", "tools/build/precompiled.h"])
_PRECOMPILED_DEPS = _if_cold(["//tools/build:precompiled"])

def _compile(rule, name, srcs, deps, copts = [], **kwargs):
    """Compiles each of srcs alone, or under --config=cold all of them as one file.

    Most of a cold build goes into the libraries' headers, which are so parsed once per target.
    Names in anonymous namespaces must therefore be unique within a target.
    """
    lines = " ".join(["'#include \"{}/{}\"'".format(native.package_name(), src) for src in srcs])
    native.genrule(
        name = name + "_unity",
        outs = [name + "_unity.cc"],
        cmd = "printf '%s\\n' {} >$@".format(lines),
    )
    native.cc_library(name = name + "_parts", textual_hdrs = srcs)
    rule(
        name = name,
        srcs = _if_cold([name + "_unity.cc"], srcs),
        copts = COPTS + copts + _PRECOMPILED_COPTS,
        deps = deps + _if_cold([name + "_parts"]) + _PRECOMPILED_DEPS,
        **kwargs
    )

def _layer_visibility():
    layer = native.package_name().split("/")[0]
    return ["//:{}_and_above".format("tools" if layer in ["bench", "tests"] else layer)]

def goodput_library(name, deps = [], files = None, visibility = None, **kwargs):
    """A library, visible to its own layer and those above.

    Args:
      name: the library to define.
      deps: its dependencies.
      files: its sources, without .h and .cc. By default, all of the folder's that no library above
        it in the BUILD file has taken.
      visibility: for a library that is seen further.
      **kwargs: for cc_library.
    """
    taken = ["*_test.cc", "*_main.cc"]
    for rule in native.existing_rules().values():
        taken += [tag[len("files="):] + ".*" for tag in rule["tags"] if tag.startswith("files=")]
    _compile(
        native.cc_library,
        name,
        native.glob([file + ".cc" for file in files or ["*"]], exclude = taken),
        deps,
        hdrs = native.glob([file + ".h" for file in files or ["*"]], exclude = taken),
        linkstatic = True,
        tags = ["files=" + file for file in files or []],
        visibility = visibility or _layer_visibility(),
        **kwargs
    )

def goodput_binary(name, srcs, deps = [], **kwargs):
    """A program."""
    native.cc_binary(name = name, srcs = srcs, copts = COPTS, deps = deps, **kwargs)

def goodput_test(name, deps = [], srcs = None, **kwargs):
    """One GoogleTest program from the folder's *_test.cc files, which compile unoptimised."""
    srcs = srcs or native.glob(["*_test.cc"])
    _compile(native.cc_test, name, srcs, deps + ["@system//:gtest_main"], UNOPTIMISED, **kwargs)

def _full_label(label):
    return label if ":" in label else label + ":" + label.split("/")[-1]

def goodput_protos(name, deps = []):
    """Compiles the folder's .proto files with the system protoc.

    Args:
      name: the library to define.
      deps: other goodput_protos libraries whose files these import.
    """
    srcs = native.glob(["*.proto"])
    stems = [src[:-len(".proto")] for src in srcs]
    native.filegroup(
        name = name + "_protos",
        srcs = srcs + [_full_label(dep) + "_protos" for dep in deps],
        visibility = _layer_visibility(),
    )
    native.genrule(
        name = name + "_gen",
        srcs = [name + "_protos"] + srcs[:1],
        outs = [stem + suffix for stem in stems for suffix in [".pb.cc", ".pb.h"]],
        # Run from the repository's root, which is external/NAME in a dependent workspace.
        cmd = "root=$$(dirname $(location {})); root=$${{root%{}}}; ".format(srcs[0], native.package_name()) +
              "$(location @system//:protoc) -I./$$root -I/usr/include --cpp_out=$(GENDIR)/$$root " +
              " ".join(["./$${{root}}{}/{}".format(native.package_name(), src) for src in srcs]),
        tools = ["@system//:protoc"],
    )
    native.cc_library(
        name = name,
        srcs = [stem + ".pb.cc" for stem in stems],
        hdrs = [stem + ".pb.h" for stem in stems],
        copts = COPTS + _PRECOMPILED_COPTS,
        deps = deps + ["@system//:protobuf"] + _PRECOMPILED_DEPS,
        linkstatic = True,
        visibility = _layer_visibility(),
    )

def goodput_embed(name, srcs, function):
    """Defines `function()` in <name>.h: the contents of srcs, by path within this folder."""
    script = Label("//tools/build:embed.sh")
    native.genrule(
        name = name + "_gen",
        srcs = srcs,
        outs = [name + ".h", name + ".cc"],
        cmd = "$(location {}) {} {} $(OUTS) $(SRCS)".format(script, function, native.package_name()),
        tools = [script],
    )
    native.cc_library(
        name = name,
        srcs = [name + ".cc"],
        hdrs = [name + ".h"],
        copts = COPTS,
        deps = ["@system//:absl"],
        linkstatic = True,
        visibility = _layer_visibility(),
    )

def goodput_fuzzers(name, deps = []):
    """One libFuzzer program for each *_fuzzer.cc of the folder. tests/fuzz/run builds them."""
    programs = [src[:-len(".cc")] for src in native.glob(["*_fuzzer.cc"])]
    for program in programs:
        native.cc_binary(
            name = program,
            srcs = [program + ".cc"],
            copts = COPTS,
            linkopts = ["-fsanitize=fuzzer"],
            tags = ["manual", "fuzzer"],
            deps = deps,
        )
    native.filegroup(name = name, srcs = programs, tags = ["manual"])

def goodput_script_test(name, script, data = [], args = [], **kwargs):
    """A script that tests the program, whose path is its first argument."""
    program = "//tools:goodputsim"
    native.sh_test(
        name = name,
        srcs = [script],
        args = ["$(location {})".format(program)] + args,
        data = data + [program],
        **kwargs
    )
