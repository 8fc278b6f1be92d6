"""The imports that a file opens with."""

import re

from messages.lean import Source

MODULE_NAME = r"(?:«[^»]*»|\S)+"
HEADER = re.compile(
    r"(?:\s+|--.*|/-(?![-!])[\s\S]*?-/|(?:module|prelude)\b"
    rf"|(?:(?:public|meta)\s+)*import\s+(?:all\s+)?{MODULE_NAME})*"
)


def header_end(text: str) -> int:
    found = HEADER.match(text)
    return found.end() if found else 0


def header_of(text: str) -> str:
    """Without its comments and empty lines."""
    bare = re.sub(r"--.*|/-[\s\S]*?-/", "", text[: header_end(text)])
    return "\n".join(line.strip() for line in bare.split("\n") if line.strip())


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
