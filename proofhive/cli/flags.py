"""The flags that several commands share. Those of settings are made from their declarations."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from lean_pool.project.sources import MAX_FILE_BYTES, read_text
from messages.base import ProofhiveError
from messages.providers import ADDRESSES
from messages.settings import Group
from proofhive.cli.command import add_json_flag
from proofhive.settings.options import CallOptions, Declaration, checked, declarations
from proofhive.targets.spots import spot_of
from supervisors.teams import spec_of

MODEL_GROUPS = (Group.EFFORT, Group.PARALLEL, Group.PROVIDER, Group.MODEL, Group.BUDGET)
PROVER_GROUPS = (Group.SEARCH, Group.POLICY, Group.LEAN, Group.ROWS, *MODEL_GROUPS)


def _argument(declared: Declaration, default: Any) -> dict[str, Any]:
    if isinstance(default, bool):
        action, start = ("store_false", "do not ") if default else ("store_true", "")
        return {"action": action, "default": None, "help": start + declared.help}
    repeats = declared.is_list or declared.is_table
    note = " (may be repeated)" if repeats else f" (default: {default})" if default else ""
    action = "append" if repeats else "store"
    return {"action": action, "metavar": declared.shown.metavar, "help": declared.help + note}


def add_setting_flags(parser: ArgumentParser, *wanted: Group | str, team: str = "") -> None:
    """For whole groups, or for settings by name. The help has the defaults of `team`."""
    defaults = spec_of(team).defaults if team else {}
    for group in Group:
        section = parser.add_argument_group(group)
        for each in declarations():
            if each.flag and each.shown.group == group and {group, each.name} & {*wanted}:
                default = defaults.get(each.name, each.field.default)
                section.add_argument(each.flag, dest=each.name, **_argument(each, default))


def _role(text: str) -> tuple[str, dict[str, str]]:
    role, equals, model = text.partition("=")
    provider, colon, rest = model.partition(":")
    if not equals or not model:
        raise ProofhiveError(f"--role {text} is not of the form ROLE=[PROVIDER:]ID.")
    if model == "none" or (colon and provider.lower() in ADDRESSES):
        return role, {"provider": provider, "model": rest}
    return role, {"model": model}


def given_options(flags: Namespace) -> dict[str, Any]:
    """As a Python call would pass them. --header is a file, or text where `\\n` breaks a line."""
    names = CallOptions.model_fields
    given = {name: v for name, v in vars(flags).items() if name in names and v is not None}
    if "roles" in given:
        given["roles"] = dict(map(_role, given["roles"]))
    if header := given.get("header"):
        is_file = os.path.isfile(header)  # noqa: PTH113 - Path raises for a long text
        given["header"] = read_text(Path(header)) if is_file else header.replace("\\n", "\n")
    return checked(given, "--<flag>", CallOptions)


def add_job_argument(parser: ArgumentParser) -> None:
    parser.add_argument("job", metavar="JOB", help="an id, or an --out folder")


def add_address_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--address", help="join this Ray cluster: auto, or HOST:PORT")


def add_job_flags(parser: ArgumentParser, *, out: bool = True, write: bool = False) -> None:
    """For a command that runs a job."""
    add = parser.add_argument
    if write:
        add("--write", action="store_true", help="put the proofs into the files")
    if out:
        add("--out", metavar="DIR", help="keep the job's log and results here")
    add_json_flag(parser)
    add("--verbose", action="store_true", help="tell each agent's turn, and any traceback")
    add("--log-format", choices=["text", "json"], default="text", help="for what goes to stderr")
    add_setting_flags(parser, Group.LOGS)
    add_address_flag(parser)


def add_format_flag(parser: ArgumentParser) -> None:
    about = "`github` gives annotations and a step summary, for GitHub Actions"
    parser.add_argument("--format", choices=["text", "github"], default="text", help=about)


def add_proof_job_flags(parser: ArgumentParser) -> None:
    """For `prove`, `repair` and `shorten`."""
    about = "with `-` for PATH: read the text from stdin, in this file's place"
    parser.add_argument("--as", dest="stands_for", metavar="PATH[:LINE]", help=about)
    add_job_flags(parser, write=True)
    add_format_flag(parser)
    parser.add_argument("--exit-zero", action="store_true", help="exit 0 even if holes are left")


def paths_and_unsaved(flags: Namespace, paths: list[str]) -> tuple[list[str], dict[Path, str]]:
    if ("-" in paths) != bool(flags.stands_for):
        raise ProofhiveError("`-` and --as go together: proofhive prove - --as PATH < TEXT.")
    if not flags.stands_for:
        return paths, {}
    if flags.write:
        raise ProofhiveError("Text from stdin is never written; --json gives each `replacement`.")
    text = sys.stdin.buffer.read(MAX_FILE_BYTES + 1).decode(errors="surrogateescape")
    path = spot_of(flags.stands_for, finds_module=True).path.resolve()
    return [flags.stands_for if each == "-" else each for each in paths], {path: text}


def add_unsafe_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--unsafe-no-sandbox", action="store_true", help="run the code with all of your rights"
    )


def add_kernel_job_flags(parser: ArgumentParser, team: str) -> None:
    """For a team whose models write code, and which leaves a notebook."""
    parser.add_argument("-o", "--output", metavar="OUT.ipynb", help="save the notebook here too")
    parser.add_argument("--overwrite", action="store_true", help="even if that file exists")
    parser.add_argument("--python", metavar="PATH", help="run the kernel in this environment")
    add_job_flags(parser)
    add_unsafe_flag(parser)
    add_setting_flags(parser, *MODEL_GROUPS, Group.SANDBOX, team=team)
