"""Which sample is named when a batch cannot be put together."""

import pytest
from dapdbg._pipeline.blame import odd_one_out
from dapdbg._pipeline.outline import outline


class Tensor:
    __module__ = "torch"

    def __init__(self, *shape, dtype="float32"):
        self.shape, self.dtype = shape, dtype


def sizes(one, other):
    return f"RuntimeError: stack expects each tensor to be equal size, but got {one} and {other}"


@pytest.mark.parametrize("place", range(4))
def test_the_minority_is_blamed_wherever_it_stands(place):
    samples = [{"image": Tensor(3, 9 if at == place else 8)} for at in range(4)]
    odd, usual, words = odd_one_out(samples, sizes([3, 8], [3, 9]), is_strict=True)
    assert (odd, words) == (place, ["['image']", "shape (3, 9)", "shape (3, 8)"])
    assert usual != place


@pytest.mark.parametrize("complaint", [sizes([2], [3]), "RuntimeError: cannot resize"])
@pytest.mark.parametrize(("lengths", "odd"), [([3, 2], 0), ([2, 3], 1), ([3, 3, 2], 2)])
def test_an_earlier_sample_decides_only_a_tie(complaint, lengths, odd):
    samples = [Tensor(length) for length in lengths]
    assert odd_one_out(samples, complaint, is_strict=True, earlier=outline(Tensor(2)))[0] == odd


def test_a_part_that_is_ragged_on_purpose_is_passed_over():
    samples = [{"tokens": Tensor(5 + at), "label": Tensor(1 if at == 2 else 2)} for at in range(4)]
    assert odd_one_out(samples, sizes([2], [1]), is_strict=False)[::2] == (
        2,
        ["['label']", "shape (1,)", "shape (2,)"],
    )


def test_nobody_is_blamed_for_an_error_that_fits_no_difference():
    samples = [{"tokens": Tensor(5 + at)} for at in range(4)]
    assert odd_one_out(samples, "ZeroDivisionError: division by zero", is_strict=False) is None
    assert odd_one_out([Tensor(2)] * 3, sizes([2], [1]), is_strict=True) is None
    assert odd_one_out([], "ValueError", is_strict=True) is None


@pytest.mark.parametrize(
    ("bad", "complaint", "has"),
    [({}, "KeyError: 'y'", "nothing"), ({"y": None}, "TypeError: NoneType", "type NoneType")],
)
def test_a_gap_is_blamed_even_in_a_batch_of_two(bad, complaint, has):
    odd, _, words = odd_one_out([{"y": Tensor(2)}, bad], complaint, is_strict=False)
    assert (odd, words[:2]) == (1, ["['y']", has])


def test_only_the_default_collate_is_blamed_for_a_dtype():
    samples = [Tensor(2), Tensor(2, dtype="int64"), Tensor(2)]
    assert odd_one_out(samples, "RuntimeError: no", is_strict=True)[0] == 1
    assert odd_one_out(samples, "RuntimeError: no", is_strict=False) is None
