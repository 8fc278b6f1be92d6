from lean_pool.pool.queue import Queue, Shares
from messages.pool import DEEP, QUICK, SHALLOW


def filled(*entries):
    queue = Queue()
    for source, stage in entries:
        queue.put(source, stage, (source, stage))
    return queue


def test_every_cheap_request_goes_before_any_deep_one():
    queue = filled(("a", DEEP), ("b", SHALLOW), ("b", QUICK))
    taken = [queue.take({"a"}, set()) for _ in range(4)]
    assert taken == [("b", QUICK), ("b", SHALLOW), ("a", DEEP), None]


def test_a_checker_prefers_the_file_that_it_holds():
    assert filled(("a", QUICK), ("b", QUICK)).take({"b"}, set()) == ("b", QUICK)


def test_anothers_file_is_opened_only_for_a_backlog_or_a_deep_search():
    assert filled(("a", QUICK)).take(set(), {"a"}) is None
    assert filled(*[("a", QUICK)] * 3).take(set(), {"a"}) == ("a", QUICK)
    assert filled(("a", DEEP)).take(set(), {"a"}) == ("a", DEEP)


def test_the_gate_goes_first_on_any_checker():
    queue = filled(("a", QUICK))
    queue.put_first("gate")
    assert queue.take({"a"}, set(), lambda item: item != "gate") is None
    assert queue.take(set(), {"a"}) == "gate"


def test_an_earlier_hole_goes_on_before_a_later_one_starts():
    queue = Queue()
    for hole, request in ((5, "describe 5"), (9, "describe 9"), (2, "check 2")):
        queue.put("a", QUICK, request, hole)
    assert [queue.take({"a"}, ()) for _ in range(3)] == ["check 2", "describe 5", "describe 9"]


def test_jobs_take_turns_by_their_time_and_a_newcomer_is_owed_little():
    shares = Shares()
    shares.queue_for("old").put("a", DEEP, "x")
    shares.charge("old", 1000)
    shares.queue_for("new").put("b", DEEP, "y")
    assert shares.waiting() == ["new", "old"]
    shares.charge("new", 5)
    assert shares.waiting() == ["old", "new"]
