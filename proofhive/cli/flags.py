"""Every command and its flags."""

import argparse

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


def _backend_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backend", metavar="NAME", help="auto, native or portable (auto)")


def _team_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--jobs", type=_positive, metavar="N", help="checkers or kernels (by cores and memory)")
    add("--address", metavar="ADDRESS", help="join this Ray cluster: auto, or HOST:PORT")


def _job_flags(parser: argparse.ArgumentParser, *, write: bool = True) -> None:
    add = parser.add_argument
    if write:
        add("--write", action="store_true", help="put the proofs into the files")
    add("--json", action="store_true", help="print each result as one object")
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
    add("--samples", type=int, metavar="N", help="replies a round, in parallel (2)")
    add("--sketch-depth", type=int, metavar="N", help="how often a goal may be split (2)")
    _backend_flag(parser)
    _policy_flags(parser)
    _model_flags(parser)


def _model_flags(parser: argparse.ArgumentParser) -> None:
    _provider_flags(parser)
    add = parser.add_argument_group("model").add_argument
    add("--model", metavar="ID", help="for every role")
    add("--role", dest="roles", action="append", metavar="ROLE=[PROVIDER:]ID", help="for one role")
    add("--no-tools", dest="tools", action="store_false", default=None, help="offer no tools")
    add("--prompts", metavar="DIR", help="templates that replace the built-in ones")
    add("--temperature", type=float, metavar="T")
    add("--reasoning", metavar="EFFORT", help="none, low, medium or high")
    add("--reply-tokens", type=int, metavar="N", help="the longest reply (16000)")
    add("--prompt-tokens", type=int, metavar="N", help="the longest prompt (6000)")
    _budget_flags(parser)


def _budget_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--max-tokens", type=int, metavar="N", help="for the whole job")
    parser.add_argument("--max-cost", type=float, metavar="USD", help="for the whole job")


def _sandbox_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("sandbox").add_argument
    add("--code-timeout", type=float, metavar="SECONDS", help="for one run of the code (300)")
    add("--code-memory-mb", type=int, metavar="MB", help="(4096)")
    add("--code-disk-mb", type=int, metavar="MB", help="for the scratch folder (512)")
    add("--unsafe-no-sandbox", action="store_true", help="run the code with all of your rights")


def _sweep_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="SPEC.toml | PATH", help="a spec, or what `prove` takes")
    add("--arm", action="append", metavar="PROVIDER[:MODEL]", help="the first is the baseline")
    add("--questions", metavar="FILE.jsonl", help="compare analysts, in place of provers")
    add("--seeds", type=int, metavar="N", help="tries of each arm at each target (1)")
    add("--parallel", type=int, metavar="N", help="cells at a time")
    add("--domain", metavar="TEXT", help="what kind of targets these are")
    add("--api-tier", metavar="TEXT", help="your plan at the provider")
    add("--dry-run", action="store_true", help="show the cells, and the most that they can cost")
    add("--out", metavar="DIR", help="keep the log and the result files here")
    _job_flags(parser, write=False)
    _data_flags(parser)
    _setting_flags(parser)
    _sandbox_flags(parser)


def _reading_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="or a folder")
    add = parser.add_argument_group("where a file can be read in two ways").add_argument
    add("--decimal", choices=[".", ","], metavar="MARK", help="a point or a comma")
    add("--day-first", action="store_true", default=None, help="01/02/2024 is in February")
    add("--month-first", dest="day_first", action="store_false", help="it is in January")
    add("--encoding", metavar="NAME", help="of text files")


def _errand_flags(parser: argparse.ArgumentParser, rounds: str) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="OUT.ipynb", help="save the notebook here too")
    add("--overwrite", action="store_true", help="even if that file exists")
    add("--out", metavar="DIR", help="keep the job's log and results here")
    add("--timeout", type=float, metavar="SECONDS", help="of work in all (900)")
    add("--iterations", type=int, metavar="N", help=rounds)
    _job_flags(parser, write=False)
    _model_flags(parser)
    _sandbox_flags(parser)


def _notebook_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="?", metavar="TASK", help="what the notebook should do")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--task", metavar="NAME", help="one of the library's")
    add("--random", action="store_true", help="any of the library's")
    add("--from", dest="source", metavar="FILE.ipynb", help="finish or repair this")
    add("--check", metavar="FILE.ipynb", help="run this and report on it, with no model")
    add("--list", action="store_true", help="show the library")
    add = parser.add_argument
    add("--data", action="append", metavar="FILE", help="or a folder, for the code to read")
    add("--template", metavar="FILE.ipynb", help="with a {{TASK_DESCRIPTION}} slot")
    add("--python", metavar="PATH", help="run the kernel in this environment")
    add("--allow-network", action="store_true", help="let the code reach the network")
    _errand_flags(parser, "steps (24)")


def make_parser() -> argparse.ArgumentParser:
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
    _backend_flag(holes)

    def about_job(name: str, summary: str) -> argparse.ArgumentParser:
        own = command(name, summary)
        own.add_argument("job", metavar="JOB", help="an id, or an --out folder")
        return own

    resume = about_job("resume", "Go on with a job from its log, and report all of it.")
    resume.add_argument("--trust-base-url", action="store_true", help="send your key to its URL")
    _job_flags(resume)
    _budget_flags(resume)

    _sweep_flags(command("sweep", "Compare models or settings on the same targets."))
    compare = command("compare", "Give the verdict on folders of *_result.json files.")
    compare.add_argument("folders", nargs="+", metavar="DIR")
    compare.add_argument("--baseline", metavar="ARM", help="for a sweep of ours, its first arm")
    compare.add_argument("--json", action="store_true")
    report = about_job("report", "Make a page, or a table, of a job or a sweep.")
    report.add_argument(
        "--out", "-o", metavar="FILE", help="or - (report.html in the job's folder)"
    )
    report.add_argument("--format", choices=["html", "md", "csv"], help="or by the file's name")

    analyze = command("analyze", "Answer a question about data files.")
    analyze.add_argument("question", metavar="QUESTION")
    _reading_flags(analyze)
    _errand_flags(analyze, "rounds of coding and checking (10)")
    describe = command("describe", "Show the tables, columns and types in data files.")
    describe.add_argument("--json", action="store_true")
    _reading_flags(describe)
    _notebook_flags(command("notebook", "Write, repair or check a Jupyter notebook."))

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
    _backend_flag(verify)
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
    _backend_flag(search)

    up = command("up", "Keep the team running, so that `prove` starts at once.")
    up.add_argument("--idle", type=float, default=60, metavar="MINUTES", help="then it ends (60)")
    _team_flags(up)
    command("down", "End the team that `up` started.")

    _provider_flags(command("models", "List a provider's models."))
    _backend_flag(command("doctor", "Show what was found, and how to mend what was not."))
    return parser
