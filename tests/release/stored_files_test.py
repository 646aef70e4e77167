#!/usr/bin/python3
"""Every file that a release wrote opens whole, and all that it lists is still offered.

Each folder beside this script holds the files of one release, and never changes. CHECKS says how
a file is opened, by its name. The program may differ from a release in three ways alone: it may
have other fitted constants, more keys, flags and names, and a later version.
"""

import collections
import csv
import io
import json
import math
import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
import unittest

PROGRAM = os.path.abspath(sys.argv.pop(1))
RELEASES = sorted(filter(pathlib.Path.is_dir, pathlib.Path("tests/release").absolute().iterdir()))
# What a preset decides. Megatron-Core's gradients are fp32, where 0.1.0 wrongly had 16 bits.
FITTED = re.compile(r"\.(kernels|collective_library|framework)\.|\.job\.gradient_precision$")

SMALLEST_SCENARIO = """
cluster: {accelerator: b200, nodes: 2}
job: {model: {layers: 4, hidden: 256, heads: 2, vocab: 1024}, steps: 10}
"""
ONE_CHAKRA_NODE = b"\x11\x08\x01\x18\x04\x52\x0b\x0a\x07num_ops\x48\x01"  # Computes one FLOP.
# What else a scenario must say to make a choice, by a pattern for "PATH=CHOICE". These settings
# come first, and * stands for the section that holds the choice.
COMPANIONS = {
    r"fabric\.kind=explicit": ["*.links=[{from: 'node[0-1]', to: switch}]"],
    r"fabric\.kind=slurm": ["*.file=topology.conf"],
    r"placement\.kind=explicit": ["*.nodes=[1, 0]"],
    r"chakra_options": ["job={chakra: job, model: null}"],
    r"schedule=": ["job.parallelism.pipeline=2", "job.microbatches=4"],
    r"sources\[": ["failures.sources=[{mttf: 1 y, repair: 1 h}]"],
    r"\.distribution=(weibull|lognormal)": ["*.shape=2"],
    r"repair_distribution=(weibull|lognormal)": ["*.repair_shape=2"],
    r"effect=slow": ["*.slowdown=2"],
    r"effect=(link_down|flap)": ["*.component=nic"],
    r"map\[": ["failures={example_trace: synthetic-year, map: [{xid: 13, is: crash}]}"],
    r"tiers\[": ["checkpoint.tiers=[{name: second}]"],
    r"peers=": ["*.mode=peer_memory"],
}
# Sections that repeat another, and short forms whose choices are also tried in full.
REPEATED = re.compile(r"policies|mixed_nodes|(sources|map|tiers)\.|(extends|fabric|placement)$")


def require(condition, message):
    if not condition:
        raise AssertionError(message)


def attempt(*words):
    return subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True)


def output_of(*words):
    done = attempt(*words)
    require(done.returncode == 0, f"{words} exits with {done.returncode}: {done.stderr}")
    return done.stdout


def json_of(*words):
    return json.loads(output_of(*words, "--json"))


def read_json(path):
    return json.loads(path.read_text())


def leaves(value, path=""):
    """Pairs such as (".run.causes[0].name", "host"). An empty list or map is a leaf too."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from leaves(item, f"{path}.{key}")
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from leaves(item, f"{path}[{index}]")
    else:
        yield path, value


def kind_of(value):
    return float if type(value) is int else type(value)


def differences(stored, now, path=""):
    """The paths at which `now` lacks or changes something stored, and how. It may add keys."""
    if kind_of(stored) is not kind_of(now):
        yield path, f"was {stored!r}, is {now!r}"
    elif isinstance(stored, dict):
        for key, value in stored.items():
            if key in now:
                yield from differences(value, now[key], f"{path}.{key}")
            else:
                yield f"{path}.{key}", "is gone"
    elif isinstance(stored, list):
        if len(stored) != len(now):
            yield path, f"had {len(stored)} items, has {len(now)}"
        for index, pair in enumerate(zip(stored, now)):
            yield from differences(*pair, f"{path}[{index}]")
    elif not (math.isclose(stored, now) if kind_of(stored) is float else stored == now):
        yield path, f"was {stored!r}, is {now!r}"


def require_same(stored, now, may_differ=lambda path: False):
    """Numbers agree to one part in 1e9, which is the default of math.isclose."""
    found = [f"{path} {how}" for path, how in differences(stored, now) if not may_differ(path)]
    require(not found, "\n".join(found))


def keys_of(value, path=""):
    """Every key at any depth, with the kind of its value. The maps in a list are pooled."""
    keys = {(path, kind_of(value).__name__)}
    if isinstance(value, dict):
        keys.update(*(keys_of(item, f"{path}.{key}") for key, item in value.items()))
    elif isinstance(value, list):
        keys.update(*(keys_of(item, path + "[]") for item in value if isinstance(item, dict)))
    return keys


def rows_of(text):
    def cell(word):
        return float(word) if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", word) else word

    rows = csv.DictReader(io.StringIO(text))
    return [{column: cell(word) for column, word in row.items()} for row in rows]


def numbers_of(version):
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


# Scenarios and results.


def require_same_result(stored, now, may_differ=lambda path: False):
    """The same keys and scenario. With a measured step no constant counts, so the same figures."""
    # A fitted fraction may change its kind, since it is printed as "99%" or as 1.
    gone = [key for key in keys_of(stored) - keys_of(now) if not FITTED.search(key[0])]
    gone += {path for path, _ in keys_of(stored)} - {path for path, _ in keys_of(now)}
    require(not gone, f"keys are gone, or hold another kind of value: {gone}")
    require(numbers_of(now["version"]) >= numbers_of(stored["version"]), "the version went down")
    require(now["format"] >= stored["format"], "the format went down")
    kept = stored.keys() if "step_time" in stored["scenario"]["job"] else ["scenario", "ranks"]
    require_same(
        {key: stored[key] for key in kept},
        now,
        lambda path: path in (".version", ".format", ".scenario.format") or may_differ(path),
    )


def check_result(file):
    stored = read_json(file)
    # A result holds its fitted constants, and the scenario that gave it takes today's.
    require_same_result(stored, json_of("run", file))
    scenario = file.name.replace(".result.json", ".yaml")
    require_same_result(stored, json_of("run", scenario), FITTED.search)


def require_values_arrive(file, section):
    """Each `key: value` of a file that the program wrote is in the resolved section."""
    text = re.sub(r"#.*|(?m:^format:.*)", "", file.read_text())
    written = collections.Counter()
    for key, items, value in re.findall(r"(\w+): (?:\[(.*?)\]|([^{\n][^,}\n]*))", text):
        written.update((key, item) for item in (items.split(", ") if items else [value]))
    resolved = collections.Counter(
        (re.findall(r"\.(\w+)", path)[-1], value if isinstance(value, str) else json.dumps(value))
        for path, value in leaves(section)
    )
    require(written, "it holds no values")
    require(not written - resolved, f"these did not arrive: {list(written - resolved)}")


def check_scenario(file):
    stored = read_json(file.with_suffix(".result.json"))["scenario"]
    require_same(
        stored, json_of("check", file), lambda path: path == ".format" or FITTED.search(path)
    )


def check_plan(file):
    require_values_arrive(file, json_of("run", file)["scenario"])


def check_calibration(file):
    pathlib.Path("user.yaml").write_text(f"extends: {file}\njob: {{model: llama3-8b}}\n")
    require_values_arrive(file, json_of("run", "user.yaml")["scenario"])


def check_fitted_failures(file):
    pathlib.Path("user.yaml").write_text(f"{SMALLEST_SCENARIO}failures: {{extends: {file}}}\n")
    require_values_arrive(file, json_of("run", "user.yaml")["scenario"]["failures"])


def check_event_log(file):
    stored = rows_of(file.read_text())
    output_of("run", "measured_step.yaml", "--events", "again.csv")
    require_same(stored, rows_of(pathlib.Path("again.csv").read_text()))

    run = read_json(pathlib.Path("measured_step.result.json"))["run"]
    figures = {key: run[key] for key in ["wall_time_s", "interruptions", "breakdown_s", "causes"]}
    require_same(figures, json_of("replay", "measured_step.yaml", file)["run"])
    faults = sum(cause["faults"] for cause in run["causes"])
    require_same(faults, json_of("fit", file, "--nodes", run["nodes"])["trace"]["used"])


# Sweep folders.


def contents_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def check_sweep_csv(file):
    require_same(rows_of(file.read_text()), rows_of(output_of("sweep", file.stem, "--csv")))


def check_sweep_point(file):
    folder, point = file.parent.parent, read_json(file)
    before = contents_of(folder)
    require_same(point["result"], json_of("sweep", folder)["rows"][point["point"]]["result"])
    require(contents_of(folder) == before, "reading the folder changed it")

    # A figure that no simulation gives shows that the point is read, and not simulated again.
    point["result"]["step"]["time_s"] *= 3
    file.write_text(json.dumps(point))
    require_same(point["result"], json_of("sweep", folder)["rows"][point["point"]]["result"])


def require_no_silent_mix(folder, version, first_point, *words):
    """A sweep that needs a new first point refuses, names the old version, or gives the old one."""
    before = contents_of(folder)
    done = attempt("sweep", *words, "--json")
    if done.returncode != 0:
        require(done.returncode == 2, f"{words} exits with {done.returncode}: {done.stderr}")
        require(contents_of(folder) == before, f"{words} is refused, but changes the folder")
    elif version not in done.stderr:
        found = list(differences(first_point, json.loads(done.stdout)["rows"][0]["result"]))
        require(not found, f"{words} mixes points of {version} with new ones: {found[:3]}")


def start_again(study, folder):
    """Runs the first point of a stored study into a new folder."""
    pathlib.Path("base.json").write_text(json.dumps(study["base"]))
    axes = [f"--vary={axis['path']}={','.join(axis['values'])}" for axis in study["varied"]]
    output_of("sweep", "base.json", *axes, "--shard=1/100", "--out", folder)


def check_sweep_manifest(file):
    folder, manifest = file.parent, read_json(file)
    varied = manifest["study"]["varied"]
    require_same({"keys": [axis["path"] for axis in varied]}, json_of("sweep", folder))

    # The folder as it is, and as an earlier version would have left it: until the version is
    # raised, only the second is old.
    for version in [manifest["version"], "0.0.1"]:
        for words in [["old"], ["old", "--out", "new"], ["new", "--merge", "old"]]:
            for name in ["old", "new"]:
                shutil.rmtree(name, ignore_errors=True)
            old = pathlib.Path(shutil.copytree(folder, "old"))
            for path in old.rglob("*.json"):
                path.write_text(path.read_text().replace(manifest["version"], version))
            first = min(old.glob("points/*"))
            first_point = read_json(first)["result"]
            first.unlink()
            if "--merge" in words:
                start_again(manifest["study"], "new")
            require_no_silent_mix(old, version, first_point, *words)


# What a release offers.


def check_flags(file):
    """The help offers each flag. The release's command_client.py uses each."""
    overview = output_of("--help")
    for command, flags in read_json(file).items():
        require(re.search(rf"^ +{command}\b", overview, re.M), f"--help leaves out {command}")
        gone = set(flags) - set(re.findall(r"--[a-z-]+", output_of(command, "--help")))
        require(not gone, f"{command} --help leaves out {sorted(gone)}")


def check_names(file):
    """The file is what `goodputsim list` printed: a kind, then its names, indented."""
    offered = {(entry["kind"], entry["name"]) for entry in json_of("list")["entries"]}
    kinds = re.findall(r"^(\w+)\n((?:  .*\n)+)", file.read_text(), re.M)
    require(kinds, "it holds no names")
    for kind, lines in kinds:
        for name in re.findall(r"^  (\S+)", lines, re.M):
            require((kind, name) in offered, f"the {kind} {name} is gone")
            output_of("check" if kind == "example" else "show", name)


def forms_of(schema, node, path=""):
    """Pairs of a key's path and one form that its value may take, such as {"type": "integer"}."""
    if "$ref" in node:
        node = schema["definitions"][node["$ref"].split("/")[-1]]
    if "default" in node and path != ".format" and not FITTED.search(path):
        yield path, {"default": node["default"]}
    for choice in node.get("enum", []):
        yield path, {"choice": choice}
    if "const" in node:
        yield path, {"const": node["const"]}
    if "type" in node:
        yield path, node
    for alternative in node.get("anyOf", []):
        yield from forms_of(schema, alternative, path)
    for key, child in node.get("properties", {}).items():
        yield from forms_of(schema, child, f"{path}.{key}")
    if "items" in node:
        yield from forms_of(schema, node["items"], path + "[0]")


def covers(now, released):
    """Whether the form `now` admits every value that the form `released` did."""
    if "type" not in released:
        return now == released

    def lowest(form):
        return form.get("minimum", form.get("exclusiveMinimum", -math.inf)), "minimum" not in form

    return (
        (now.get("type"), released["type"]) in [(released["type"],) * 2, ("number", "integer")]
        and lowest(now) <= lowest(released)
        and now.get("maximum", math.inf) >= released.get("maximum", math.inf)
        and now.get("pattern") in [None, released.get("pattern")]
        and set(now.get("required", [])) <= set(released.get("required", []))
    )


def require_choice_loads(path, choice):
    setting, section = f"{path}={choice}", path.rpartition(".")[0]
    words = [
        "--set=" + companion.replace("*", section)
        for pattern, companions in COMPANIONS.items()
        if re.search(pattern, setting)
        for companion in companions
    ]
    output_of("check", "user.yaml", *words, "--set=" + setting)


def check_schema(file):
    released, schema = read_json(file), json_of("schema")
    offered = collections.defaultdict(list)
    for path, form in forms_of(schema, schema):
        offered[path].append(form)
    forms = list(forms_of(released, released))
    gone = [
        f"{path}: {str(form):.100}"
        for path, form in forms
        if not any(covers(now, form) for now in offered[path])
    ]
    require(not gone, "\n".join(["these are no longer offered:", *gone]))

    pathlib.Path("user.yaml").write_text(SMALLEST_SCENARIO)
    pathlib.Path("job.0.et").write_bytes(ONE_CHAKRA_NODE)
    pathlib.Path("topology.conf").write_text("SwitchName=leaf Nodes=node[0-1]\n")
    for path, form in forms:
        if "choice" in form and not REPEATED.search(path):
            require_choice_loads(path[1:], form["choice"])


def check_readme(file):
    """It is for people, so the program has nothing to open."""
    require(file.read_text().startswith(f"# Release {file.absolute().parent.name}\n"), "its title")


# The first pattern that a file's name matches decides.
CHECKS = {
    "README.md": check_readme,
    "flags.json": check_flags,
    "names.txt": check_names,
    "schema.json": check_schema,
    "calibrated.yaml": check_calibration,
    "fitted_failures.yaml": check_fitted_failures,
    "planned.yaml": check_plan,
    "*.yaml": check_scenario,
    "*.result.json": check_result,
    "events.csv": check_event_log,
    "sweep*.csv": check_sweep_csv,
    "sweep*/manifest.json": check_sweep_manifest,
    "sweep*/points/*.json": check_sweep_point,
}


def files_of(release):
    """Each file's path within the release, and the pattern that decides its check, if any."""
    files = [path.relative_to(release) for path in sorted(release.rglob("*")) if path.is_file()]
    return {file: next(filter(file.match, CHECKS), None) for file in files}


class StoredFilesTest(unittest.TestCase):
    def test_every_release_has_each_kind_of_file(self):
        self.assertTrue(RELEASES)
        for release in RELEASES:
            self.assertEqual(set(CHECKS) - set(files_of(release).values()), set(), release.name)

    def test_every_file_opens_whole(self):
        for release in RELEASES:
            for file, pattern in files_of(release).items():
                with self.subTest(f"{release.name}/{file}"), tempfile.TemporaryDirectory() as top:
                    self.assertIsNotNone(pattern, "no check opens this file")
                    os.chdir(shutil.copytree(release, pathlib.Path(top, release.name)))
                    CHECKS[pattern](file)


if __name__ == "__main__":
    unittest.main()
