"""What `--verbose` shows: a job's turns and tracebacks, as they reach its folder."""

from collections import Counter
from collections.abc import Iterator

from actors.system.faults import FAULTS_NAME
from proofhive.jobs.folder import JobFolder
from proofhive.render.teams import rendering_of
from supervisors.eventlog import LOG_NAME, read_lines
from supervisors.teams import spec_of


class Details:
    def __init__(self, folder: JobFolder, team: str) -> None:
        self._folder, self._read, self._rendering = (
            folder,
            spec_of(team).team.read,
            rendering_of(team),
        )
        self._read_to = Counter[str]()

    def _appended(self, name: str) -> Iterator[bytes]:
        path = self._folder.path / name
        for offset, line in read_lines(path, self._read_to[name]) if path.exists() else ():
            self._read_to[name] = offset + len(line)
            yield line

    def new_lines(self) -> Iterator[str]:
        for line in self._appended(LOG_NAME):
            if line.startswith(b'{"kind":"turn"'):
                turn = self._read(line)
                yield f"run {turn.run}, turn {self._rendering.turn(turn)}"
        for line in self._appended(FAULTS_NAME):
            yield line.decode(errors="replace").rstrip()
