"""Reads what Lake says about a file and a project, in the forms of every release. Pure."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from messages.lean import UNNAMED

# These change how fast Lean runs, or how large its files are, but not what it accepts.
HARMLESS = ("-j", "--threads", "-q", "--quiet")
SEARCH_PATHS = ("LEAN_PATH", "LEAN_SRC_PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


@dataclass(frozen=True)
class FileSetup:
    """The answer of `lake setup-file`."""

    module: str
    is_module: bool
    options: dict[str, str]
    dynlibs: tuple[str, ...]
    plugins: tuple[str, ...]
    artifacts: dict[str, list[Path]] | None
    """Each import's compiled files, its `.olean` first. Lake names them from 4.22 on."""


@dataclass
class LeanArguments:
    """What a project's `moreLeanArgs` and `weakLeanArgs` say."""

    options: dict[str, str] = field(default_factory=dict)
    dynlibs: list[str] = field(default_factory=list)
    plugins: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)


def _options(given: Mapping[str, Any]) -> dict[str, str]:
    return {k: value if isinstance(value, str) else json.dumps(value) for k, value in given.items()}


def _files(artifacts: Any) -> list[Path]:
    if isinstance(artifacts, str):
        return [Path(artifacts)]
    return [file for each in artifacts for file in _files(each)]


def _plugin(given: Any) -> str:
    if isinstance(given, str):
        return given
    function = given.get("initFn")
    return f"{given['path']}={function}" if function else str(given["path"])


def file_setup(answer: Any) -> FileSetup:
    """Raises ValueError for a form that no known Lake gives, so that no option is lost unseen."""
    if isinstance(answer, dict) and "paths" in answer:  # Up to 4.21.
        paths, options = answer["paths"], _options(answer.get("setupOptions", {}))
        plugins = tuple(paths.get("pluginPaths", ()))
        dynlibs = tuple(paths.get("loadDynlibPaths", ()))
        return FileSetup(UNNAMED, False, options, dynlibs, plugins, None)
    if not isinstance(answer, dict) or "options" not in answer:
        raise ValueError("it lists no options")
    name, artifacts = answer.get("name", "_unknown"), answer.get("importArts")
    return FileSetup(
        module=UNNAMED if name == "_unknown" else name,
        is_module=bool(answer.get("isModule")),
        options=_options(answer["options"]),
        dynlibs=tuple(answer.get("dynlibs", ())),
        plugins=tuple(map(_plugin, answer.get("plugins", ()))),
        artifacts=None if artifacts is None else {m: _files(a) for m, a in artifacts.items()},
    )


def search_paths(printed: str) -> dict[str, str]:
    """From what `lake env` prints."""
    given = dict(line.partition("=")[::2] for line in printed.split("\n"))
    return {name: given[name] for name in SEARCH_PATHS if given.get(name)}


def absolute(search_path: str, project: str) -> str:
    """Before 4.20, Lake gives folders from the project's, such as `././.lake/packages/a/./.`."""
    folders = (Path(project, each) for each in search_path.split(os.pathsep) if each)
    return os.pathsep.join(map(os.path.normpath, folders))


def named_as_stale(output: str) -> list[str]:
    """The modules that `--no-build` stopped at. Older Lakes name none."""
    return list(
        dict.fromkeys(re.findall(r"(?m)^(?:- |\S \[\d+/\d+\] Building )\+?([^\s:]+)", output))
    )


def _holds(library: Mapping[str, Any], module: str) -> bool:
    roots = library.get("roots", [library.get("name", "")])
    globs = library.get("globs", [])
    names = [*roots, *([globs] if isinstance(globs, str) else globs)]
    stems = (re.sub(r"\.[*+]$", "", name) for name in names)
    return any(f"{module}.".startswith(f"{stem}.") for stem in stems)


def _pairs(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each flag that matters with its value, however that is attached; and the others alone."""
    rest = iter(arguments)
    for argument in rest:
        if found := re.fullmatch(
            r"(-D|-j|--threads|--plugin|--load-dynlib)=?(.*)", argument, re.DOTALL
        ):
            yield found[1], found[2] or next(rest, "")
        else:
            yield argument, ""


def lean_arguments(config: Mapping[str, Any], module: str) -> LeanArguments:
    """For one module, from the project's configuration in its TOML form."""
    libraries = [each for each in config.get("lean_lib", ()) if _holds(each, module)]
    programs = [e for e in config.get("lean_exe", ()) if e.get("root", e.get("name")) == module]
    tables = [config, *(programs or libraries)[-1:]]
    listed = [a for key in ("weakLeanArgs", "moreLeanArgs") for t in tables for a in t.get(key, ())]
    found = LeanArguments()
    for flag, value in _pairs(listed):
        if flag == "-D":
            name, _, setting = value.partition("=")
            found.options[name] = setting
        elif flag == "--plugin":
            found.plugins.append(value)
        elif flag == "--load-dynlib":
            found.dynlibs.append(value)
        elif flag not in HARMLESS:
            found.others.append(flag)
    return found


def first_errors(output: str) -> str:
    """What went wrong, on one line."""
    lines = [line.strip() for line in output.split("\n") if line.strip()]
    errors = [line for line in lines if "error" in line and not line.startswith("trace:")]
    return " ".join((errors or lines)[:2])


def unknown_module(output: str) -> str | None:
    """A target of `lake build` that is in none of the project's libraries."""
    found = re.search(r"(?m)^error: unknown module [`'](.+)[`']$", output)
    return found[1] if found else None


def failed_targets(output: str) -> dict[str, str]:
    """By module, what `lake build` said of its failure."""
    sections = re.split(r"(?m)^(?=\S \[\d+/\d+\] |Some (?:required )?\w+ logged failures)", output)
    heads = (re.match(r"✖ \S+ \w+ (.+?)(?::\w+)?(?: \([\d.]+m?s\))?\n", each) for each in sections)
    return {head[1]: head.string[head.end() :] for head in heads if head}


def lean_errors(output: str) -> list[tuple[int, int, str]]:
    """The line, column and text of each error, as Lean prints them or as Lake passes them on."""
    place = r".*?\.lean:(\d+):(\d+): "
    messages = re.split(r"(?m)^(?=(?:error|warning|info|trace): |.*?\.lean:\d+:\d+: )", output)
    forms = rf"(?:error: {place}|{place}error(?:\(\S+\))?: )([\s\S]*)"
    found = (re.match(forms, message) for message in messages)
    return [(int(m[1] or m[3]), int(m[2] or m[4]), m[5].strip()) for m in found if m]
