"""Running a function on every utterance, and the one policy for those that fail."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial

from bwe.errors import InputError
from bwe.jobs import Jobs, split_batches

log = logging.getLogger(__name__)

# As in Kaldi, losing over a twentieth of a set is an error.
MAX_FAILURE_SHARE = 0.05
LISTED_ERROR_COUNT = 3

_skipped_inputs: ContextVar[list[str]] = ContextVar("skipped_inputs")


@dataclass(frozen=True)
class UtteranceResults[Value]:
    """Each utterance id is a key of exactly one of the two."""

    values: dict[str, Value]
    errors: dict[str, str]


def map_utterances[Item, Value](
    function: Callable[[str, Item], Value],
    items: Mapping[str, Item],
    jobs: Jobs,
    set_name: object,
    max_failure_share: float = MAX_FAILURE_SHARE,
) -> UtteranceResults[Value]:
    """Call `function(utterance, item)` in parallel for each entry of `items`.

    An utterance for which it raises InputError is named in a warning and skipped, and the running step is not
    cached. If all fail, or more than `max_failure_share` of them and more than one, InputError names `set_name`.
    With a share of 0, the first failure is raised at once.
    """
    errors: dict[str, str] = {}
    values = dict(stream_utterances(function, items, jobs, set_name, errors, max_failure_share))
    return UtteranceResults(values, errors)


def stream_utterances[Item, Value](
    function: Callable[[str, Item], Value],
    items: Mapping[str, Item],
    jobs: Jobs,
    set_name: object,
    errors: dict[str, str],
    max_failure_share: float = MAX_FAILURE_SHARE,
    batch_size: int = 1,
) -> Iterator[tuple[str, Value]]:
    """`map_utterances` for values that do not fit in memory together: yields them in order, and fills `errors`."""
    batches = split_batches(list(items.items()), batch_size)
    for outcomes in jobs.map_items(partial(_process_batch, function), batches, str(set_name)):
        for utterance, outcome in outcomes:
            if not isinstance(outcome, InputError):
                yield utterance, outcome
            elif max_failure_share == 0:
                raise InputError(f"{utterance}: {outcome}")
            else:
                errors[utterance] = " ".join(str(outcome).split())
    enforce_failure_policy(set_name, errors, len(items), max_failure_share)


def enforce_failure_policy(
    set_name: object, errors: Mapping[str, str], total_count: int, max_failure_share: float = MAX_FAILURE_SHARE
) -> None:
    lines = [f"{utterance}: {message}" for utterance, message in errors.items()]
    if errors and (len(errors) == total_count or len(errors) > max(total_count * max_failure_share, 1)):
        heading = f"{set_name}: {len(errors)} of {total_count} utterances cannot be used:"
        raise InputError("\n  ".join([heading, *lines[:LISTED_ERROR_COUNT]]))
    record_skipped_inputs(errors)
    for line in lines:
        log.warning("skipped %s", line)


def record_skipped_inputs(names: Iterable[str]) -> None:
    """Tell the running step that its result is incomplete, so that the next run tries these inputs again."""
    _skipped_inputs.get([]).extend(names)


@contextmanager
def collect_skipped_inputs() -> Iterator[list[str]]:
    """Yield a list that receives the name of each input that is skipped within the block."""
    names: list[str] = []
    with _skipped_inputs.set(names):
        yield names


def _process_batch[Item, Value](
    function: Callable[[str, Item], Value], batch: Sequence[tuple[str, Item]]
) -> list[tuple[str, Value | InputError]]:
    outcomes: list[tuple[str, Value | InputError]] = []
    for utterance, item in batch:
        try:
            outcomes.append((utterance, function(utterance, item)))
        except InputError as error:
            outcomes.append((utterance, error))
        except MemoryError as error:
            error.add_note(f"on {utterance}")
            raise
    return outcomes
