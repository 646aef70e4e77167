"""A precompiled header for g++, which spends most of a build on the libraries' headers."""

def _precompiled_header_impl(ctx):
    toolchain = ctx.attr._toolchain[cc_common.CcToolchainInfo]
    features = cc_common.configure_features(
        ctx = ctx,
        cc_toolchain = toolchain,
        requested_features = ctx.features,
        unsupported_features = ctx.disabled_features,
    )
    header = ctx.actions.declare_file(ctx.label.name + ".h")
    ctx.actions.expand_template(template = ctx.file.src, output = header, substitutions = {})
    outputs = [header]

    # From a folder NAME.h.gch, g++ takes the variant that fits its flags, and else the plain text.
    for variant, flags in ctx.attr.variants.items():
        output = ctx.actions.declare_file("{}.gch/{}".format(header.basename, variant))
        variables = cc_common.create_compile_variables(
            feature_configuration = features,
            cc_toolchain = toolchain,
            user_compile_flags = ctx.fragments.cpp.copts + flags,
            use_pic = toolchain.needs_pic_for_dynamic_libraries(feature_configuration = features) and
                      ctx.var["COMPILATION_MODE"] != "opt",
        )
        ctx.actions.run(
            executable = toolchain.compiler_executable,
            arguments = cc_common.get_memory_inefficient_command_line(
                feature_configuration = features,
                action_name = "c++-compile",
                variables = variables,
            ) + ["-x", "c++-header", header.path, "-o", output.path],
            inputs = depset([header], transitive = [toolchain.all_files]),
            outputs = [output],
            mnemonic = "Precompile",
            use_default_shell_env = True,
        )
        outputs.append(output)
    return [CcInfo(compilation_context = cc_common.create_compilation_context(
        headers = depset(outputs),
    ))]

precompiled_header = rule(
    implementation = _precompiled_header_impl,
    attrs = {
        "src": attr.label(allow_single_file = True),
        "variants": attr.string_list_dict(doc = "The further compiler flags of each variant."),
        "_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = ["@bazel_tools//tools/cpp:toolchain_type"],
)
