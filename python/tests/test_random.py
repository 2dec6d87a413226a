"""Random numbers."""

import awkward as ak
import numpy as np
import pytest
from scipy import stats

import gawky
from gawky import Random


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_uniform_and_normal_numbers_have_their_distributions(dtype: str) -> None:
    like = gawky.Array(ak.unflatten(np.zeros(100_000, dtype), 4))
    uniform, normal = (np.asarray(draw(like)) for draw in (Random(1).uniform, Random(1).normal))
    assert uniform.dtype == normal.dtype == dtype
    assert stats.kstest(uniform.ravel(), "uniform").pvalue > 0.001
    assert stats.kstest(normal.ravel(), "norm").pvalue > 0.001
    assert abs(np.corrcoef(np.hstack([uniform, normal**2]).T) - np.eye(8)).max() < 0.03


@pytest.mark.parametrize("mean", [0.02, 1, 9.99, 10, 37.5, 1e4, 1e11])
def test_poisson_counts_have_their_distribution(mean: float) -> None:
    counts = np.asarray(Random(2).poisson(np.full(100_000, mean)))
    cuts = np.unique(np.round(mean + np.sqrt(mean) * np.linspace(-3, 3, 25)).clip(0))
    expected = np.diff(stats.poisson.cdf(cuts, mean), prepend=0, append=1) * len(counts)
    assert stats.chisquare(np.bincount(np.searchsorted(cuts, counts), minlength=len(expected)), expected).pvalue > 0.001


def test_keyed_numbers_do_not_depend_on_the_device_or_the_selection(device: gawky.Device) -> None:
    jets = [[{"pt": 45.5}, None, {"pt": 3.25}], [], [{"pt": 20.0}], None]
    whole = gawky.Array({"event": np.array([7, 8, 2**63 + 9, 1], np.uint64), "jets": jets})
    part = whole.to_device(device)[[2, 0]]
    for draw in [
        lambda x: Random(3, x.event).uniform(x.jets),
        lambda x: Random(3, x.event, x.jets.pt, 5).uniform(x.jets.pt),
        lambda x: Random(3, x.event).poisson(x.jets.pt),
        lambda x: Random(3, x.event).poisson(1),
        lambda x: np.round(Random(3, x.event).normal(x.jets.pt), 12),
    ]:
        assert draw(part).to_list() == draw(whole)[[2, 0]].to_list()
    numbers = Random(3, whole.event).uniform(whole.jets).to_list()
    assert numbers[0][1] is None and numbers[3] is None and numbers[0][0] != numbers[0][2]
    assert Random(4, whole.event).uniform(whole.jets).to_list() != numbers


def test_a_mean_out_of_range_names_its_row() -> None:
    assert Random(0).poisson(gawky.Array([0.0, -1.0]).mask[[True, False]]).to_list() == [0, None]
    with pytest.raises(ValueError, match=r"the mean at \[1\] is not from 0"):
        Random(0).poisson([1.0, np.nan]).to_list()
