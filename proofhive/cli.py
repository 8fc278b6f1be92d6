"""The command line. Each command's code is in `proofhive.commands`, and is loaded on use."""

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

PROVIDERS = "none, openai, anthropic, openrouter, mistral, zai or local"


def _positive(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 4096:
        raise argparse.ArgumentTypeError("should be a whole number from 1 to 4096")
    return int(text)


def _provider_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("provider")
    add = group.add_argument
    add("--provider", metavar="NAME", help=PROVIDERS)
    add("--base-url", metavar="URL", help="the provider's address")
    add("--trust-base-url", action="store_true", help="send your key to a project's base URL")


def _policy_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what a proof may use").add_argument
    add("--ban", action="append", metavar="NAME", help="forbid a lemma")
    add("--allow-native", action="store_true", default=None, help="accept native_decide")


def _team_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--jobs", type=_positive, metavar="N", help="Lean checkers (default: by cores and memory)")
    add("--address", metavar="ADDRESS", help="join this Ray cluster: auto, or HOST:PORT")


def _job_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--write", action="store_true", help="put the proofs into the files")
    add("--json", action="store_true", help="print one object a hole")
    add("--log-format", choices=["text", "json"], default="text", help="for what goes to stderr")
    _team_flags(parser)


def _data_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("data sets").add_argument
    add("--project", metavar="DIR", help="the Lake project that has the rows' imports")
    add("--header", default="", metavar="TEXT", help="or a file: for rows that have none")
    add("--split", metavar="NAME", help="only these rows")


def _prove_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH[:LINE]", help="a file, a folder or a .jsonl data set")
    add("--file", help="the same as a PATH")
    add("--line", type=int, help="with --file, the same as :LINE")
    add("--mode", choices=["autonomous"], help="the only mode")
    _job_flags(parser)
    add("--out", metavar="DIR", help="keep the job's log, results and patch here")
    add("--attempts", type=int, default=1, metavar="K", help="of each row, for pass@k")
    _data_flags(parser)
    _setting_flags(parser)


def _setting_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--timeout", type=float, metavar="SECONDS", help="work a hole (30, or 900 with a model)")
    add("--iterations", type=int, metavar="N", help="rounds of proposing and checking (20)")
    add("--try", dest="tries", action="append", metavar="TACTIC", help="try this first")
    add("--no-search", dest="search", action="store_false", default=None,
        help="only --try and the model propose")  # fmt: skip
    add("--routing", metavar="POLICY", help="designation, phase, round-robin or critic-first")
    add("--memory-mb", type=int, metavar="MB", help="the limit for one Lean process (6144)")
    _policy_flags(parser)
    _provider_flags(parser)
    add = parser.add_argument_group("model").add_argument
    add("--model", metavar="ID", help="for every role")
    add("--role", dest="roles", action="append", metavar="ROLE=[PROVIDER:]ID", help="for one role")
    add("--samples", type=int, metavar="N", help="replies a round, in parallel (2)")
    add("--no-tools", dest="tools", action="store_false", default=None, help="for prover models")
    add("--prompts", metavar="DIR", help="templates that replace the built-in ones")
    add("--temperature", type=float, metavar="T")
    add("--reasoning", metavar="EFFORT", help="none, low, medium or high")
    add("--reply-tokens", type=int, metavar="N", help="the longest reply (16000)")
    add("--prompt-tokens", type=int, metavar="N", help="the longest prompt (6000)")
    add("--sketch-depth", type=int, metavar="N", help="how often a goal may be split (2)")
    add("--max-tokens", type=int, metavar="N", help="for the whole job")
    add("--max-cost", type=float, metavar="USD", help="for the whole job")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="proofhive", description="Closes Lean 4's sorrys.")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    _prove_flags(command("prove", "Close the holes of files and folders."))

    holes = command("holes", "List the holes of files and folders, with their goals.")
    holes.add_argument("paths", nargs="*", default=["."], metavar="PATH[:LINE]")
    holes.add_argument("--json", action="store_true")
    _data_flags(holes)

    def about_job(name: str, summary: str) -> argparse.ArgumentParser:
        own = command(name, summary)
        own.add_argument("job", metavar="JOB", help="an id, or an --out folder")
        return own

    resume = about_job("resume", "Go on with a job from its log, and report all of it.")
    resume.add_argument("--trust-base-url", action="store_true", help="send your key to its URL")
    _job_flags(resume)

    command("jobs", "List past jobs.").add_argument("--json", action="store_true")

    export = about_job("export", "Write a job's goals, prompts, candidates and verdicts as JSONL.")
    export.add_argument("--out", "-o", metavar="FILE", help="a new file, in place of stdout")

    apply = about_job("apply", "Put a job's proofs into the files.")
    fetch = about_job("fetch", "Copy a job's folder from a cluster.")
    fetch.add_argument("--out", metavar="DIR", help="keep it here")
    for each in (apply, fetch):
        each.add_argument("--from", dest="dashboard", metavar="URL", help="as for `ray job submit`")

    verify = command("verify", "Check a file of proofs that came from anywhere.")
    verify.add_argument("original", metavar="ORIGINAL")
    verify.add_argument("candidate", metavar="CANDIDATE")
    verify.add_argument("--json", action="store_true")
    _policy_flags(verify)

    show = about_job("show", "Rebuild a job's state from its log.")
    show.add_argument("--run", help="one run, turn by turn")
    show.add_argument("--turn", type=int, metavar="N", help="as it was after this turn")
    show.add_argument("--json", action="store_true")

    search = command("search", "Find lemmas that are visible at a hole.")
    search.add_argument("query", nargs="*", metavar="QUERY", help="without one, by the goal")
    search.add_argument("--at", required=True, metavar="FILE[:LINE]")
    search.add_argument("--count", type=int, default=15, metavar="N")
    search.add_argument("--json", action="store_true")

    up = command("up", "Keep the team running, so that `prove` starts at once.")
    up.add_argument("--idle", type=float, default=60, metavar="MINUTES", help="then it ends (60)")
    _team_flags(up)
    command("down", "End the team that `up` started.")

    _provider_flags(command("models", "List a provider's models."))
    command("doctor", "Show what was found, and how to mend what was not.")
    return parser


def run(arguments: Sequence[str]) -> int:
    if sys.platform == "win32":
        print(
            "proofhive does not run on Windows itself; run it in WSL (`wsl --install`).",
            file=sys.stderr,
        )
        return 2
    parser = _parser()
    flags = parser.parse_args(arguments)
    if flags.version:
        from messages.base import VERSION

        print(f"proofhive {VERSION}")
        return 0
    if not flags.command:
        parser.print_help(sys.stderr)
        return 2
    from messages.base import ProofhiveError
    from proofhive.terminal import say

    try:
        status: int = importlib.import_module(f"proofhive.commands.{flags.command}").run(flags)
        sys.stdout.flush()
    except ProofhiveError as error:
        say(str(error))
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        say(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.")
        return 2
    return status


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.set_threshold(100_000)  # Collecting while modules load takes a tenth of a warm command.
    status = run(sys.argv[1:] if arguments is None else arguments)
    gc.freeze()
    sys.exit(status)
