import numpy as np
import pytest

from gymleague.stateful import Stateful
from gymleague.storage import Format, read_tree, write_tree


class Counter:
    """Has the two methods, without being a `Stateful`."""

    def __init__(self, count):
        self.count = count

    def state(self):
        return {"count": self.count}

    def restore(self, state):
        self.count = state["count"]


class Whole(Stateful):
    saved = ("steps", "_table", "queue", "_part", "parts")

    def __init__(self, value, parts=2):
        self.steps = self.unsaved = value
        self._table, self.queue = np.full(2, value), [value] * value
        self._part, self.parts = Counter(value), [Counter(value + n) for n in range(parts)]


def test_the_declared_attributes_come_back_from_a_file_and_no_others(tmp_path):
    write_tree(tmp_path / "state", Format("toy"), Whole(3).state())
    (whole := Whole(0)).restore(read_tree(tmp_path / "state", Format("toy")))
    parts = {"part": {"count": 3}, "parts": [{"count": 3}, {"count": 4}]}
    np.testing.assert_equal(whole.state(), {"steps": 3, "table": [3, 3], "queue": [3] * 3} | parts)
    assert whole.unsaved == 0


def test_arrays_and_parts_are_restored_in_place_and_nothing_is_shared_with_the_source():
    source, whole = Whole(3), Whole(0)
    table, part = whole._table, whole.parts[1]
    whole.restore(source.state())
    source.queue.clear()
    source._table[:] = 9
    assert (table.tolist(), part.count, whole.queue) == ([3, 3], 4, [3, 3, 3])


def test_a_state_with_another_number_of_parts_is_refused():
    with pytest.raises(ValueError, match="longer"):
        Whole(0).restore(Whole(0, parts=3).state())
