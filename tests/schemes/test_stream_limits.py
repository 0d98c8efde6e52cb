"""A draw that the stream cannot make is an error, never a crash or wrong values."""

import numpy as np
import pytest

from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.schemes import Stream

SECRET = bytes(range(32))


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("permutations", (50, 8, 16)),
        ("permutations", (50, 0, 1)),
        ("permutations", (-2, 8, -3)),
        ("permutations", (1, 2**33, 2)),
        ("permutations", (3, 8.5, 2)),
        ("permutation", (-1,)),
        ("integers", (2**40, 6)),
        ("integers", (2**32 + 1, 6)),
        ("integers", (0, 6)),
        ("integers", (-5, 6)),
        ("integers", (2.5, 6)),
        ("integers", (float("nan"), 6)),
        ("read", (4, np.float32)),
        ("rewound", (-1,)),
        ("normal_into", (np.zeros((4, 4), np.float32)[:, ::2],)),
        ("normal_into", (np.zeros(4, int),)),
    ],
)
def test_impossible_draws(method, arguments):
    with pytest.raises(InputError):
        getattr(Stream(SECRET), method)(*arguments)


@pytest.mark.parametrize("bound", [1, 6.0, np.uint8(200), 2**32])
def test_integers_up_to_the_limit_follow_the_format(bound):
    expected = [int(k) * int(bound) >> 32 for k in Stream(SECRET).read(9, np.uint32)]
    assert Stream(SECRET).integers(bound, 9).tolist() == expected


def test_whole_and_empty_permutations():
    assert (np.sort(Stream(SECRET).permutations(5, 8, 8)) == np.arange(8)).all()
    assert Stream(SECRET).permutations(5, 8, 0).shape == (5, 0)


def test_no_branch_is_given_the_stream_of_another():
    stream = Stream(SECRET)
    for _ in range(2**16):
        stream.split()
    with pytest.raises(InputError, match="65,536"):
        stream.split()  # It would repeat the first branch's first branch.
    with pytest.raises(InputError, match="four levels"):
        Stream(SECRET).split().split().split().split().split()
