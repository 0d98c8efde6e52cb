import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from bob.bio.base.algorithm import Distance
from bob.bio.base.pipelines import PipelineSimple, execute_pipeline_simple
from bob.bio.cancelable.database import EmbeddingDatabase
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.errors import InputError
from bob.pipelines import wrap


def synthetic(subjects, persons=None, samples=None, seed=0, features=4):
    vectors = np.random.default_rng(seed).normal(size=(len(subjects), features))
    return Embeddings.create("synthetic", vectors, subjects, samples, persons)


def listed_pairs(database):
    return [(ref, probe.template_id) for probe in database.probes() for ref in probe.references]


def plain_pipeline():
    return PipelineSimple(wrap(["sample"], FunctionTransformer(list)), Distance())


@given(st.lists(st.integers(0, 7), min_size=1, max_size=25))
def test_paper_protocol_lists_each_pair_once(subjects):
    persons = [subject // 2 for subject in subjects]
    data = synthetic(subjects, persons, [f"s{i}" for i in range(len(subjects))])
    first = {subjects.index(subject) for subject in subjects}
    expected = [
        (f"s{i}", f"s{j}")
        for i, j in itertools.combinations(range(len(subjects)), 2)
        if subjects[i] == subjects[j] or ({i, j} <= first and persons[i] != persons[j])
    ]
    database = EmbeddingDatabase(data)
    assert sorted(listed_pairs(database)) == sorted(expected)
    assert all(probe.references for probe in database.probes())


def test_enrol_probe_never_compares_the_two_eyes_of_a_person():
    data = synthetic(list("LLLRRRxx"), list("ppppppqq"))
    database = EmbeddingDatabase(data, "enrol-probe", enrol=2)
    enrolled = {ref.template_id: [s.key for s in ref] for ref in database.references()}
    assert enrolled == {"L": ["L_0", "L_1"], "R": ["R_0", "R_1"], "x": ["x_0", "x_1"]}
    assert listed_pairs(database) == [("L", "L_2"), ("x", "L_2"), ("R", "R_2"), ("x", "R_2")]
    assert database.references("eval") == database.probes("eval") == []


def test_stock_bob_reproduces_the_known_error_rate(shared):
    from bob.measure import eer

    database = EmbeddingDatabase(shared / "embeddings" / "orl-dlib128.npz")
    scores = plain_pipeline()([], database.references(), database.probes(), score_all_vs_all=False)
    split = {True: [], False: []}
    for probe in scores:
        for reference in probe:
            split[probe.subject_id == reference.subject_id].append(reference.data)
    assert (len(split[True]), len(split[False])) == (1800, 780)
    assert eer(np.array(split[False]), np.array(split[True])) == pytest.approx(0.00239, abs=1e-5)


def test_no_value_shows_in_a_repr_and_a_sample_travels_alone():
    data = Embeddings.create("x", np.full((500, 64), 7.654321), np.arange(500) // 2)
    database = EmbeddingDatabase(data)
    shown = [database, vars(database), database.references(), database.probes()]
    assert "7.65" not in repr(shown) + str(database)
    assert len(pickle.dumps(database.all_samples()[0])) < 2000


@given(st.lists(st.text("./%2EF -=\n", min_size=1, max_size=5), unique=True, min_size=1))
def test_template_ids_are_distinct_relative_paths(labels):
    database = EmbeddingDatabase(synthetic(["a"] * len(labels), samples=labels))
    ids = database.template_ids("dev")
    assert len(set(ids)) == len(labels)
    assert not any(".." in id_ or id_[0] in "/=-" or id_.split() != [id_] for id_ in ids)
    assert [sample.key for sample in database.all_samples()] == labels


def test_subject_labels_cannot_lead_checkpoints_out_of_the_output_folder(tmp_path):
    subjects = [str(tmp_path / "outside")] * 2 + ["../../outside"] * 2
    database = EmbeddingDatabase(synthetic(subjects, samples=list("abcd")), "enrol-probe")
    pipeline = PipelineSimple(make_pipeline(plain_pipeline().transformer), Distance())
    execute_pipeline_simple(
        pipeline, database, None, ["dev"], tmp_path / "out", True, True, *[None] * 3
    )
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_background_holds_other_persons_only(tmp_path):
    data = synthetic(list("aabb"))
    assert EmbeddingDatabase(data).background_model_samples() == []
    synthetic(list("cd"), seed=1).save(tmp_path / "others.npz")
    database = EmbeddingDatabase(data, background=tmp_path / "others.npz")
    assert [s.subject_id for s in database.background_model_samples()] == ["c", "d"]
    assert len(database.all_samples()) == 6
    assert len(database.all_samples("dev")) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"background": synthetic(list("cd"), list("ca"), seed=1)}, "share 1 labels, such as 'a'"),
        ({"background": synthetic(list("cd"))}, "share embeddings"),
        ({"background": synthetic(list("cd"), features=5)}, "has 5 features"),
        ({"protocol": "all"}, "protocol must be"),
        ({"enrol": 0}, "at least 1"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(InputError, match=message):
        EmbeddingDatabase(synthetic(list("aabb")), **options)
