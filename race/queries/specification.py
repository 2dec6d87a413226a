"""What the eight queries read and fill, and when two answers agree. `src/bin/gawky/adl/queries.rs` has gawky's."""

BINS = 100
TOP_MASS, Z_MASS = 172.5, 91.2

# The upper edge of each of a query's histograms. They all start at 0.
HISTOGRAMS = {query: [200, 1] if query == 6 else [200] for query in range(1, 9)}

_LEPTON = "pt eta phi mass charge"
INPUTS = {
    1: {"MET": "pt"},
    2: {"Jet": "pt"},
    3: {"Jet": "pt eta"},
    4: {"MET": "pt", "Jet": "pt"},
    5: {"MET": "pt", "Muon": _LEPTON},
    6: {"Jet": "pt eta phi mass btag"},
    7: {"Jet": "pt eta phi", "Electron": "pt eta phi", "Muon": "pt eta phi"},
    8: {"MET": "pt phi", "Electron": _LEPTON, "Muon": _LEPTON},
}

# Underflow, the bins and overflow, for each histogram.
Counts = list[list[int]]


def agree(query: int, found: Counts, expected: Counts) -> bool:
    """Q1 to Q4 round nothing. In the others, float32 moves about one entry in 10,000 to another bin."""

    def is_close(ours: list[int], theirs: list[int]) -> bool:
        changes = [a - b for a, b in zip(ours, theirs, strict=True)]
        moved = max(sum(change for change in changes if change > 0), -sum(change for change in changes if change < 0))
        mean = sum(theirs) / 10_000
        allowed = 0 if query <= 4 else int(1 + mean + 3 * mean**0.5)
        # Only Q5 selects its events by a rounded value.
        return moved <= allowed and (query == 5 or sum(changes) == 0)

    return all(is_close(ours, theirs) for ours, theirs in zip(found, expected, strict=True))
