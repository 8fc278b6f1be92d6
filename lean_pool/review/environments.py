"""Gives each version of a project its own Lean and dependencies, and says where it cannot."""

import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from lean_pool.project import manifest
from lean_pool.project.toolchain import find_toolchain
from lean_pool.review.findings import Findings
from lean_pool.review.trees import Tree, at_commit, is_below
from lean_pool.review.versions import TOOLCHAIN, Version
from messages.base import ProofhiveError
from messages.lean import Toolchain


class Environments(NamedTuple):
    base: tuple[Version, Toolchain]
    branch: tuple[Version, Toolchain]


def _clones(version: Version) -> dict[str, manifest.Package]:
    return {each.name: each for each in manifest.packages(version.manifest) if each.revision}


def _with_clones(version: Version) -> Version:
    """With the files of each git dependency at the revision that this version pins."""
    tree = version.tree
    for package in _clones(version).values():
        folder = Path(os.path.normpath(f"{version.folder}/{package.folder}"))
        if package.name == "mathlib":
            raise ProofhiveError("building Mathlib for each would take hours")
        if not (folder / ".git").exists() or not is_below(str(folder), version.folder):
            raise ProofhiveError(f"{package.name} has not been fetched")
        try:
            tree |= at_commit(folder, package.revision, version.contents)
        except ProofhiveError as error:
            why = f"the clone of {package.name} lacks {package.revision[:12]}"
            raise ProofhiveError(why) from error
    return version.with_tree(Tree(tree.files, version.tree.unknown))


def _dependencies(base: Version, branch: Version, findings: Findings) -> tuple[Version, Version]:
    old, new = _clones(base), _clones(branch)
    moved = [name for name in new if name in old and old[name].revision != new[name].revision]
    try:
        return (_with_clones(base), _with_clones(branch)) if moved else (base, branch)
    except ProofhiveError as error:
        why = f"both versions were read against the clones that are here, since {error}"
        message = f"what the new revision of {', '.join(moved)} changes could not be checked: {why}"
        findings.note(f"{branch.folder}/{manifest.MANIFEST}", message)
        return base, branch


def _toolchains(
    base: Version, branch: Version, findings: Findings, *, is_confined: bool
) -> tuple[Toolchain, Toolchain]:
    old, new = (" ".join(each.text(each.toolchain_file).split()) for each in (base, branch))
    folder = Path(branch.folder)
    own = earlier = find_toolchain(folder, is_trusted=old == new or not is_confined)
    if old == new:
        return own, own
    instead = ""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, TOOLCHAIN).write_text(old)
        try:
            if base.outside:
                raise ProofhiveError("its dependencies are built for just one Lean")
            earlier = find_toolchain(Path(scratch))
        except ProofhiveError:
            instead = f", and the base was read with Lean {own.version}"
    findings.note(
        branch.toolchain_file or base.toolchain_file or str(folder),
        f"Lean has changed from {old or 'the default'} to {new or 'the default'}; what that "
        f"changes inside Lean's own library could not be checked{instead}",
    )
    return earlier, own


def environments(
    base: Version, branch: Version, top: Path, findings: Findings, *, is_confined: bool
) -> Environments:
    """A branch is shown no folder beyond the repository that its base does not depend on too."""
    base, branch = _dependencies(base, branch, findings)
    known = top, Path(branch.folder, manifest.PACKAGES).resolve(), *base.outside.values()
    for named, real in list(branch.outside.items()):
        if not any(map(real.is_relative_to, known)):
            raise ProofhiveError(f"the branch adds a dependency outside the repository, {named}")
    earlier, own = _toolchains(base, branch, findings, is_confined=is_confined)
    return Environments((base, earlier), (branch, own))
