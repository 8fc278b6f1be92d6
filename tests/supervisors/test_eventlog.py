import pytest

from messages.base import ProofhiveError
from messages.log import Header, Turn
from supervisors.eventlog import EventLog, read_header, read_lines

HEADER = Header(job="j", team="t", at=0, versions={}, settings={})


def turn(number):
    return Turn(run="r", number=number, at=0, agent="a")


@pytest.fixture
def path(tmp_path):
    log = EventLog(tmp_path / "events.jsonl", HEADER)
    log.append([turn(0), turn(1)])
    log.close()
    return tmp_path / "events.jsonl"


def test_a_torn_last_line_is_dropped_and_then_written_over(path):
    path.write_bytes(path.read_bytes()[:-9])
    log = EventLog(path, HEADER)
    assert len(log.earlier("r")) == 1
    log.append([turn(1)])
    log.close()
    assert [Turn.model_validate_json(line).number for _, line in list(read_lines(path))[1:]] == [
        0,
        1,
    ]


def test_a_log_has_one_writer(path):
    log = EventLog(path, HEADER)
    with pytest.raises(ProofhiveError, match="is being written by a job that is running"):
        EventLog(path, HEADER)
    log.close()


def test_damage_in_the_middle_is_named_and_nothing_is_cut(path):
    damaged = path.read_bytes().replace(b'"number":0', b"???")
    path.write_bytes(damaged)
    with pytest.raises(ProofhiveError, match="line 2 is not a line of an event log"):
        EventLog(path, HEADER)
    assert path.read_bytes() == damaged


def test_a_newer_format_is_refused(path):
    path.write_bytes(path.read_bytes().replace(b'"format":1', b'"format":99'))
    with pytest.raises(ProofhiveError, match="has format 99, which needs a newer proofhive"):
        read_header(path)
