"""Damaged copies of good inputs. Set FUZZ_EXAMPLES for a longer run."""

import os

from hypothesis import strategies as st

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 300))

_SCRAPS = [
    b"\r\n",
    b"\0",
    b"\xff",
    b"-",
    b"9" * 25,
    b"1e999",
    b"null",
    b"true",
    b"[]",
    b"{}",
    b'"\\ud800"',
    b"0",
    b"7",
    b"AS",
]


@st.composite
def mutated(draw, seeds):
    data = draw(st.sampled_from(seeds))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        patch = draw(st.sampled_from(_SCRAPS) | st.binary(max_size=3))
        data = data[:start] + patch + data[start + draw(st.integers(0, 4)) :]
    return data
