"""How long the fuzzing goes on, and what one input may cost. `make fuzz` sets the two variables."""

import os
import resource
import signal
import sys
from contextlib import contextmanager
from functools import wraps

import hypothesis
import psutil
from hypothesis import strategies as st

SEED = int(os.environ.get("FUZZ_SEED", "1"))
SCALE = int(os.environ.get("FUZZ_SCALE", "1"))
CPU_SECONDS = 20
"""For one input. Work that grows with the square of these inputs takes minutes."""
MORE_BYTES = 2**29


@contextmanager
def capped():
    """Counts this process's own CPU time, which a busy machine does not stretch."""

    def too_slow(*_):
        raise AssertionError(f"One input took over {CPU_SECONDS} s of CPU")

    handler, limits = signal.signal(signal.SIGPROF, too_slow), resource.getrlimit(resource.RLIMIT_AS)
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + MORE_BYTES, limits[1]))
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, limits)
        signal.signal(signal.SIGPROF, handler)


def seeded(count, **settings):
    def decorate(test):
        options = {"database": None, "deadline": None, "suppress_health_check": list(hypothesis.HealthCheck)}
        return hypothesis.seed(SEED)(hypothesis.settings(max_examples=count, **options, **settings)(test))

    return decorate


def fuzz(*strategies, count=20):
    def decorate(test):
        @wraps(test)
        def under_the_caps(*arguments, **named):
            with capped():
                test(*arguments, **named)

        return seeded(count * SCALE)(hypothesis.given(*strategies)(under_the_caps))

    return decorate


def soup(*pieces, size=30):
    """Text of pieces that mean something to a parser, with a little that does not."""
    piece = st.sampled_from(pieces)
    return st.lists(st.one_of(piece, piece.map(str), piece.map(str), st.text(max_size=2)), max_size=size).map("".join)


def json_of(leaves, keys):
    return st.recursive(leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=8)


def any_json(*words):
    text = st.sampled_from([*words, "", " ", "-", "\0", "é" * 200]) | st.text(max_size=3)
    return json_of(st.none() | st.booleans() | st.integers() | st.floats() | text, text)


@st.composite
def altered(draw, value, others, keys):
    """With one value, at any depth, replaced or put under another key."""
    if not isinstance(value, dict | list) or not value or not draw(st.integers(0, 9)):
        return draw(others)
    place = draw(st.sampled_from(list(value if isinstance(value, dict) else range(len(value)))))
    if isinstance(value, dict) and not draw(st.integers(0, 4)):
        return value | {draw(st.sampled_from(keys)): draw(others)}
    copy = value.copy()
    copy[place] = draw(altered(value[place], others, keys))
    return copy


def chunks(whole, cuts):
    places = sorted({0, len(whole), *(cut % (len(whole) + 1) for cut in cuts)})
    return [whole[start:end] for start, end in zip(places, places[1:], strict=False)]  # noqa: RUF007


CUTS = st.lists(st.integers(0, 10_000), max_size=12)
TEXT = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from(" \n\r\t\x7f\x85\u2028\ufeff\"'\\#:{"))
