import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dolencia_core.parallel import map_ahead, spread


def test_results_keep_their_order_when_a_later_item_ends_first():
    second_done = threading.Event()

    def work(number):
        if number == 0:
            assert second_done.wait(60)
        second_done.set()
        return number * 2

    with ThreadPoolExecutor(2) as pool:
        assert list(map_ahead(pool, work, range(5), 2)) == [0, 2, 4, 6, 8]


def test_an_endless_input_is_read_only_a_little_ahead():
    numbers = itertools.count()
    with ThreadPoolExecutor(2) as pool:
        assert list(itertools.islice(map_ahead(pool, str, numbers, 3), 2)) == ["0", "1"]
    assert next(numbers) == 5


def test_an_error_comes_in_its_place():
    with ThreadPoolExecutor(2) as pool:
        results = map_ahead(pool, int, ["1", "x", "3"], 2)
        assert next(results) == 1
        with pytest.raises(ValueError, match="'x'"):
            next(results)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("count", [0, 1, 20])
def test_spread_is_map(threads, count):
    assert spread(str, range(count), threads) == [str(number) for number in range(count)]
