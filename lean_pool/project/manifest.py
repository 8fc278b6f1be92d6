"""Where a Lake project's dependencies are, read without running Lake or its lakefile. Pure."""

import json
import posixpath
import re
from dataclasses import dataclass
from typing import Any

MANIFEST = "lake-manifest.json"
PACKAGES = ".lake/packages"


@dataclass(frozen=True)
class Package:
    name: str
    folder: str
    """From the project's: a git dependency's clone, or a path dependency's own folder."""
    revision: str = ""
    """Of a git dependency."""
    subfolder: str = ""


def _parsed(manifest: str) -> dict[str, Any]:
    """One that cannot be read is left for Lake to object to."""
    try:
        parsed = json.loads(manifest)
        names = [
            each["name"] + each["rev" if each["type"] == "git" else "dir"]
            for each in parsed["packages"]
        ]
    except (ValueError, KeyError, TypeError):
        return {}
    return parsed if names else {}


def _package(entry: dict[str, Any], clones: str) -> Package:
    name = entry["name"].replace("«", "").replace("»", "")
    if entry["type"] != "git":
        return Package(name, posixpath.normpath(entry["dir"]))
    folder = posixpath.normpath(f"{clones}/{name}")
    return Package(name, folder, entry["rev"], str(entry.get("subDir") or ""))


def packages(manifest: str) -> list[Package]:
    parsed = _parsed(manifest)
    clones = str(parsed.get("packagesDir") or PACKAGES)
    return [_package(entry, clones) for entry in parsed.get("packages", ())]


def without_git(manifest: str, folders: dict[str, str]) -> str:
    """With each git dependency as a path, so that Lake neither fetches nor deletes a clone.

    `folders` has those that are not in their usual place, by name.
    """
    if not (parsed := _parsed(manifest)):
        return manifest
    for entry, package in zip(parsed["packages"], packages(manifest), strict=True):
        if package.revision:
            folder = folders.get(package.name, package.folder)
            entry.update(type="path", dir=posixpath.normpath(f"{folder}/{package.subfolder}"))
    return json.dumps(parsed)


def quoted_paths(lakefile: str) -> list[str]:
    """Its texts that may name a folder, such as a dependency's or a `srcDir`."""
    joined = re.sub(r'"\s*/\s*"', "/", lakefile)
    found = (a or b for a, b in re.findall(r""""([^"\n]+)"|'([^'\n]+)'""", joined))
    return list(dict.fromkeys(posixpath.normpath(path) for path in found if "\0" not in path))
