"""What the analyst and the notebook team return. Each shows as HTML, with all its text escaped."""

from html import escape

from messages.analyst import tables
from proofhive.jobs.analysis import in_words
from proofhive.jobs.notebook import NotebookOutcome
from proofhive.render.analyst_html import analysis, block, table
from proofhive.render.descriptions import column_facts, description_in_words
from proofhive.render.results import count
from supervisors.analyst.outcome import AnalysisResult


class Analysis(AnalysisResult):
    """A question's outcome, with the fields that `proofhive analyze --json` prints."""

    def __str__(self) -> str:
        return in_words(self)

    def _repr_html_(self) -> str:
        return analysis(self)


class Description(tables.Description):
    """What is in one file."""

    def __str__(self) -> str:
        return "\n".join([description_in_words(self), *self.notes])

    def _repr_html_(self) -> str:
        parts = [] if self.tables else [f"<pre>{escape(description_in_words(self))}</pre>"]
        for each in self.tables:
            parts.append(f"<p><b>{escape(each.name)}</b>: {count(each.rows, 'row')}</p>")
            parts.append(table([*map(column_facts, each.columns)], ("column", "type", "values")))
        return block(parts, self.notes)


class Descriptions(tuple[Description, ...]):
    def _repr_html_(self) -> str:
        return "".join(each._repr_html_() for each in self)


class Notebook(NotebookOutcome):
    """A notebook's outcome, with the fields that `proofhive notebook --json` prints."""

    def _repr_html_(self) -> str:
        return block([f"<pre>{escape(str(self))}</pre>"], ())
