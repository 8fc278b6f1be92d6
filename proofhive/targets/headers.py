"""Sets a project up for texts from elsewhere, by their imports."""

from pathlib import Path

from lean_pool.project.sandbox import Sandbox
from lean_pool.project.sources import Projects
from messages.lean import Source
from proofhive.settings.options import CallOptions
from proofhive.targets.lean import TEXT
from proofhive.targets.selection import Selection


class Headers:
    """Lake runs confined. A source keeps the imports that it has now, whatever is built later."""

    def __init__(self, options: CallOptions, sandbox: Sandbox) -> None:
        self._folder = Path(Selection.of((), options).project or ".").resolve()
        self._projects = Projects(options.backend, pin=True, sandbox=sandbox)

    def source(self, header: str) -> Source:
        return self._projects.setup(TEXT, self._folder, header).source(TEXT, header)
