"""What is in a data file, in words."""

from messages.analyst.tables import Column, Description
from messages.tactics import indent
from proofhive.render.results import count
from proofhive.render.tables import table


def column_facts(column: Column) -> tuple[str, str, str]:
    facts = [
        f"{column.min} to {column.max}" if column.min is not None else "",
        f"sum {column.sum}" if column.sum is not None else f"{column.distinct} distinct",
        ", ".join(map(repr, column.samples)) if column.type == "text" else "",
        f"{column.missing} missing" if column.missing else "",
    ]
    return column.name, column.type, "; ".join(filter(None, facts))


def description_in_words(file: Description) -> str:
    lines = [f"{file.file} ({file.format})"]
    for each in file.tables:
        lines.append(f"  {each.name}: {count(each.rows, 'row')}")
        lines.append(indent(table(map(column_facts, each.columns)), "    "))
    for document in file.documents:
        size, start = count(document.length, "character"), document.start.strip()[:200]
        lines.append(f"  {document.name}: {size}. It begins: {start!r}")
    return "\n".join(lines if lines[1:] else [*lines, "  It is empty."])
