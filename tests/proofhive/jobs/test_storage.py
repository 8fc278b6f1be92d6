import time

from actors.system.cache import trim_cache
from messages.settings import Settings
from proofhive.jobs.folder import JobFolder, JobRecord, jobs_folder
from proofhive.jobs.storage import trim_jobs
from proofhive.settings.options import CallOptions
from proofhive.targets.selection import Selection


def test_old_jobs_of_any_kind_make_room_unless_they_hold_the_only_copy(tmp_path, monkeypatch):
    monkeypatch.setenv("PROOFHIVE_HOME", str(tmp_path))
    common = {"at": 0, "folder": "", "options": {}, "settings": Settings()}
    kinds = {
        "a-delivered": {"team": "notebook", "finished": True, "is_delivered": True},
        "b-notebook": {"team": "notebook", "finished": True},
        "c-sweep": {"is_sweep": True, "finished": True},
        "d-stopped": {},
        "e-killed": {},
        "z-newest": {"is_delivered": True},
    }
    for name, own in kinds.items():
        folder = JobFolder(name, jobs_folder() / name)
        selection = Selection.of((), CallOptions())
        folder.save_record(JobRecord(job=name, selection=selection, **common, **own))
        folder.log.write_text('{"kind":"gated"}\n' if name == "e-killed" else "")
    (jobs_folder() / "f-deleted").symlink_to(tmp_path / "gone")
    trim_jobs(kept=1, every=7)
    left = sorted(path.name for path in jobs_folder().iterdir())
    assert left == ["b-notebook", "c-sweep", "e-killed", "z-newest"]


def test_the_cache_loses_what_was_used_longest_ago_but_nothing_recent(tmp_path, monkeypatch):
    monkeypatch.setenv("PROOFHIVE_CACHE", str(tmp_path))
    (tmp_path / "lake").mkdir()
    for name in "cab":
        (tmp_path / "lake" / name).write_text("x" * 100)
        time.sleep(0.02)
    trim_cache(max_bytes=0)
    trim_cache(max_bytes=250, spared_s=0)
    assert sorted(path.name for path in (tmp_path / "lake").iterdir()) == ["a", "b"]
