"""Twelve analyses that are not ADL, in and outside physics. Awkward Array and gawky run the same Python."""

import argparse
from functools import cache, partial
from typing import Any

import awkward as ak
import numpy as np

from race import side_by_side
from race.report import Report

EARTH_KM = 6371.0


def lists(counts: Any, **fields: Any) -> Any:
    """Lists of records. Each field is a function that draws so many values, and floats become float32."""
    drawn = {name: draw(int(counts.sum())) for name, draw in fields.items()}
    return ak.unflatten(ak.zip({k: x.astype(np.float32) if x.dtype == float else x for k, x in drawn.items()}), counts)


@cache
def collisions(rows: int) -> Any:
    random = np.random.default_rng(1)

    def particles(mean: float, pt: float, owners: int = rows) -> Any:
        return lists(
            random.poisson(mean, owners),
            pt=partial(random.exponential, pt),
            eta=partial(random.normal, 0, 1.5),
            phi=partial(random.uniform, -np.pi, np.pi),
        )

    jets = particles(4, 40)
    counts = ak.to_numpy(ak.num(jets))
    parts = ak.unflatten(particles(5, 8, int(counts.sum())), counts)
    collections = {"jets": jets, "parts": parts, "truth": particles(4, 40), "muons": particles(0.3, 30)}
    return ak.zip({**collections, "tracks": particles(12, 3)}, depth_limit=1)


@cache
def customers(rows: int) -> Any:
    random = np.random.default_rng(2)
    clicks = lists(random.geometric(0.12, rows), page=lambda n: np.cumsum(random.random(n) < 0.4, dtype=np.int32) % 50)
    basket = lists(
        random.poisson(5, rows),
        price=partial(random.lognormal, 2, 1),
        quantity=partial(random.integers, 1, 5, dtype=np.int32),
        on_sale=lambda n: random.random(n) < 0.2,
    )
    ratings = lists(
        random.poisson(8, rows), stars=partial(random.uniform, 1, 5), given=lambda n: random.random(n) < 0.8
    )
    friends = lists(random.poisson(6, rows), id=partial(random.integers, 0, rows))
    fields = {
        "clicks": clicks,
        "basket": basket,
        "ratings": ak.mask(ratings.stars, ratings.given),
        "friends": friends.id,
    }
    return ak.zip({**fields, "influence": random.random(rows)}, depth_limit=1)


@cache
def trips(rows: int) -> Any:
    random = np.random.default_rng(3)
    return lists(
        2 + random.geometric(0.05, rows // 2),
        latitude=partial(random.normal, 0.73, 0.01),
        longitude=partial(random.normal, -1.53, 0.01),
        speed=partial(random.gamma, 4, 8),
    )


@cache
def requests(rows: int) -> Any:
    random = np.random.default_rng(4)
    paths = ak.Array([f"/{area}/{page}" for area in ("api/v2", "static", "shop", "api/v1") for page in range(500)])
    methods = ak.Array(["GET", "POST", "DELETE"])
    counts = random.poisson(3, rows)
    total = int(counts.sum())
    fields = {
        "path": paths[random.integers(0, len(paths), total)],
        "method": methods[random.integers(0, len(methods), total)],
        "bytes": random.integers(0, 10_000, total),
    }
    return ak.unflatten(ak.to_packed(ak.zip(fields, depth_limit=1)), counts)


def delta_r2(a: Any, b: Any) -> Any:
    return (a.eta - b.eta) ** 2 + ((a.phi - b.phi + np.pi) % (2 * np.pi) - np.pi) ** 2


def dijet_mass(events: Any) -> Any:
    """The mass of the two hardest jets."""
    jets = ak.pad_none(events.jets[ak.argsort(events.jets.pt, ascending=False)], 2)
    a, b = jets[:, 0], jets[:, 1]
    return np.sqrt(2 * a.pt * b.pt * (np.cosh(a.eta - b.eta) - np.cos(a.phi - b.phi)))


def isolation(events: Any) -> Any:
    """The momentum of the tracks around each muon. Most events have no muon."""
    muon, track = ak.unzip(ak.cartesian([events.muons, events.tracks], nested=True))
    return ak.sum(track.pt[delta_r2(muon, track) < 0.16], axis=2) / events.muons.pt


def truth_matching(events: Any) -> Any:
    """Each jet's momentum over that of the nearest true one."""
    jet, true = ak.unzip(ak.cartesian([events.jets, events.truth], nested=True))
    return events.jets.pt / events.truth.pt[ak.argmin(delta_r2(jet, true), axis=2)]


def network_inputs(events: Any) -> Any:
    """Features of the four hardest central jets, as rectangles."""
    jets = events.jets[abs(events.jets.eta) < 2.4]
    jets = jets[ak.argsort(jets.pt, ascending=False)]
    return tuple(ak.fill_none(ak.pad_none(x, 4, clip=True), np.float32(0)) for x in (np.log1p(jets.pt), jets.eta))


def jet_shapes(events: Any) -> Any:
    """The width of each jet, and the share of its hardest constituent."""
    parts = events.parts
    total = ak.sum(parts.pt, axis=2)
    width = ak.sum(parts.pt * np.sqrt(delta_r2(parts, events.jets)), axis=2)
    return width / (total + 1), ak.max(parts.pt, axis=2) / (total + 1)


def page_visits(people: Any) -> Any:
    """How often each visitor changed page, and the most clicks on one visit."""
    runs = ak.run_lengths(people.clicks.page)
    return ak.num(runs), ak.max(runs, axis=1)


def baskets(people: Any) -> Any:
    """What each customer pays, and the quantity of the item that cost most."""
    items = people.basket
    cost = ak.where(items.on_sale, 0.8 * items.price, items.price) * items.quantity
    return ak.sum(cost, axis=1), ak.firsts(items.quantity[ak.argmax(cost, axis=1, keepdims=True)])


def standard_scores(people: Any) -> Any:
    """Ratings, of which some are missing, against each person's own mean and spread."""
    stars = people.ratings
    return (stars - ak.mean(stars, axis=1)) / (ak.std(stars, axis=1) + 0.5)


def influence(people: Any) -> Any:
    """One step of PageRank."""
    share = people.influence / np.maximum(ak.num(people.friends), 1)
    return 0.15 + 0.85 * ak.sum(ak.unflatten(share[ak.flatten(people.friends)], ak.num(people.friends)), axis=1)


def trip_lengths(points: Any) -> Any:
    """The length of each trip on the sphere, and its median speed."""
    a, b = points[:, :-1], points[:, 1:]
    across = np.cos(a.latitude) * np.cos(b.latitude) * np.sin((b.longitude - a.longitude) / 2) ** 2
    steps = 2 * EARTH_KM * np.arcsin(np.sqrt(np.sin((b.latitude - a.latitude) / 2) ** 2 + across))
    middle = ak.singletons(ak.num(points) // 2)
    return ak.sum(steps, axis=1), ak.firsts(ak.sort(points.speed)[middle])


def speed_envelope(points: Any) -> Any:
    """The least, mean and greatest speed at each step of a trip, over all trips."""
    return ak.min(points.speed, axis=0), ak.mean(points.speed, axis=0), ak.max(points.speed, axis=0)


def api_traffic(calls: Any) -> Any:
    """The bytes that each client has posted to an API, and its longest path."""
    is_upload = ak.str.starts_with(calls.path, "/api/") & (calls.method == "POST")
    return ak.sum(calls.bytes[is_upload], axis=1), ak.max(ak.str.length(calls.path), axis=1)


ANALYSES: dict[Any, list[side_by_side.Work]] = {
    collisions: [dijet_mass, isolation, truth_matching, network_inputs, jet_shapes],
    customers: [page_visits, baskets, standard_scores, influence],
    trips: [trip_lengths, speed_envelope],
    requests: [api_traffic],
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, default=1_000_000)
    side_by_side.add_arguments(parser)


def run(args: argparse.Namespace, report: Report) -> None:
    cases = {work.__name__: (partial(make, args.rows), work) for make, works in ANALYSES.items() for work in works}
    side_by_side.race(cases, args, report)
