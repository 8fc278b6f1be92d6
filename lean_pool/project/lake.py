"""Asks Lake how a project compiles a file, and has it build the imports that are stale."""

import contextlib
import fcntl
import json
import os
import re
import secrets
import subprocess
import tempfile
import threading
import time
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from actors.system import programs
from actors.system.announce import announce
from actors.system.deadline import lock, threads
from actors.system.files import nearest, read_unicode
from actors.system.folders import cache_folder
from actors.system.hashes import file_hash, hash_of
from lean_pool.project import import_cache, lake_output, manifest, modules
from lean_pool.project.built import BuiltModules
from lean_pool.project.elan import Elan
from lean_pool.project.folders import LAKEFILES, lakefile_in
from lean_pool.project.lake_output import SEARCH_PATHS, FileSetup
from lean_pool.project.sandbox import Sandbox
from lean_pool.project.toolchain import confined_environment, lean_environment
from lean_pool.text.header import header_of, imports_of, reads_files
from messages.base import ProofhiveError
from messages.lean import UNNAMED, Source, Workspace

STALE_STATUS = 3
QUIET_S = 5.0
# More stale modules than this, or any of Mathlib's, are built only if the user asks Lake.
MAX_BUILT = 300
# With these in a lakefile, what an import needs does not follow from its source alone.
EXTRA_INPUTS = re.compile(rb"precompile|needs|extraDep")
NEEDS_FETCHING = re.compile(r"cloning|external command '(git|curl)'|package directory not found")
NO_IMPORTS = json.dumps({"imports": [], "isModule": False})


class LakeError(ProofhiveError):
    """`reason` is the sentence without the name of the file that it is about."""

    def __init__(self, file: str, reason: str) -> None:
        super().__init__(f"{file}: {reason}")
        self.reason = reason


class BuildError(LakeError):
    """Lake itself has failed."""


@dataclass(frozen=True)
class Setup:
    workspace: Workspace
    module: str = UNNAMED
    imports: dict[str, Path] = field(default_factory=dict)
    """The modules that the file imports, directly or not, and their `.olean`s."""

    def source(self, path: str, text: str) -> Source:
        """What is known of a text that reads other files may not hold for its next use."""
        own = {"module": self.module, "instance": secrets.token_hex(8) if reads_files(text) else ""}
        return Source(path=path, text=text, workspace=self.workspace, **own)


@contextlib.contextmanager
def _said_if_slow(text: str) -> Iterator[None]:
    timer = threading.Timer(QUIET_S, announce, [text])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _scratch_prefix() -> str:
    """Of the temporary folders that Lake is pointed to, which a sandbox must show it."""
    return f"{tempfile.gettempdir()}/proofhive-lake-"


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more


def _failure(file: str, run: subprocess.CompletedProcess[str]) -> LakeError:
    errors = lake_output.first_errors(run.stderr + run.stdout)
    return BuildError(file, f"Lake could not build its imports: {errors}")


class Lake:
    """One project. Several threads may set up files at once."""

    def __init__(self, workspace: Workspace, sandbox: Sandbox | None = None) -> None:
        self._workspace, self._folder = workspace, Path(workspace.folder)
        self._sandbox = (sandbox or Sandbox()).with_lean(workspace.toolchain)
        self._sandbox = self._sandbox.with_project(self._folder, builds=True)
        self._known: dict[str, str] = {}

    def _environment(self) -> dict[str, str]:
        """Lake may fetch dependencies, so outside a sandbox it gets the user's own variables."""
        toolchain = self._workspace.toolchain
        if self._sandbox.program:
            return confined_environment(toolchain)
        # From 4.31, this brings what is in the artifact cache back into the build folder.
        variables = lean_environment(Path(toolchain.root)) | {"LAKE_RESTORE_ARTIFACTS": "true"}
        if toolchain.elan_name and (elan := Elan.find()):  # They decide where that cache is.
            variables |= {"ELAN_HOME": str(elan.home), "ELAN_TOOLCHAIN": toolchain.elan_name}
        if home := self._workspace.environment.get("HOME"):  # A host's own is a private folder.
            variables["HOME"] = home
        return os.environ | variables

    def _run(self, file: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        scratch = (Path(each).parent for each in arguments if each.startswith(_scratch_prefix()))
        prefix = self._sandbox.writing(*scratch).prefix(self._folder)
        command = [*prefix, f"{self._workspace.toolchain.root}/bin/lake", *arguments]
        try:
            run = programs.run(command, cwd=self._folder, env=self._environment())
        except OSError as error:
            raise LakeError(file, f"it needs `lake`, which cannot be run: {error}.") from error
        if prefix and run.returncode and NEEDS_FETCHING.search(run.stderr):
            why = "Lake cannot fetch its dependencies from inside the sandbox"
            raise LakeError(file, f"{why}; run `lake build` in {self._folder} first.")
        return run

    @contextlib.contextmanager
    def _locked(self, how: int) -> Iterator[None]:
        """Two Lakes that build at once would spoil each other's work."""
        path = cache_folder() / "locks" / hash_of(str(self._folder))
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as file:
            lock(file, how)
            yield

    def _place(self, *question: object) -> Path:
        """Of an answer that holds until the configuration changes."""
        files = [file_hash(self._folder / name) for name in (*LAKEFILES, "lake-manifest.json")]
        inherited = [os.environ.get(name) for name in SEARCH_PATHS]
        where = str(self._folder), self._workspace.toolchain, bool(self._sandbox.program)
        key = hash_of(*question, where, files, inherited)
        return cache_folder() / "lake" / key

    def _remembered(self, question: str, ask: Callable[[], str]) -> str:
        """Lake can take a second to start, so its answer is kept."""
        if question not in self._known:
            with self._locked(fcntl.LOCK_EX):
                if not self._place(question).exists():
                    answer = ask()  # This may write the manifest, and so change the place.
                    import_cache.write_whole(self._place(question), answer)
                self._known[question] = self._place(question).read_text(encoding="utf-8")
        return self._known[question]

    def _search_paths(self, file: str) -> dict[str, str]:
        def ask() -> str:
            if (run := self._run(file, "env")).returncode:
                raise _failure(file, run)
            return json.dumps(lake_output.search_paths(run.stdout))

        paths = json.loads(self._remembered("env", ask))
        folder = self._usable(str(self._folder))
        return {
            name: lake_output.absolute(self._usable(path), folder) for name, path in paths.items()
        }

    def _usable(self, path: str) -> str:
        """A search path cannot hold a `:`, so a folder that has one is reached through a link."""
        if os.pathsep not in str(self._folder):
            return path
        folder = next(f for f in (self._folder, *self._folder.parents) if os.pathsep in f.name)
        return path.replace(str(folder), str(import_cache.alias(folder)))

    def _config(self, file: str) -> dict[str, Any]:
        """As far as it gives arguments to `lean`, which `setup-file` does not report."""

        def translate() -> str:
            with tempfile.TemporaryDirectory(prefix=_scratch_prefix()) as scratch:
                out = Path(scratch, "lakefile.toml")
                self._run(file, "translate-config", "toml", str(out))
                return out.read_text(encoding="utf-8") if out.exists() else ""

        path = lakefile_in(self._folder)
        assert path
        text = path.read_text(encoding="utf-8", errors="replace")
        if "LeanArgs" not in text:
            return {}
        with contextlib.suppress(tomllib.TOMLDecodeError):
            toml = text if path.suffix == ".toml" else self._remembered("config", translate)
            if config := tomllib.loads(toml):
                return config
        why = f"Lake cannot tell the `moreLeanArgs` in {path}; give them as `leanOptions`."
        raise LakeError(file, why)

    def _ask(self, file: str, path: Path, imports: Sequence[str], *flags: str) -> FileSetup | str:
        """Or what Lake printed, if `--no-build` met something stale."""

        def ask(*more: str) -> FileSetup | str:
            run = self._run(file, "setup-file", str(path), *more, *flags)
            if run.returncode == STALE_STATUS:
                return run.stderr + run.stdout
            if run.returncode:
                raise _failure(file, run)
            try:
                return lake_output.file_setup(json.loads(run.stdout.strip().split("\n")[-1]))
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                why = f"this Lake's `setup-file` has a form that proofhive does not know ({error})."
                raise LakeError(file, why) from error

        answer = ask()
        # Up to 4.19, Lake looks only at the imports that it is given.
        return (
            ask(*imports) if isinstance(answer, FileSetup) and answer.artifacts is None else answer
        )

    def _built(self, file: str) -> BuiltModules:
        paths = self._search_paths(file)
        libraries, roots = (paths.get(name, "").split(os.pathsep) for name in SEARCH_PATHS[:2])
        lakefiles = filter(None, (nearest(Path(root), *LAKEFILES) for root in roots))
        return BuiltModules(self._place("built", *map(file_hash, lakefiles)), roots, libraries)

    def _recalled(self, file: str, path: Path, imports: Sequence[str]) -> FileSetup | None:
        """If the imports are known to be up to date, Lake is asked only about the file itself."""
        core = [f"{self._workspace.toolchain.root}/lib/lean"]
        others = [name for name in imports if not modules.locate(name, ".olean", core)]
        if not others or not (built := self._built(file)).record.exists():
            return None
        with threads(1) as thread, contextlib.suppress(LakeError):
            asking = thread.submit(self._ask, file, path, (), NO_IMPORTS, "--no-build")
            artifacts, own = built.recall(others), asking.result()
            if artifacts and isinstance(own, FileSetup) and own.module not in artifacts:
                return replace(own, artifacts=artifacts)
        return None

    def _remember(self, file: str, imports: Sequence[str], answer: FileSetup, since: int) -> None:
        """Only a Lake that names the artifacts also takes a header in place of the file's own."""
        lakefile = nearest(self._folder, *LAKEFILES)
        is_plain = lakefile and not EXTRA_INPUTS.search(lakefile.read_bytes())
        if is_plain and answer.artifacts and not answer.dynlibs and not answer.plugins:
            self._built(file).remember(imports, answer.artifacts, since)

    def _build(self, file: str, path: Path, imports: Sequence[str], output: str) -> FileSetup:
        paths = {name: value.split(os.pathsep) for name, value in self._search_paths(file).items()}
        sources = modules.closure(imports, paths.get("LEAN_SRC_PATH", ()))

        def looks_stale(name: str) -> bool:
            olean = modules.locate(name, ".olean", paths.get("LEAN_PATH", ()))
            return not olean or olean.stat().st_mtime_ns < sources[name].stamp[1]

        named = [name for name in lake_output.named_as_stale(output) if name in sources]
        stale = modules.dependents(sources, named or list(filter(looks_stale, sources)))
        if mathlib := [name for name in stale if name.partition(".")[0] == "Mathlib"]:
            raise LakeError(
                file,
                f"it imports parts of Mathlib that are stale or not built ({_listed(mathlib)}), "
                f"which could take hours to build. Run `lake exe cache get` in {self._folder}, "
                "and then `lake build` if you have changed Mathlib itself.",
            )
        if len(stale) > MAX_BUILT:
            raise LakeError(
                file,
                f"{len(stale):,} of its imports are stale or not built ({_listed(stale)}), which "
                f"is more than the {MAX_BUILT} that proofhive builds unasked. Run `lake build` in "
                f"{self._folder}, after `lake exe cache get` if the project has a cache.",
            )
        what = f": {_listed(stale)}" if stale else ""
        with _said_if_slow(f"Waiting for Lake to build the imports of {file}{what}."):
            answer = self._ask(file, path, imports)
        if isinstance(answer, str):
            raise LakeError(file, "Lake could not build its imports.")
        return answer

    def _described(self, file: str, answer: FileSetup, path: Path, text: str, pin: bool) -> Setup:
        paths = self._search_paths(file)
        libraries, roots = (paths.get(name, "").split(os.pathsep) for name in SEARCH_PATHS[:2])
        artifacts = dict(answer.artifacts or {})
        if os.pathsep in str(self._folder):
            artifacts = {m: [Path(self._usable(str(f))) for f in fs] for m, fs in artifacts.items()}
        if answer.artifacts is None or answer.is_module:  # Lake leaves out private imports.
            for name in modules.closure(imports_of(text), roots).keys() - artifacts.keys():
                if olean := modules.locate(name, ".olean", libraries):
                    artifacts[name] = [olean]
        module = answer.module
        if answer.artifacts is None:
            module = modules.name_of(Path(self._usable(str(path))), roots) or UNNAMED
        own = self._usable(str(self._folder)) if pin else None
        arranged = import_cache.arrange(artifacts, libraries, own)
        given = lake_output.lean_arguments(self._config(file), module)
        changes = {
            "environment": self._workspace.environment | paths | {"LEAN_PATH": arranged.path},
            "options": tuple((given.options | answer.options).items()),
            "dynlibs": (*given.dynlibs, *(str(self._folder / each) for each in answer.dynlibs)),
            "plugins": (*given.plugins, *(str(self._folder / each) for each in answer.plugins)),
            "arguments": tuple(given.others),
            "imports": arranged.listing,
            "imports_mb": arranged.size_mb,
        }
        imports = {name: parts[0] for name, parts in artifacts.items()}
        return Setup(self._workspace.model_copy(update=changes), module, imports)

    def own_roots(self, file: str, *, without_packages: bool = False) -> list[str]:
        """The folders of the project's sources, without those of the packages that it fetched.

        `without_packages` leaves out those that it requires by their path too.
        """
        roots = self._search_paths(file).get("LEAN_SRC_PATH", "").split(os.pathsep)
        fetched = self._usable(str(self._folder / ".lake"))
        core = self._workspace.toolchain.root
        own = [root for root in roots if root and not root.startswith((fetched, core))]
        listing = self._folder / manifest.MANIFEST
        required = (
            manifest.packages(read_unicode(listing))
            if without_packages and listing.exists()
            else []
        )
        folders = [(self._folder / package.folder).resolve() for package in required]
        folders = [
            folder for folder in folders if not self._folder.resolve().is_relative_to(folder)
        ]
        return [root for root in own if not any(map(Path(root).resolve().is_relative_to, folders))]

    def setup_with(
        self,
        file: str,
        path: Path,
        text: str,
        compiled: Mapping[str, list[Path]],
        others: Sequence[str],
    ) -> Setup:
        """For a file that imports modules `compiled` elsewhere, and `others` that Lake builds."""
        built = self.setup(file, "\n".join(f"import {name}" for name in others), pin=False)
        with self._locked(fcntl.LOCK_SH):
            own = self._ask(file, path, (), NO_IMPORTS, "--no-build")
        if isinstance(own, str) or own.artifacts is None:
            why = "so it can be checked only once that is repaired and written"
            raise LakeError(
                file, f"it imports {next(iter(compiled), file)}, which has errors, {why}."
            )
        artifacts = {name: [olean] for name, olean in built.imports.items()} | dict(compiled)
        return self._described(file, replace(own, artifacts=artifacts), path, text, pin=True)

    def setup_as(self, file: str, path: Path, text: str, *, pin: bool) -> Setup:
        """Lake reads a file's imports from the disk, and unsaved text may have others."""
        saved = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else None
        if saved is not None and header_of(saved) == header_of(text):
            return self.setup(file, path, pin=pin)
        with contextlib.suppress(LakeError):
            if saved is not None:
                return self.setup_with(file, path, text, {}, imports_of(text))
        return self.setup(file, header_of(text), pin=pin)

    def setup(self, file: str, subject: Path | str, *, pin: bool) -> Setup:
        """A text in place of a path is a file that is no module of the project."""
        if isinstance(subject, str):
            with tempfile.TemporaryDirectory(prefix=_scratch_prefix()) as scratch:
                (path := Path(scratch, "Header.lean")).write_text(f"{subject}\n", encoding="utf-8")
                return self.setup(file, path, pin=pin)
        text = subject.read_text(encoding="utf-8", errors="replace") if subject.exists() else ""
        imports = imports_of(text)
        with _said_if_slow(f"Waiting for Lake to read the project in {self._folder}."):
            self._search_paths(file)
            self._config(file)
        with self._locked(fcntl.LOCK_SH):
            if recalled := self._recalled(file, subject, imports):
                return self._described(file, recalled, subject, text, pin)
            asked_at = time.time_ns()
            answer = self._ask(file, subject, imports, "--no-build")
            if isinstance(answer, FileSetup):
                self._remember(file, imports, answer, asked_at)
                return self._described(file, answer, subject, text, pin)
        with self._locked(fcntl.LOCK_EX):
            built = self._build(file, subject, imports, answer)
            return self._described(file, built, subject, text, pin)
