"""Which Lake project a folder belongs to."""

from pathlib import Path

from actors.system.files import nearest

LAKEFILES = ("lakefile.toml", "lakefile.lean")


def lakefile_in(folder: Path) -> Path | None:
    """Where there are both, Lake takes the one in Lean."""
    return next((path for name in LAKEFILES[::-1] if (path := folder / name).is_file()), None)


def project_of(folder: Path) -> Path | None:
    """A dependency's clone belongs to the project that fetched it, as in Lean's editors."""
    for clones in reversed((folder, *folder.parents)):
        if clones.parts[-2:] == (".lake", "packages") and lakefile_in(clones.parents[1]):
            return clones.parents[1]
    lakefile = nearest(folder, *LAKEFILES)
    return lakefile.parent if lakefile else None
