"""Charts, for a page that loads nothing."""

import base64
from pathlib import Path

KINDS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml"}


def data_url(path: Path) -> str | None:
    """For an `img`, in which not even an SVG can run a script."""
    if not (kind := KINDS.get(path.suffix.lower())) or not path.is_file() or path.is_symlink():
        return None
    return f"data:image/{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"
