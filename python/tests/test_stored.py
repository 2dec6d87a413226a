"""Pickles that releases made. They are never written again: a later release must open them as they are."""

import pickle
from pathlib import Path

import gawky
from gawky import Bins


def test_what_version_0_1_pickled_opens_whole() -> None:
    jets, jet, histogram = pickle.loads((Path(__file__).parent / "stored" / "0.1.pickle").read_bytes())
    assert (type(jets), jets.typestr) == (gawky.Array, "3 * option[var * Jet[pt: float64]]")
    assert jets.pt.to_list() == [[5, 15], [], None]
    assert (type(jet), jet.pt) == (gawky.Record, 15)
    assert histogram.axes == (Bins.regular(2, 0, 20), Bins.variable([0, 30]))
    assert histogram.axes[0].label == "pt"
    assert (histogram + histogram).values[:, 1].to_list() == [0, 4, 4, 0]
    assert histogram.variances[:, 1].to_list() == [0, 4, 4, 0]
