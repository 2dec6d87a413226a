"""Code for coffea gives the same on converted events as on plain ones, with no fallback."""

import copy
import json
import math
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import awkward as ak
import correctionlib.schemav2 as schema
import hist
import nanoaod
import numba
import numpy as np
import pytest
import uproot
from coffea import processor
from coffea.analysis_tools import PackedSelection, Weights
from coffea.jetmet_tools import CorrectedJetsFactory, JECStack
from coffea.lookup_tools import extractor
from coffea.lookup_tools.correctionlib_wrapper import correctionlib_wrapper
from coffea.lookup_tools.dense_lookup import dense_lookup
from coffea.lumi_tools import LumiMask
from coffea.nanoevents.methods import candidate

import gawky


@pytest.fixture(scope="module")
def path(tmp_path_factory: pytest.TempPathFactory) -> Path:
    written = tmp_path_factory.mktemp("coffea") / "nano.root"
    nanoaod.write(written, 120)
    return written


def corrections() -> Any:
    def correction(name: str, inputs: dict[str, Any], data: Any) -> Any:
        variables = [schema.Variable(name=name, type=kind) for name, kind in inputs.items()]
        output = schema.Variable(name="factor", type="real")
        return schema.Correction(name=name, version=1, inputs=variables, output=output, data=data)

    def category(name: str, contents: dict[Any, Any]) -> Any:
        items = [schema.CategoryItem(key=key, value=value) for key, value in contents.items()]
        return schema.Category(nodetype="category", input=name, content=items)

    curve = schema.Formula(nodetype="formula", parser="TFormula", variables=["pt"], expression="0.9+0.02*log(x)")
    bins: dict[str, Any] = {"edges": [[0, 1, 3], [20, 50, 200]], "content": [0.8, 0.9, 1.1, 1.2], "flow": "clamp"}
    table = schema.MultiBinning(nodetype="multibinning", inputs=["eta", "pt"], **bins)
    flavours = category("shift", {"central": category("flavour", {0: 1.1, 4: curve, 5: curve}), "up": 1.3})
    made = [
        correction("table", {"eta": "real", "pt": "real"}, table),
        correction("tag", {"shift": "string", "flavour": "int", "pt": "real"}, flavours),
    ]
    both = schema.CompoundCorrection(
        name="twice",
        inputs=made[0].inputs,
        output=made[0].output,
        inputs_update=["pt"],
        input_op="*",
        output_op="*",
        stack=["table", "table"],
    )
    return schema.CorrectionSet(schema_version=2, corrections=made, compound_corrections=[both]).to_evaluator()


@numba.njit
def hardest(lists: Any) -> np.ndarray:
    result = np.zeros(len(lists))
    for row, jets in enumerate(lists):
        for jet in jets:
            result[row] = max(result[row], jet.pt)
    return result


@numba.vectorize
def product(a: Any, b: Any) -> Any:
    return a * b


NAMES = {
    "ak": ak,
    "np": np,
    "sf": corrections(),
    "wrapper": correctionlib_wrapper,
    "grid": dense_lookup(np.arange(6.0).reshape(2, 3), (np.array([-2, 0, 2.0]), np.array([20, 30, 50, 90.0]))),
    "hardest": hardest,
}
EXPRESSIONS = """
e.Jet[e.Jet.isTight & (e.Jet.pt > 30)].energy; e.Muon[:, :1].pvec.unit().z; e[e.HLT.IsoMu24].MET.px; e[3:9].Jet.theta
e.Jet.sum().mass; ak.sum(e.Muon, axis=1).charge; ak.count(e.Muon, axis=1); (e.Jet * e.Jet.btag).pt; (-e.Jet).phi
e.Jet / 2
(e.MET + ak.firsts(e.Muon).to_xy()).pt; (ak.firsts(e.Jet) - e.Muon).pt; e.Jet.boost(-e.Jet.sum().boostvec).energy
e.Muon.nearest(e.Jet, threshold=2).matched_gen.pt; e.Jet.metric_table(e.Muon, metric=lambda a, b: (a + b).pt)
e.Jet[e.Jet.pt > 30].matched_muons.matched_jet.eta; e[ak.num(e.Muon) > 1].Muon[:, 1].matched_gen.parent.parent.pdgId
ak.num(e.GenPart.children, axis=2); e.GenPart[e.GenPart.hasFlags("isPrompt")].children.parent.pt; e.Muon.matched_jet
ak.firsts(e.Muon).matched_jet.delta_r(ak.firsts(e.Muon)); e[5].Jet.pt; e.Jet[5].matched_gen.pt
e.Jet[ak.argsort(e.Jet.btag)].px
ak.pad_none(e.Jet, 2)[:, 0].delta_phi(ak.pad_none(e.Jet, 2)[:, 1]); ak.where(e.Jet.pt > 40, e.Jet.matched_gen.pt, 0)
sf["table"].evaluate(abs(e.Jet.eta), e.Jet.pt); sf["table"].evaluate(abs(e.Jet.eta), e.MET.pt)
sf["table"].evaluate(0.5, e.MET.pt)
sf["tag"].evaluate("central", e.Jet.hadronFlavour, e.Jet.pt); sf["tag"].evaluate("central", 5, ak.firsts(e.Jet.pt))
sf["table"].evaluate(np.ones(len(e)), e.Jet.matched_gen.pt); sf.compound["twice"].evaluate(abs(e.Jet.eta), e.Jet.pt)
sf["tag"].evaluate("central", e.Jet.hadronFlavour + 0.75, e.Jet.jetId + 1)
wrapper(sf["tag"])("up", e.Jet.hadronFlavour, e.Jet.pt); grid(e.Jet.eta, e.Jet.pt); grid(1.0, ak.firsts(e.Jet.pt))
grid(np.sqrt(e.Jet.eta), e.Jet.pt); grid(e.Jet.eta, e.Jet.pt * np.nan)
e.metadata["dataset"]; e[:3].metadata; e.Jet.fields; str(e); str(ak.type(e.Muon.pt)); e.Jet.pt.__doc__
hardest(ak.materialize(e.Jet))
"""
IDIOMS: dict[str, Callable[[Any], Any]] = {
    text.strip(): eval(f"lambda e: {text}", NAMES) for text in EXPRESSIONS.strip().replace("\n", ";").split(";")
}


def idiom(function: Callable[[Any], Any]) -> None:
    IDIOMS[function.__name__] = function


@idiom
def a_cross_reference_sees_a_field_that_was_set(e: Any) -> Any:
    e["Jet", "pt"] = e.Jet.pt * 2
    return e[e.MET.pt > 20].Muon.matched_jet.pt


@idiom
def a_cross_reference_leads_to_the_chosen_events(e: Any) -> Any:
    varied = ak.with_field(e, e.Jet.pt * 2, ("Jet", "pt"))
    varied.attrs["@original_array"] = varied
    return varied.Muon.matched_jet.pt


@idiom
def pairs_of_any_leptons(e: Any) -> Any:
    leptons = ak.with_name(ak.concatenate([e.Muon, e.Electron], axis=1), "PtEtaPhiMCandidate")
    a, b = ak.unzip(ak.combinations(leptons, 2))
    return a + b


@idiom
def new_candidates(e: Any) -> Any:
    fields = {name: e.Muon[name] for name in ("pt", "eta", "phi", "mass", "charge")}
    return ak.zip(fields, with_name="PtEtaPhiMCandidate", behavior=candidate.behavior).sum().t


@idiom
def a_copy_has_its_own_fields(e: Any) -> Any:
    other = copy.copy(e)
    other["Jet", "pt"] = e.Jet.pt * 2
    return other.Muon.matched_jet.pt


@idiom
def metadata_is_added_to(e: Any) -> Any:
    e.metadata["year"] = 2018
    return e[:5].metadata


@idiom
def systematics(e: Any) -> Any:
    jets = e.Jet
    jets.add_systematic("scale", "UpDownSystematic", "pt", lambda pt: np.array([1.1, 0.9], "f4") * pt[:, None])
    e.add_systematic("rate", "UpDownSystematic", "weight", lambda ones: np.array([1.2, 0.8]) * ones[:, None])
    return jets.systematics.scale.down.px * e.systematics.rate.up.weight_rate


@idiom
def a_cut_flow_with_weights(e: Any) -> Any:
    selection, weights = PackedSelection(), Weights(len(e))
    selection.add_multiple({"trigger": e.HLT.IsoMu24, "jet": ak.firsts(e.Jet).pt > 30})
    weights.add("stored", e.genWeight, e.MET.pt, e.MET.phi)
    weights.add("optional", ak.firsts(e.Jet.btag))
    flow = selection.cutflow("trigger", "jet", weights=weights, weightsmodifier="storedUp").result()
    return [*flow.nevcutflow, *map(float, flow.wgtevcutflow)]


@idiom
def histograms(e: Any) -> Any:
    histogram = hist.Hist.new.Reg(4, 0, 100, name="pt").Weight()
    histogram.fill(e.MET.pt, weight=e.genWeight).fill_flattened(pt=e.Jet.matched_gen.pt, weight=e.genWeight)
    return histogram.values(flow=True)


def same(a: Any, b: Any) -> bool:
    if isinstance(a, dict) and isinstance(b, dict):
        return list(a) == list(b) and same(list(a.values()), list(b.values()))
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return (
        math.isclose(a, b, rel_tol=2e-3, abs_tol=2e-3) or a != a and b != b if type(a) is type(b) is float else a == b
    )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", IDIOMS)
def test_an_idiom_is_right_and_reads_no_more_than_coffea(name: str, path: Path, device: gawky.Device) -> None:
    plain_log: list[Any] = []
    log: list[Any] = []
    expected = IDIOMS[name](nanoaod.events(path, access_log=plain_log))
    found = IDIOMS[name](gawky.from_awkward(nanoaod.events(path, access_log=log), device))
    if isinstance(expected, ak.Array):
        assert isinstance(found, type(expected)) and found.device == device
    assert same(ak.to_list(found), ak.to_list(expected))
    assert {read.branch for read in log} <= {read.branch for read in plain_log}


def test_converting_and_recording_read_nothing(path: Path) -> None:
    log: list[Any] = []
    events = gawky.from_awkward(nanoaod.events(path, access_log=log))
    pt = events.Muon[events.Muon.eta > 0].matched_jet.pt
    assert log == []
    pt.eval()
    assert {read.branch for read in log} == {"nMuon", "Muon_eta", "Muon_jetIdx", "nJet", "Jet_pt"}


@pytest.mark.filterwarnings("ignore::gawky.FallbackWarning")
def test_a_fallback_reads_only_the_fields_that_it_uses(path: Path) -> None:
    log: list[Any] = []
    jets = gawky.from_awkward(nanoaod.events(path, access_log=log)).Jet
    assert ak.Array(jets[jets.pt > 30]).eta.to_list() == jets.eta[jets.pt > 30].to_list()
    assert {read.branch for read in log} == {"nJet", "Jet_pt", "Jet_eta"}


@pytest.mark.parametrize("mode", ["virtual", "eager"])
def test_a_part_of_the_events_finds_the_rest(path: Path, mode: str, device: gawky.Device) -> None:
    events = nanoaod.events(path, mode=mode)
    for part in (lambda: events.Muon[events.Muon.pt > 20], lambda: events[10:].Muon):
        found = gawky.from_awkward(part(), device).matched_jet.pt
        assert (found.to_list(), found.device) == (part().matched_jet.pt.to_list(), device)
        events["Jet", "pt"] = events.Jet.pt * 2


def test_events_that_were_chosen_before_they_were_converted_lead_back_to_themselves(path: Path) -> None:
    plain = nanoaod.events(path)
    plain.attrs["@original_array"] = plain
    found, expected = map(IDIOMS["a_cross_reference_sees_a_field_that_was_set"], (gawky.from_awkward(plain), plain))
    assert found.to_list() == expected.to_list()


@pytest.mark.parametrize("again", [gawky.from_awkward, lambda events: events.to_device("cpu")])
def test_events_that_are_converted_again_lead_back_to_themselves(path: Path, again: Callable[[Any], Any]) -> None:
    once = gawky.from_awkward(nanoaod.events(path))
    found, expected = map(IDIOMS["a_cross_reference_sees_a_field_that_was_set"], (again(once), nanoaod.events(path)))
    assert found.to_list() == expected.to_list()


@pytest.mark.filterwarnings("ignore::gawky.FallbackWarning")
def test_numbas_ufuncs_and_masked_arrays_take_the_arrays(path: Path) -> None:
    plain = nanoaod.events(path)
    events = gawky.from_awkward(plain)
    assert product(events.Jet.pt, events.MET.pt).to_list() == product(plain.Jet.pt, plain.MET.pt).to_list()
    weights = ak.firsts(plain.Muon.pt).to_numpy()
    assert (weights * events.MET.pt).filled(1).tolist() == (weights * plain.MET.pt).filled(1).tolist()


def test_printing_reads_no_field_that_it_does_not_show(path: Path) -> None:
    log: list[Any] = []
    events = gawky.from_awkward(nanoaod.events(path, access_log=log))
    expected = ak.materialize(nanoaod.events(path).Muon)
    assert (str(events.Muon), repr(events[0])) == (str(expected), "<NanoAOD event>")
    assert {read.branch for read in log} == {"nMuon"}


def test_metadata_may_hold_any_object(path: Path) -> None:
    metadata = {"files": {Path("a")}, "range": (1, math.inf), 2018: np.float32(59.7)}
    assert gawky.from_awkward(nanoaod.events(path, metadata=metadata))[:3].metadata == metadata


def test_a_correction_is_only_recorded(device: gawky.Device) -> None:
    pt = gawky.Array([[30.0, 60.0], []], device=device)
    before = device.counters()
    factors = corrections()["table"].evaluate(0.5, pt * 1)
    assert (device.counters(), factors.explain().fallbacks) == (before, 0)
    assert factors.to_list() == [[0.8, 0.9], []]


def test_a_correction_that_is_misused_raises() -> None:
    flavour, pt = gawky.Array([5, 3]), gawky.Array([30.0, 60.0])
    for inputs in [("sideways", flavour, pt), ("central", flavour, pt), ("up", 0.5, pt), ("up", pt)]:
        with pytest.raises((IndexError, RuntimeError, ValueError)):
            corrections()["tag"].evaluate(*inputs).to_list()


def test_jets_are_corrected(path: Path, tmp_path: Path) -> None:
    tables = {
        "Test_V1_MC_L2Relative_AK4PFchs.jec.txt": "{1 JetEta 1 JetPt [0]+[1]*log10(x) Correction L2Relative}\n"
        "-9 0 4 5 900 1.1 0.02\n0 9 4 5 900 0.9 0.03\n",
        "Test_V1_MC_Uncertainty_AK4PFchs.junc.txt": '{1 JetEta 1 JetPt "" Correction Uncertainty}\n'
        "-9 0 6 5 0.05 0.05 900 0.01 0.01\n0 9 6 5 0.04 0.04 900 0.02 0.02\n",
    }
    reader = extractor()
    for name, text in tables.items():
        (tmp_path / name).write_text(text)
        reader.add_weight_sets([f"* * {tmp_path / name}"])
    reader.finalize()
    lookups = reader.make_evaluator()
    stack = JECStack({name: lookups[name] for name in dir(lookups)})
    names = stack.blank_name_map | {"JetPt": "pt", "JetMass": "mass", "JetEta": "eta", "JetA": "area"}
    factory = CorrectedJetsFactory(names | {"ptRaw": "pt_raw", "massRaw": "mass_raw"}, stack)

    def varied(events: Any) -> Any:
        jets = events.Jet
        jets["pt_raw"], jets["mass_raw"] = jets.pt * 0.9, jets.mass * 0.9
        return factory.build(jets).JES_jes.up.energy

    found = varied(gawky.from_awkward(nanoaod.events(path)))
    assert isinstance(found, gawky.Array) and same(found.to_list(), varied(nanoaod.events(path)).to_list())


def test_certified_events_are_skimmed_with_uproot(path: Path, tmp_path: Path, device: gawky.Device) -> None:
    (tmp_path / "certified.json").write_text(json.dumps({"1": [[2, 4]]}))

    def skim(events: Any) -> Any:
        events = events[LumiMask(str(tmp_path / "certified.json"))(events.run, events.luminosityBlock)]
        jets = events.Jet[events.Jet.pt > 30]
        columns = {"Jet": ak.zip({"pt": jets.pt, "id": jets.jetId}), "met": events.MET.pt}
        with uproot.recreate(tmp_path / "skim.root") as file:
            file.mktree("tree", columns)
            file.mkrntuple("ntuple", columns)
        with uproot.open(tmp_path / "skim.root") as file:
            return [file[name].arrays().to_list() for name in ("tree", "ntuple")]

    assert skim(gawky.from_awkward(nanoaod.events(path), device)) == skim(nanoaod.events(path))


def test_jets_are_pickled_without_their_file(path: Path) -> None:
    jets = gawky.from_awkward(nanoaod.events(path)).Jet[:5]
    assert pickle.loads(pickle.dumps(jets)).px.to_list() == jets.px.to_list()


@pytest.mark.filterwarnings("ignore::gawky.FallbackWarning")
@pytest.mark.parametrize("hooks", ["_OVERRIDES", "_TRANSFORMS"])
def test_without_its_hooks_gawky_falls_back_and_is_right(hooks: str, path: Path, monkeypatch: Any) -> None:
    def analysis(e: Any) -> Any:
        jets = e.Muon.matched_jet
        return (
            jets.delta_r(e.Muon) * NAMES["grid"](jets.eta, jets.pt) * NAMES["sf"]["table"].evaluate(1.0, jets.pt)
        ).to_list()

    monkeypatch.setattr(f"gawky._hooks.{hooks}", {})
    monkeypatch.setattr("gawky._classes._combined", gawky._classes._combined.__wrapped__)
    assert same(analysis(gawky.from_awkward(nanoaod.events(path))), analysis(nanoaod.events(path)))


class Dijets(processor.ProcessorABC):
    def __init__(self, converts: bool) -> None:
        self.converts = converts

    def process(self, events: Any) -> Any:
        events = gawky.from_awkward(events) if self.converts else events
        a, b = ak.unzip(ak.combinations(events.Jet[events.Jet.matched_gen.pt > 20], 2))
        histogram = hist.Hist.new.Reg(5, 0, 300).Double().fill(ak.flatten((a + b).pt, axis=None))
        pending = [ak.sum(events.Muon.pt, axis=1)]  # It is computed after the file has been closed.
        return {events.metadata["dataset"]: {"pt": histogram, "events": len(events), "pending": pending}}

    def postprocess(self, accumulator: Any) -> Any:
        return accumulator


@pytest.mark.parametrize("executor", ["iterative", "futures", "dask"])
def test_a_runner_gives_the_same(executor: str, path: Path) -> None:
    def run(converts: bool, executor: Any) -> Any:
        runner = processor.Runner(executor=executor, schema=nanoaod.Schema, chunksize=60)
        result = runner({"random": [str(path)]}, Dijets(converts), treename="Events")["random"]
        return [
            result["events"],
            result["pt"].values(flow=True).tolist(),
            sorted(ak.concatenate(result["pending"]).to_list()),
        ]

    expected = run(False, processor.IterativeExecutor(status=False))
    if executor == "dask":
        from distributed import Client

        with Client(n_workers=1, threads_per_worker=2, dashboard_address=None) as client:
            found = run(True, processor.DaskExecutor(client=client, status=False))
    elif executor == "futures":
        found = run(True, processor.FuturesExecutor(workers=2, status=False))
    else:
        found = run(True, processor.IterativeExecutor(status=False))
    assert same(found, expected)
