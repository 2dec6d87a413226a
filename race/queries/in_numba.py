"""The queries as hand-written Numba loops, which stand for scalar C."""

import math
from typing import Any

import numba
import numpy as np

from race.queries.peer import Collection, buffers, count_events
from race.queries.specification import BINS, TOP_MASS, Z_MASS, Counts

F: Any = np.float32
U: Any = np.uint64  # unsigned indexes spare Numba its test for negative ones
ONE, TWO, THREE = U(1), U(2), U(3)
BLOCK = U(2048)  # events whose scratch space stays in the cache
SLOTS = BINS + 2
jit = numba.njit(error_model="numpy", nogil=True)
inline = numba.njit(error_model="numpy", inline="always")


@inline
def slot(x: Any, high: Any) -> Any:
    return np.uint8(min(max(np.float64(x) * (BINS / high) + 1.0, 0.0), BINS + 1.0))


@inline
def count_slots(slots: Any, n: Any, h: Any) -> None:
    """Four partial histograms, so that equal neighbours do not wait for each other."""
    for k in range(n >> TWO):
        i = U(k) << TWO
        h[0, slots[i]] += 1
        h[1, slots[i + ONE]] += 1
        h[2, slots[i + TWO]] += 1
        h[3, slots[i + THREE]] += 1
    for i in range(n >> TWO << TWO, n):
        h[0, slots[i]] += 1


@inline
def put_p4(p4: Any, k: Any, pt: Any, eta: Any, phi: Any, mass: Any) -> None:
    e = math.exp(eta)
    z = F(0.5) * pt * (e - F(1) / e)
    p4[k, 0] = pt * math.cos(phi)
    p4[k, 1] = pt * math.sin(phi)
    p4[k, 2] = z
    p4[k, 3] = math.sqrt(pt * pt + z * z + mass * mass)


@inline
def pair_mass2(p4: Any, i: Any, j: Any) -> Any:
    x, y = p4[i, 0] + p4[j, 0], p4[i, 1] + p4[j, 1]
    z, t = p4[i, 2] + p4[j, 2], p4[i, 3] + p4[j, 3]
    return t * t - x * x - y * y - z * z


@inline
def longest(offsets: Any, lo: Any, hi: Any) -> Any:
    n = np.uint32(0)
    for e in range(lo, hi):
        n = max(n, np.uint32(offsets[e + ONE] - offsets[e]))
    return np.int64(n)


# Each kernel adds events lo..hi to h. A row of h has one extra slot for rejected values.


def q1(lo: Any, hi: Any, h: Any, met: Any) -> None:
    slots = np.empty(hi - lo, np.uint8)
    for i in range(hi - lo):
        slots[i] = slot(met[lo + i], 200)
    count_slots(slots, hi - lo, h)


def q2(lo: Any, hi: Any, h: Any, jets: Any, pt: Any) -> None:
    first, n = U(jets[lo]), U(jets[hi] - jets[lo])
    slots = np.empty(n, np.uint8)
    for i in range(n):
        slots[i] = slot(pt[first + i], 200)
    count_slots(slots, n, h)


def q3(lo: Any, hi: Any, h: Any, jets: Any, pt: Any, eta: Any) -> None:
    first, n = U(jets[lo]), U(jets[hi] - jets[lo])
    slots = np.empty(n, np.uint8)
    for i in range(n):
        s = slot(pt[first + i], 200)
        slots[i] = s if abs(eta[first + i]) < F(1) else np.uint8(SLOTS)
    count_slots(slots, n, h)


def q4(lo: Any, hi: Any, h: Any, met: Any, jets: Any, pt: Any) -> None:
    # A running count has no loop of unpredictable length.
    first, n = U(jets[lo]), U(jets[hi] - jets[lo])
    passed = np.empty(n + ONE, np.uint32)
    passed[0] = total = np.uint32(0)
    for i in range(n):
        total = np.uint32(total + np.uint32(pt[first + i] > F(40)))
        passed[i + ONE] = total
    slots = np.empty(hi - lo, np.uint8)
    for i in range(hi - lo):
        slots[i] = slot(met[lo + i], 200)
    for i in range(hi - lo):
        e = lo + i
        h[0, slots[i]] += passed[jets[e + ONE] - first] - passed[jets[e] - first] >= 2


def q5(lo: Any, hi: Any, h: Any, met: Any, muons: Any, pt: Any, eta: Any, phi: Any, mass: Any, charge: Any) -> None:
    p4 = np.empty((longest(muons, lo, hi), 4), F)
    chosen, m = np.empty(hi - lo, U), U(0)
    for e in range(lo, hi):
        chosen[m] = e
        m += U(muons[e + ONE] - muons[e] >= 2)
    for e in chosen[:m]:
        first, n = U(muons[e]), U(muons[e + ONE] - muons[e])
        for i in range(n):
            put_p4(p4, i, pt[first + i], eta[first + i], phi[first + i], mass[first + i])
        good = False
        for i in range(n - ONE):
            for j in range(i + ONE, n):
                m2 = pair_mass2(p4, i, j)
                opposite = charge[first + i] != charge[first + j]
                good |= opposite & (m2 > F(60 * 60)) & (m2 < F(120 * 120))
        h[0, slot(met[e], 200)] += good


def q6(lo: Any, hi: Any, h: Any, jets: Any, pt: Any, eta: Any, phi: Any, mass: Any, btag: Any) -> None:
    p4 = np.empty((longest(jets, lo, hi), 4), F)
    for e in range(lo, hi):
        first, n = U(jets[e]), U(jets[e + ONE] - jets[e])
        if n < THREE:
            continue
        for i in range(n):
            put_p4(p4, i, pt[first + i], eta[first + i], phi[first + i], mass[first + i])
        best, a, b, c = F(np.inf), U(0), ONE, TWO
        for i in range(n - TWO):
            for j in range(i + ONE, n - ONE):
                x2, y2 = p4[i, 0] + p4[j, 0], p4[i, 1] + p4[j, 1]
                z2, t2 = p4[i, 2] + p4[j, 2], p4[i, 3] + p4[j, 3]
                for k in range(j + ONE, n):
                    x, y, z, t = x2 + p4[k, 0], y2 + p4[k, 1], z2 + p4[k, 2], t2 + p4[k, 3]
                    m = math.sqrt(max(t * t - x * x - y * y - z * z, F(0)))
                    miss = abs(m - F(TOP_MASS))
                    if miss < best:
                        best, a, b, c = miss, i, j, k
        x, y = p4[a, 0] + p4[b, 0] + p4[c, 0], p4[a, 1] + p4[b, 1] + p4[c, 1]
        h[0, slot(math.sqrt(x * x + y * y), 200)] += 1
        h[1, slot(max(btag[first + a], btag[first + b], btag[first + c]), 1)] += 1


@inline
def near(jet_eta: Any, jet_phi: Any, e: Any, offsets: Any, pt: Any, eta: Any, phi: Any) -> Any:
    found = False
    for k in range(U(offsets[e]), U(offsets[e + ONE])):
        deta, dphi = jet_eta - eta[k], abs(jet_phi - phi[k])
        dphi = min(dphi, F(2 * math.pi) - dphi)
        found |= (pt[k] > F(10)) & (deta * deta + dphi * dphi < F(0.16))
    return found


def q7(
    lo: Any,
    hi: Any,
    h: Any,
    jets: Any,
    pt: Any,
    eta: Any,
    phi: Any,
    els: Any,
    el_pt: Any,
    el_eta: Any,
    el_phi: Any,
    mus: Any,
    mu_pt: Any,
    mu_eta: Any,
    mu_phi: Any,
) -> None:
    for e in range(lo, hi):
        ht = F(0)
        for j in range(U(jets[e]), U(jets[e + ONE])):
            if pt[j] > F(30):
                overlap = near(eta[j], phi[j], e, mus, mu_pt, mu_eta, mu_phi)
                overlap |= near(eta[j], phi[j], e, els, el_pt, el_eta, el_phi)
                ht += pt[j] * F(not overlap)
        h[0, slot(ht, 200)] += 1


def q8(
    lo: Any,
    hi: Any,
    h: Any,
    met_pt: Any,
    met_phi: Any,
    els: Any,
    el_pt: Any,
    el_eta: Any,
    el_phi: Any,
    el_mass: Any,
    el_charge: Any,
    mus: Any,
    mu_pt: Any,
    mu_eta: Any,
    mu_phi: Any,
    mu_mass: Any,
    mu_charge: Any,
) -> None:
    room = longest(els, lo, hi) + longest(mus, lo, hi)
    p4, code = np.empty((room, 4), F), np.empty(room, np.int32)
    pt, phi = np.empty(room, F), np.empty(room, F)
    chosen, m = np.empty(hi - lo, U), U(0)
    for e in range(lo, hi):
        chosen[m] = e
        m += U((els[e + ONE] - els[e]) + (mus[e + ONE] - mus[e]) >= 3)
    for e in chosen[:m]:
        n = U(0)
        for k in range(U(els[e]), U(els[e + ONE])):
            put_p4(p4, n, el_pt[k], el_eta[k], el_phi[k], el_mass[k])
            code[n], pt[n], phi[n] = 11 * el_charge[k], el_pt[k], el_phi[k]
            n += ONE
        for k in range(U(mus[e]), U(mus[e + ONE])):
            put_p4(p4, n, mu_pt[k], mu_eta[k], mu_phi[k], mu_mass[k])
            code[n], pt[n], phi[n] = 13 * mu_charge[k], mu_pt[k], mu_phi[k]
            n += ONE
        best, a, b = F(np.inf), n, n
        for i in range(n - ONE):
            for j in range(i + ONE, n):
                if code[i] == -code[j]:
                    miss = abs(math.sqrt(max(pair_mass2(p4, i, j), F(0))) - F(Z_MASS))
                    if miss < best:
                        best, a, b = miss, i, j
        if a == n:
            continue
        top, third = F(-1), n
        for k in range(n):
            if k != a and k != b and pt[k] > top:
                top, third = pt[k], k
        mt2 = F(2) * top * met_pt[e] * (F(1) - math.cos(phi[third] - met_phi[e]))
        h[0, slot(math.sqrt(mt2), 200)] += 1


QUERIES: list[Any] = [q1, q2, q3, q4, q5, q6, q7, q8]


def load(collections: dict[str, Collection], query: int, threads: int) -> Any:
    kernel = jit(QUERIES[query - 1])

    @jit
    def fill_part(lo: Any, hi: Any, h: Any, columns: Any) -> None:
        for start in range(lo, hi, BLOCK):
            kernel(U(start), min(U(start) + BLOCK, hi), h, *columns)

    @numba.njit(parallel=threads > 1)
    def fill(events: int, parts: int, columns: Any) -> Any:
        h = np.zeros((parts, 4, 128), np.uint32)
        for p in numba.prange(parts):
            part = np.int64(p)
            fill_part(U(events * part // parts), U(events * (part + 1) // parts), h[p], columns)
        return h

    return fill, count_events(collections), tuple(buffers(collections))


def run(loaded: Any, query: int, threads: int) -> Counts:
    fill, events, columns = loaded
    h = fill(events, threads, columns)[:, :, :SLOTS].sum(axis=0, dtype=np.int64)
    return (h[:2] if query == 6 else h.sum(axis=0, keepdims=True)).tolist()
