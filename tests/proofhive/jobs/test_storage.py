import time

from actors.system.cache import trim_cache
from messages.settings import Settings
from proofhive.jobs.folder import JobFolder, JobRecord, jobs_folder
from proofhive.jobs.storage import trim_jobs
from proofhive.settings.options import CallOptions
from proofhive.targets.selection import Selection


def test_only_old_finished_jobs_that_may_expire_make_room(tmp_path, monkeypatch):
    monkeypatch.setenv("PROOFHIVE_HOME", str(tmp_path))
    common = {"at": 0, "folder": "", "options": {}, "settings": Settings()}
    kinds = {"a": (True, True), "b": (True, False), "c": (False, True), "d": (True, True)}
    for name, (expires, finished) in kinds.items():
        own = {"job": name, "expires": expires, "finished": finished}
        record = JobRecord(selection=Selection.of((), CallOptions()), **common, **own)
        JobFolder(name, jobs_folder() / name).save_record(record)
    trim_jobs(kept=1, every=1)
    assert sorted(path.name for path in jobs_folder().iterdir()) == ["b", "c", "d"]


def test_the_cache_loses_what_was_used_longest_ago_but_nothing_recent(tmp_path, monkeypatch):
    monkeypatch.setenv("PROOFHIVE_CACHE", str(tmp_path))
    (tmp_path / "lake").mkdir()
    for name in "cab":
        (tmp_path / "lake" / name).write_text("x" * 100)
        time.sleep(0.02)
    trim_cache(max_bytes=0)
    trim_cache(max_bytes=250, spared_s=0)
    assert sorted(path.name for path in (tmp_path / "lake").iterdir()) == ["a", "b"]
