from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from matplotlib import pyplot

import bob.measure as measure
from bob.bio.cancelable import BioHash, Key, Scheme
from bob.bio.cancelable.benchmark import Options, run_benchmark
from bob.bio.cancelable.benchmark.criteria import identification
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.metrics.detection_cost import min_dcf
from bob.bio.cancelable.scenarios import SCENARIOS
from bob.bio.cancelable.synthetic import Recipe, generate
from bob.bio.cancelable.system import System

DATA = generate("synthetic", Recipe([5] * 30, 32, 12, 0.7, paired=3))
RNG = np.random.default_rng(0)
REFERENCES = RNG.integers(0, 150, 600)
MATES = REFERENCES // 5 * 5 + (REFERENCES + RNG.integers(1, 5, 600)) % 5
PROBES = RNG.integers(0, 150, 600)
PROBES = np.where(np.arange(600) % 2 | (PROBES == REFERENCES), MATES, PROBES)
MATED, FOLDS = REFERENCES // 5 == PROBES // 5, np.arange(600) // 200


class Signs(Scheme):
    def draw(self, stream, n_features):
        return stream.normal((n_features, 48))

    def apply(self, parameters, X):
        return (X @ parameters > 0).astype(np.uint8)


class OwnProbe(Signs):
    def query(self, parameters, X):
        return np.round(X @ parameters)

    def compare(self, references, probes):
        return (2.0 * references - 1) @ probes.T


class Keyed(Signs):
    def compare(self, references, probes):
        return (references[:, None] == probes) @ (self.parameters()[0] > 0).astype(float)


class Masked(Signs):
    def enrol(self, parameters, X, fresh):
        mask = fresh.integers(2, (len(X), 48)).astype(np.uint8)
        return {"mask": mask, "masked": self.apply(parameters, X) ^ mask}

    def compare(self, references, probes):
        return ((references["mask"] ^ references["masked"])[:, None] == probes).mean(axis=2)


class Deciding(Masked):
    def compare(self, references, probes):
        return super().compare(references, probes) > 0.7


class Forgetful(Signs):
    """Like Signs, except that whoever it was trained on gets a template of zeros."""

    def fit(self, X, y):
        self.seen_ = X / np.linalg.norm(X, axis=1)[:, None]
        return self

    def apply(self, parameters, X):
        return super().apply(parameters, X) * ((X @ self.seen_.T).max(axis=1) < 0.9999)[:, None]


@pytest.fixture
def trials(tmp_path):
    columns = {"a": DATA.samples[REFERENCES], "b": DATA.samples[PROBES], "fold": FOLDS}
    pd.DataFrame(columns | {"mated": MATED}).to_csv(tmp_path / "trials.csv")
    return tmp_path / "trials.csv"


def run(schemes, data=DATA, client=None, parts=None, **options):
    options = Options(attacks=False, **options)
    results = run_benchmark(data, schemes, options, client=client, parts=parts)
    assert not [info.error for info in results.schemes if info.error]
    return results


def values(results, label, scenario, group=""):
    own = (
        f for f in results.figures if (f.scheme, f.scenario, f.group) == (label, scenario, group)
    )
    return {figure.metric: figure for figure in own}


def plain_accuracy(scores, decides):
    shares = []
    for own in (fold == FOLDS for fold in range(3)):
        seen = np.unique(scores[~own])
        thresholds = [0.5] if decides else [-np.inf, *(seen[1:] + seen[:-1]) / 2, np.inf]
        best = max(thresholds, key=lambda t: ((scores >= t) == MATED)[~own].sum())
        shares.append(((scores >= best) == MATED)[own].mean())
    return np.mean(shares)


def plain_searches(matrix):
    """Each probe's share of the first place, its own score, and its best rival's."""
    for probe in np.flatnonzero(np.arange(150) % 5):
        own = matrix[probe // 5 * 5, probe]
        rivals = matrix[::5, probe][DATA.persons[::5] != DATA.persons[probe]]
        yield (own >= rivals.max()) / (1 + (rivals == own).sum()), own, rivals.max()


@pytest.mark.parametrize("kind", [Signs, OwnProbe, Keyed, Masked, Deciding, Forgetful])
def test_every_kind_of_scheme_in_every_scenario(kind, trials):
    results = run([kind], trials=trials, identification=True)
    assert (results.datasets[0].mated, results.datasets[0].non_mated) == (sum(MATED), sum(~MATED))
    nobody = Embeddings.create("other", np.ones((1, 32)), ["nobody"])
    system = System.fit(kind(Key.from_seed(0)), nobody, 32)
    for name, scenario in SCENARIOS.items():
        found, key_ids = values(results, system.scheme.name, name), scenario.key_ids(DATA.subjects)
        records = system.enrol(DATA.vectors, key_ids, 0)
        first, own, rival = np.array(
            [*plain_searches(system.match_claimed(records, DATA.vectors))]
        ).T
        expected = {"rank_1": first.mean()}
        if kind is Deciding:
            expected |= {"fpir": rival.mean(), "fnir": 1 - (first * own).mean()}
            assert "decisions" in found["fnir_at_fpir_1e-2"].note
        else:
            threshold = measure.far_threshold(rival, [], 0.01)
            expected["fnir_at_fpir_1e-2"] = 1 - (first * (own >= threshold)).mean()
        if scenario.recognises:
            scores = system.match(records, system.query(DATA.vectors, key_ids))[REFERENCES, PROBES]
            expected["min_dcf_5e-2"] = min_dcf(scores[~MATED], scores[MATED], 0.05)
            expected["fold_accuracy"] = plain_accuracy(scores, kind is Deciding)
        for metric, value in expected.items():
            assert found[metric].value == pytest.approx(value), (name, metric)
            assert found[metric].low <= found[metric].value <= found[metric].high


def test_workers_give_the_figures_of_threads(trials):
    options = {"trials": trials, "identification": True, "scenarios": ("normal", "stolen")}
    schemes = ["biohash:centre=true"]
    with Client(n_workers=1, host="127.0.0.1", dashboard_address=None) as client:
        far = run(schemes, client=client, **options)
    near = run(schemes, **options)
    assert (far.figures, far.curves) == (near.figures, near.curves)


def test_an_edited_list_is_not_resumed(trials, tmp_path):
    options = {"parts": tmp_path / "parts", "trials": trials, "scenarios": ("stolen",)}
    before = values(run([], **options), "unprotected", "normal")
    pd.read_csv(trials)[:300].to_csv(trials, index=False)
    after = values(run([], **options), "unprotected", "normal")
    assert before["fold_accuracy"].value != after["fold_accuracy"].value


def test_groups_and_splits_of_a_list(trials):
    side = np.where(np.arange(150) < 75, "dev", "eval")
    columns = {"side": side}
    data = Embeddings.create("synthetic", DATA.vectors, DATA.subjects, columns=columns)
    options = {"trials": trials, "scenarios": ("stolen",)}
    results = run([], data, groups="side", **options)
    threshold = values(results, "unprotected", "normal")["group_threshold"].value
    unit = DATA.vectors / np.linalg.norm(DATA.vectors, axis=1)[:, None]
    scores = (1 + (unit[REFERENCES] * unit[PROBES]).sum(axis=1)) / 2
    fnmr = (scores[MATED & (REFERENCES >= 75)] < threshold).mean()
    assert values(results, "unprotected", "normal", "eval")["fnmr"].value == pytest.approx(fnmr)

    within = side[REFERENCES] == side[PROBES]
    with pytest.raises(InputError, match=f"{sum(~within)} trials, such as.*would drop them"):
        run([], data, split="side", **options)
    pd.read_csv(trials)[within].to_csv(trials, index=False)
    found = values(run([], data, split="side", **options), "unprotected", "normal")
    own = within & (REFERENCES >= 75)
    assert found["eer"].value == pytest.approx(
        measure.eer(scores[own & ~MATED], scores[own & MATED])
    )


def test_a_list_of_one_kind_is_refused(trials):
    pd.read_csv(trials)[~MATED].to_csv(trials, index=False)
    with pytest.raises(InputError, match="0 mated"):
        run([], trials=trials)


def test_too_many_keyed_searches_say_so(monkeypatch):
    monkeypatch.setattr(identification, "MAX_KEYED_PAIRS", 1000)
    results = run(["biohash"], identification=True, scenarios=("normal", "stolen"))
    assert "over the limit" in values(results, "biohash", "normal")["rank_1"].note
    assert values(results, "biohash", "stolen")["rank_1"].value > 0.5


def write_database(arguments):
    DATA.save("data.npz")
    text = "from bob.bio.cancelable.database import EmbeddingDatabase\n"
    Path("db.py").write_text(f"{text}database = EmbeddingDatabase('data.npz', {arguments})")


def test_the_pipeline_and_the_command_score_the_same_list(bob, trials):
    write_database("trials='trials.csv'")
    bob("bio pipeline simple db.py biohash stolen-token")
    words = "-s biohash --scenario stolen --no-attacks -o out --write-scores --trials trials.csv"
    bob(f"bio cancelable benchmark data.npz {words}")
    bits = BioHash(Key.from_seed(0)).transform(DATA.vectors)
    shares = (bits[REFERENCES] == bits[PROBES]).mean(axis=1)
    expected = sorted(zip(DATA.samples[REFERENCES], DATA.samples[PROBES], shares, strict=True))

    def listed(path):
        table = pd.read_csv(path)[["bio_ref_template_id", "probe_template_id", "score"]]
        return sorted(table.itertuples(index=False, name=None))

    assert listed("out/scores/data/biohash-stolen.csv") == expected
    assert listed("results/scores-dev.csv") == sorted(set(expected))


def test_identification_agrees_with_bob_bio_cmc_and_dir(bob, monkeypatch):
    """Asymmetric scores do not tie; Bob would count a tie as a miss."""
    write_database("'enrol-probe'")
    bob("bio pipeline simple db.py biohash asymmetric stolen-token")
    label = "biohash:asymmetric=true"
    results = run([label], identification=True, scenarios=("stolen",))
    curves = {c.kind: c.columns for c in results.curves if c.scheme == label}
    drawn, draw = [], pyplot.semilogx
    monkeypatch.setattr(pyplot, "semilogx", lambda *a, **k: drawn.append(a[:2]) or draw(*a, **k))

    bob("bio cmc results/scores-dev.csv -o cmc.pdf")
    assert drawn[0][1] == pytest.approx(curves["cmc"]["rate"])

    # Bob's open set needs probes that are not enrolled: each again, without its own subject.
    scores = pd.read_csv("results/scores-dev.csv")
    unknown = scores[scores.bio_ref_subject_id != scores.probe_subject_id].copy()
    unknown["probe_template_id"] += "-unknown"
    pd.concat([scores, unknown]).to_csv("open.csv", index=False)
    bob("bio dir open.csv -o dir.pdf")
    fpir, found = map(np.array, drawn[1])
    ours = np.searchsorted(-np.array(curves["open_set"]["fpir"]), -fpir)
    assert 1 - found[fpir < 0.2] == pytest.approx(
        np.array(curves["open_set"]["fnir"])[ours][fpir < 0.2]
    )
    at_1 = found[np.isclose(fpir, 0.01)]
    assert [values(results, label, "stolen")["fnir_at_fpir_1e-2"].value] == pytest.approx(1 - at_1)
