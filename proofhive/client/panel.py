"""A form in Jupyter that starts a team, and shows its progress and its result."""

import asyncio
import threading
from collections.abc import Callable
from html import escape
from typing import Any, Unpack

from messages.base import ProofhiveError
from messages.providers import ADDRESSES
from proofhive.client.client import Client, runner_of
from proofhive.client.options import Options
from proofhive.settings.layers import read_layers
from proofhive.settings.providers import lookup, main_provider

TEAMS = {"Answer a question": "analyze", "Make a notebook": "notebook", "Prove": "prove"}
SHOWN_LINES = 12


def _preformatted(text: str) -> str:
    return f'<pre class="tex2jax_ignore" style="white-space:pre-wrap">{escape(text)}</pre>'


class Panel:
    """All slow work is done in threads, so that the kernel goes on hearing the buttons."""

    def __init__(self, options: Options) -> None:
        import ipywidgets as w

        self._options, self._client = options, Client(**options)
        self._stop: Callable[[], None] = lambda: None
        self._lines: list[str] = []
        wide, layers = {"layout": {"width": "auto"}}, read_layers(options)
        self.team = w.Dropdown(description="Team", options=TEAMS)
        self.task = w.Textarea(description="Task", placeholder="A question, a task or Lean", **wide)
        self.files = w.Textarea(description="Files", placeholder="One path per line", **wide)
        chosen = main_provider(layers)
        self.provider = w.Dropdown(description="Provider", options=["none", *ADDRESSES])
        self.model = w.Combobox(description="Model", placeholder="Choose or type one")
        self.start = w.Button(description="Start", button_style="primary")
        self.stop = w.Button(description="Stop", disabled=True)
        self.progress, self.result = w.HTML(), w.HTML()
        inputs = [self.team, self.task, self.files, self.provider, self.model]
        self.widget = w.VBox([*inputs, w.HBox([self.start, self.stop]), self.progress, self.result])
        self.provider.observe(lambda _: self._in_thread(self._list_models), "value")
        self.provider.value = chosen or "none"
        self.model.value = found[0] if chosen and (found := lookup(layers, chosen, "model")) else ""
        self.start.on_click(lambda _: self._in_thread(self._run))
        self.stop.on_click(lambda _: self._stop())

    def _say(self, text: str) -> None:
        self._lines.append(text)
        self.progress.value = _preformatted("\n".join(self._lines[-SHOWN_LINES:]))

    def _in_thread(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except ProofhiveError as error:
                self._say(str(error))

        threading.Thread(target=guarded, daemon=True).start()

    def _choice(self) -> dict[str, Any]:
        """An address that was given for one provider is not used for another."""
        provider = self.provider.value
        is_first = provider == main_provider(read_layers(self._options))
        model = self.model.value if provider != "none" else None
        return {"provider": provider, "model": model or None} | (
            {} if is_first else {"base_url": None}
        )

    def _list_models(self) -> None:
        from proofhive.settings.probe import model_ids

        self.model.options, provider = (), self.provider.value
        if provider != "none":
            layers = read_layers({**self._options, **self._choice()})
            names = asyncio.run(model_ids(layers, provider))
            self.model.options = names if provider == self.provider.value else self.model.options

    def _outcome(self, task: str, files: list[str]) -> Any:
        if self.team.value == "prove":
            job = self._client.submit([*files, *filter(None, [task])], **self._choice())
            self._stop = job.cancel
            for event in job.events():
                self._say(event.message)
            return job.result()
        call = runner_of(self._client).data_call()
        self._stop, call.on_turn = call.stop, lambda role, text: self._say(f"{role}: {text}")
        return getattr(call, self.team.value)(task, files, self._choice())

    def _run(self) -> None:
        self.start.disabled, self.stop.disabled, self.result.value = True, False, ""
        self._lines.clear()
        self._say("Starting the team.")
        try:
            files = [line.strip() for line in self.files.value.splitlines() if line.strip()]
            self.result.value = self._outcome(self.task.value.strip(), files)._repr_html_()
        finally:
            self.start.disabled, self.stop.disabled = False, True


def panel(**options: Unpack[Options]) -> Any:
    """The form, as a widget. `options` hold for every job that it starts."""
    try:
        return Panel(options).widget
    except ModuleNotFoundError as error:
        raise ProofhiveError(f"This needs {error.name}: pip install 'proofhive[data]'.") from error
