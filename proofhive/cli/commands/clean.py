"""`proofhive clean`."""

from argparse import ArgumentParser, Namespace

from rich.filesize import decimal

from actors.system import cache
from actors.system.announce import announce
from proofhive.cli.command import Command, Topic
from proofhive.cli.terminal import show
from proofhive.jobs import storage
from proofhive.jobs.folder import JobFolder, jobs_folder
from proofhive.jobs.host import HostConnection
from proofhive.render.results import count
from proofhive.render.tables import table


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--dry-run", action="store_true", help="only show what takes space")
    add("--unfinished", action="store_true", help="remove the jobs that can be resumed too")
    add("--undelivered", action="store_true", help="remove jobs with the only copy of a result too")
    add("--all", action="store_true", help="remove the compiled workers and proofhive's Lean too")


def run(flags: Namespace) -> int:
    listed = sorted(jobs_folder().glob("*"))
    is_busy = any(path.is_dir() and JobFolder(path.name, path).is_running() for path in listed)
    jobs: dict[tuple[bool, bool], list[JobFolder]] = {(True, False): [], (False, False): []}
    for folder, record in (each for each in storage.own_jobs(listed) if not each[0].is_running()):
        kind = record.finished, storage.is_undelivered(folder, record)
        jobs.setdefault(kind, []).append(folder)
    storage.forget_deleted(() if flags.dry_run else listed)
    rows, freed = [], 0

    def tell(name: str, size: int, kept_since: str) -> bool:
        """Returns whether to remove it."""
        nonlocal freed
        freed += 0 if kept_since else size
        gone = "would be removed" if flags.dry_run else "removed"
        rows.append((name, decimal(size), f"kept: {kept_since}" if kept_since else gone))
        return not (kept_since or flags.dry_run)

    for (finished, undelivered), folders in jobs.items():
        name = count(len(folders), "finished job" if finished else "unfinished job")
        why = "" if finished or flags.unfinished else "they can be resumed (--unfinished)"
        if undelivered and not flags.undelivered:
            only = "they hold the only copy of a patch, a notebook or results (--undelivered)"
            why = f"{why}, and {only}" if why else only
        if tell(name, sum(cache.measured(folder.path).size for folder in folders), why):
            for folder in folders:
                storage.remove(folder)
    in_use = "a job is running" if is_busy else ""
    slow = "" if flags.all else "they take minutes to make again (--all)"
    slow = slow or in_use or ("the team is up" if HostConnection.warm() else "")
    derived = cache.cache_entries(cache.DERIVED)
    programs = cache.cache_entries((*cache.BUILT, *cache.INSTALLED))
    inside = sum(entry.size for entry in derived if entry.path.match("workers/*/*"))
    for name, entries, counted, why in (
        ("lemma indexes and imports", derived, 0, in_use),
        ("Lean and compiled workers", programs, inside, slow),
    ):
        if tell(name, sum(entry.size for entry in entries) - counted, why):
            for entry in entries:
                entry.remove()
    show(table(rows))
    announce(f"{decimal(freed)} {'can be' if flags.dry_run else 'were'} freed.")
    return 0


SUMMARY = "Show the space that past jobs and caches take, and free it."
EXAMPLES = """\
proofhive clean --dry-run
proofhive clean"""
COMMAND = Command(Topic.SETUP, SUMMARY, EXAMPLES, add_flags, run)
