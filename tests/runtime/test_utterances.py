import pytest

from bwe.errors import InputError
from bwe.jobs import Jobs
from bwe.runtime.utterances import collect_skipped_inputs, map_utterances, stream_utterances


def square_or_fail(utterance, number):
    if number < 0:
        raise InputError("is\nnegative")
    return number * number


def create_items(total_count, failure_count):
    return {f"u{index:03}": -1 if index < failure_count else index for index in range(total_count)}


def test_values_and_errors_are_keyed_by_utterance(caplog):
    with collect_skipped_inputs() as skipped_inputs:
        results = map_utterances(square_or_fail, create_items(3, 1), Jobs(2), "my set")
    assert (results.values, results.errors) == ({"u001": 1, "u002": 4}, {"u000": "is negative"})
    assert skipped_inputs == ["u000"]
    assert "skipped u000: is negative" in caplog.text


@pytest.mark.parametrize(("total_count", "allowed_count"), [(1, 0), (2, 1), (39, 1), (40, 2), (60, 3), (100, 5)])
def test_a_twentieth_of_a_set_may_fail(total_count, allowed_count):
    results = map_utterances(square_or_fail, create_items(total_count, allowed_count), Jobs(1), "my set")
    assert len(results.errors) == allowed_count
    with pytest.raises(InputError, match=f"my set: {allowed_count + 1} of {total_count} utterances"):
        map_utterances(square_or_fail, create_items(total_count, allowed_count + 1), Jobs(1), "my set")


def test_zero_failure_share_raises_the_first_error():
    with pytest.raises(InputError, match="u000: is"):
        map_utterances(square_or_fail, create_items(50, 1), Jobs(1), "my set", max_failure_share=0)


@pytest.mark.parametrize("batch_size", [1, 4, 100])
def test_stream_keeps_the_order_for_any_batch_size(batch_size):
    stream = stream_utterances(square_or_fail, create_items(10, 0), Jobs(3), "my set", {}, batch_size=batch_size)
    assert [value for _, value in stream] == [index * index for index in range(10)]


def test_other_exceptions_are_not_skipped():
    with pytest.raises(ZeroDivisionError):
        map_utterances(lambda _, number: 1 / number, create_items(50, 0), Jobs(1), "my set")
