import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from messages.log import Envelope
from messages.prover import events as e
from tests.strategies import payloads

Typed = Envelope[e.Payload]
envelopes = st.builds(
    Typed, id=st.text(), run=st.text(), cause=st.none() | st.text(), sender=st.text(),
    recipient=st.text(), payload=payloads,
)  # fmt: skip


@given(envelopes)
def test_an_envelope_is_one_line_that_reads_back_the_same(envelope):
    line = envelope.model_dump_json()
    assert "\n" not in line
    assert Typed.model_validate_json(line) == envelope


@given(envelopes)
def test_an_envelope_is_frozen(envelope):
    with pytest.raises(ValidationError, match="frozen"):
        envelope.recipient = "someone else"


def test_an_unknown_payload_is_an_error():
    fields = {"id": "a", "run": "r", "cause": None, "sender": "x", "recipient": "y"}
    with pytest.raises(ValidationError, match="does not match any of the expected tags"):
        Typed.model_validate(fields | {"payload": {"kind": "gossip"}})
