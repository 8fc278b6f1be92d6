"""A repository's files at a commit, or as they are on disk, with its submodules' and no links."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from actors.system.git import git, git_output
from messages.base import ProofhiveError

LINK, SUBMODULE, PROGRAM = "120000", "160000", "100755"
MAX_LINK_DEPTH = 8


class File(NamedTuple):
    id: str
    """Equal for equal content. It is git's, unless the file differs from what git has staged."""
    mode: str
    repository: Path
    on_disk: str = ""


def is_below(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def folders_above(path: str) -> Iterator[str]:
    while (parent := posixpath.dirname(path)) != path:
        yield (path := parent)


class Contents:
    """Reads each content once."""

    def __init__(self) -> None:
        self._known: dict[str, bytes] = {}

    def fetch(self, files: Iterable[File]) -> None:
        """Get those that only git has, with one call for each repository."""
        wanted: dict[Path, list[str]] = {}
        for file in files:
            if not file.on_disk and file.id not in self._known:
                wanted.setdefault(file.repository, []).append(file.id)
        for repository, ids in wanted.items():
            given = "".join(f"{each}\n" for each in ids).encode()
            output, at = git_output(repository, "cat-file", "--batch", given=given)[0], 0
            for each in ids:
                start = output.index(b"\n", at) + 1
                if not (size := output[at:start].split()[-1]).isdigit():
                    raise ProofhiveError(f"--changed-since: git does not have the file {each}.")
                self._known[each], at = output[start : start + int(size)], start + int(size) + 1

    def read(self, file: File) -> bytes:
        if file.id not in self._known and file.on_disk:
            self._known[file.id] = Path(file.on_disk).read_bytes()
        self.fetch([file])
        return self._known[file.id]

    def text(self, file: File | None) -> str:
        """As Lean reads it."""
        return self.read(file).decode(errors="replace").replace("\r\n", "\n") if file else ""


@dataclass
class Tree:
    """Each path is absolute, and is where the file would be on disk."""

    files: dict[str, File] = field(default_factory=dict)
    unknown: dict[str, tuple[str, str]] = field(default_factory=dict)
    """What could not be read, each with something that tells its version, and the reason."""

    @cached_property
    def folders(self) -> set[str]:
        parents = {posixpath.dirname(path) for path in self.files}
        return parents.union(*map(folders_above, parents))

    def __or__(self, other: "Tree") -> "Tree":
        return Tree(self.files | other.files, self.unknown | other.unknown)

    def reusing(self, other: "Tree") -> "Tree":
        """With the other's files where they are the same: the disk is quicker than git."""
        same = {
            p: f for p, f in other.files.items() if p in self.files and self.files[p].id == f.id
        }
        return Tree(self.files | same, self.unknown)


def _without_links(tree: Tree, contents: Contents) -> Tree:
    """A link becomes a copy of what it names. One that leaves the tree is not followed."""
    links = {path: file for path, file in tree.files.items() if file.mode == LINK}
    files = {path: file for path, file in tree.files.items() if file.mode != LINK}
    targets = {}
    for path, link in links.items():
        named = Path(path).readlink() if link.on_disk else os.fsdecode(contents.read(link))
        targets[path] = posixpath.normpath(posixpath.join(posixpath.dirname(path), named))
    followed = set()
    for _ in range(MAX_LINK_DEPTH):
        before = len(files)
        for path, target in (each for each in targets.items() if not is_below(*each)):
            found = {path + p[len(target) :]: f for p, f in files.items() if is_below(p, target)}
            files |= found
            followed.update([path] if found else [])
        if len(files) == before:
            break
    why = "it is a link that leads out of the repository"
    return Tree(
        files, tree.unknown | {p: (t, why) for p, t in targets.items() if p not in followed}
    )


def _submodule(folder: str, commit: str, *, on_disk: bool) -> Tree:
    try:
        if os.path.lexists(f"{folder}/.git"):
            return _on_disk(Path(folder)) if on_disk else _committed(Path(folder), commit)
    except ProofhiveError:
        pass
    return Tree(unknown={folder: (commit, f"the submodule's commit {commit[:12]} is not here")})


def _committed(repository: Path, commit: str) -> Tree:
    tree = Tree()
    listed = git(repository, "ls-tree", "-r", "-z", "--end-of-options", commit)
    for entry in listed.split("\0")[:-1]:
        about, _, name = entry.partition("\t")
        mode, _, content = about.split()
        if ".." in name.split("/"):
            continue
        if mode == SUBMODULE:
            tree |= _submodule(f"{repository}/{name}", content, on_disk=False)
        else:
            tree.files[f"{repository}/{name}"] = File(content, mode, repository)
    return tree


def _as_it_is(repository: Path, path: str) -> Tree:
    """For a path that git has not staged as it is."""
    place = Path(path)
    if place.is_symlink():
        return Tree({path: File(path, LINK, repository, path)})
    if place.is_file():
        return Tree(
            {path: File(path, PROGRAM if os.access(path, os.X_OK) else "", repository, path)}
        )
    return _on_disk(place) if os.path.lexists(place / ".git") else Tree()


def _on_disk(repository: Path) -> Tree:
    tree, others = Tree(), ("--modified", "--others", "--exclude-standard", "--exclude=.lake")
    listed, warning = git_output(repository, "ls-files", "-z", *others)
    edited = {f"{repository}/{name.rstrip('/')}" for name in os.fsdecode(listed).split("\0")[:-1]}
    if warning:
        tree.unknown[str(repository)] = warning, f"git could not read all of it ({warning})"
    for entry in git(repository, "ls-files", "--stage", "-v", "-z").split("\0")[:-1]:
        about, _, name = entry.partition("\t")
        (tag, mode, content, _), path = about.split(), f"{repository}/{name}"
        if mode == SUBMODULE:
            tree |= _submodule(path, content, on_disk=True)
            edited.discard(path)
        elif tag != "H" and os.path.lexists(path):  # git was told not to look at it.
            edited.add(path)
        elif path not in edited:
            tree.files[path] = File(content, mode, repository, path if tag == "H" else "")
    for found in (_as_it_is(repository, path) for path in edited):
        tree.files.update(found.files)
        tree.unknown.update(found.unknown)
    return tree


def at_commit(repository: Path, commit: str, contents: Contents) -> Tree:
    return _without_links(_committed(repository, commit), contents)


def on_disk(repository: Path, contents: Contents) -> Tree:
    """With what is not committed yet, but without what git ignores."""
    return _without_links(_on_disk(repository), contents)
