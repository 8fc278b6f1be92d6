from lean_pool.pool.queue import Queue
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
    assert queue.take_quick({"a"}) is None
    assert queue.take(set(), {"a"}) == "gate"
