"""Describes each file that the user gave: an archive, a document, or tables."""

import re
import tarfile
import zipfile
from pathlib import Path, PurePosixPath

from actors.tables import formats, loading
from actors.tables.describe import tables
from messages.analyst.tables import Description, Document, ReadOptions
from messages.base import ProofhiveError

MAX_MEMBERS, EXCERPT, DOCUMENT_START = 1000, 2000, 40_000
WORKBOOK = re.compile(r"xl/workbook\.(xml|bin)|META-INF/manifest\.xml")
PLAINER = {
    r"Error tokenizing.*EOF inside string": "a quote is not closed,",
    r"Error tokenizing.*Expected \d+ fields in (line \d+).*": r"\1 has more fields than the header",
}


def _members(file: str, data: bytes) -> list[str] | None:
    """None unless it is an archive."""
    if data.startswith(b"PK") and zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as packed:
            sizes = {each.filename: each.file_size for each in packed.infolist() if each.file_size}
        if any(map(WORKBOOK.fullmatch, sizes)):
            return None
        if "[Content_Types].xml" in sizes:
            raise ValueError("it is an Office document but no workbook; save it as text")
    elif data[257:262] == b"ustar":
        with tarfile.open(file) as archive:
            sizes = {each.name: each.size for each in archive if each.isfile()}
    else:
        return None
    if len(sizes) > MAX_MEMBERS or sum(sizes.values()) > loading.MAX_BYTES:
        raise ValueError(f"it holds more than {MAX_MEMBERS} files or {loading.MAX_BYTES >> 20} MB")
    return [name for name in sizes if not re.search(r"(^|/)(\.[^./]|__MACOSX|~\$)", name)]


def _of_archive(file: str, name: str, members: list[str], options: ReadOptions) -> Description:
    """Like a folder, it may hold anything."""
    found, notes = [], list[str]()
    for member in members:
        try:
            found.append(describe(Path(file), member, options, member))
            notes += (f"{member}: {note}" for note in found[-1].notes)
        except ProofhiveError as error:
            notes.append(str(error).rstrip("."))
    if not found:
        raise ValueError(notes[0] if notes else "it holds no file")
    return Description(
        file=name,
        format="archive",
        tables=tuple(table for each in found for table in each.tables),
        documents=tuple(document for each in found for document in each.documents),
        excerpt=next(filter(None, (each.excerpt for each in found)), None),
        notes=tuple(notes),
    )


def _describe(file: str, name: str, member: str | None, options: ReadOptions) -> Description:
    if len(data := loading.contents(file, member)) > loading.MAX_BYTES:
        raise ValueError(f"it is over the limit of {loading.MAX_BYTES >> 20} MB")
    if member is None and (members := _members(file, data)) is not None:
        return _of_archive(file, name, members, options)
    path = PurePosixPath(re.sub(r"(?i)\.gz$", "", name))
    notes, documents, encoding, is_plain = list[str](), list[Document](), None, False
    if (parts := formats.binary_parts(file, data)) is None:
        encoding = options.encoding or formats.encoding_of(data)
        if not options.encoding and not encoding.startswith("utf"):
            notes.append(f"it is not UTF-8, and is read as {encoding}; --encoding changes that")
        saved, data = data, loading.as_utf8(data, encoding)
        is_plain = len(data) == Path(file).stat().st_size and data == saved and not member
        parts = list(formats.text_parts(data, path.suffix.lower()))
    format = parts[0][1]["format"] if parts else "text"
    if encoding and format in ("text", "markdown") and (text := data.decode()).strip():
        start = {"length": len(text), "start": text[:DOCUMENT_START]}
        documents.append(Document(name=str(path), member=member, encoding=encoding, **start))
    if format == "array" and len(shape := parts[0][1]["dimensions"]) > 2:
        notes.append(f"each row is flattened; the array's shape is {shape}")
    origin = {key: value for key, value in (("member", member), ("encoding", encoding)) if value}
    frames = (
        (part or path.stem, loading.cells(file, data, is_plain=is_plain, **how), how)
        for part, how in parts
    )
    found = [x for part, frame, how in frames for x in tables(part, frame, how | origin, options)]
    notes += (f"{t.name}: {note}" if len(found) > 1 else note for t, some in found for note in some)
    return Description(
        file=name,
        format=format,
        tables=tuple(table for table, _ in found),
        documents=tuple(documents),
        excerpt=documents[0].start.strip()[:EXCERPT] if documents else None,
        encoding=encoding,
        notes=tuple(notes),
    )


def describe(path: Path, name: str, options: ReadOptions, member: str | None = None) -> Description:
    try:
        return _describe(str(path), name, member, options)
    except Exception as error:  # Each format's library has errors of its own.
        said = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
        for pattern, plainer in PLAINER.items():
            said = re.sub(pattern, plainer, said)
        raise ProofhiveError(f"{name} cannot be read: {said.rstrip('.')}.") from error
