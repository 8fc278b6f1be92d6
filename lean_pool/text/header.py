"""The imports that a file opens with."""

import re

from lean_pool.text.lexer import comment_end
from messages.lean import Source

MODULE_NAME = r"(?:«[^»]*»|(?!--|/-)\S)+"
HEADER_PART = re.compile(
    r"\s+|--.*|(?P<comment>/-(?![-!]))|(?:module|prelude)\b"
    rf"|(?:(?:public|meta)\s+)*import\s+(?:all\s+)?{MODULE_NAME}"
)
READS_FILES = re.compile(r"\binclude_(str|bytes)\b|\bIO\.(FS|Process)\b|\bread(Bin)?File\b")


def _header(text: str) -> tuple[str, int]:
    """Its text without comments, and its end."""
    parts, at = [], 0
    while found := HEADER_PART.match(text, at):
        if (end := comment_end(text, at) if found["comment"] else found.end()) is None:
            break
        parts.append("" if found["comment"] or found[0].startswith("--") else found[0])
        at = end
    return "".join(parts), at


def header_end(text: str) -> int:
    return _header(text)[1]


def header_of(text: str) -> str:
    """Without its comments and empty lines."""
    return "\n".join(line.strip() for line in _header(text)[0].split("\n") if line.strip())


def reads_files(text: str) -> bool:
    """Whether what it means may depend on other files than its imports."""
    return bool(READS_FILES.search(text))


def imports_of(text: str) -> list[str]:
    """The modules that a file imports directly."""
    header = header_of(text)
    implied = [] if re.search(r"(?m)(^|\s)prelude(\s|$)", header) else ["Init"]
    return implied + re.findall(rf"\bimport\s+(?:all\s+)?({MODULE_NAME})", header)


def is_module(text: str) -> bool:
    """Whether the file uses the module system."""
    return header_of(text).split()[:1] == ["module"]


def module_parts(module: str) -> list[str]:
    """The folders and the file name, without its suffix, that a module's name stands for."""
    return [part.strip("«»") for part in re.findall(r"«[^»]*»|[^.]+", module)]


def imports_key(source: Source) -> tuple[str, str]:
    """Files with the same key can share a process, and the imports that it has loaded."""
    return source.workspace.model_dump_json(), header_of(source.text)
