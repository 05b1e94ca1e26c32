import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal

from harness.errors import InputError
from harness.inputs import prepare
from harness.study import load


@pytest.fixture
def model(tmp_path):
    (tmp_path / "m.bug").write_text("model { for (i in 1:N) { y[i] ~ dnorm(mu, 1) } mu ~ dnorm(0, 1) }")
    return tmp_path / "m.bug"


@pytest.mark.parametrize("recipe", ['data = "d.json"', "data = { N = 2, y = [1, nan], i = 0 }"])
def test_a_study_names_its_data_or_holds_it(model, recipe, caplog):
    model.with_name("d.json").write_text('{"N": 2, "y": [1, null], "i": 0}')
    model.with_name("s.toml").write_text(f'model = "m.bug"\n[recipe]\n{recipe}')
    subject = prepare(load(model.with_name("s.toml")))
    assert_equal(subject.data, {"N": 2, "y": [1, np.nan], "i": 0})
    assert caplog.messages == ["The model does not use this data: i."]


@pytest.mark.parametrize(
    "y",
    [
        [1, None],
        np.ma.array([1, 7], mask=[False, True]),
        [np.ma.array(1), np.ma.array(7, mask=True)],
        pd.Series([1, None], dtype="Int64"),
        pd.Series([True, None], dtype="boolean"),
    ],
)
def test_python_values_keep_what_is_missing(model, y, caplog):
    subject = prepare(load(model, data={"N": 2, "y": y}))
    assert_equal(subject.data["y"], [1, np.nan])
    assert not caplog.messages


def test_a_data_frame_gives_its_columns(model):
    assert_equal(prepare(load(model, data=pd.DataFrame({"y": [1, 2]}))).data, {"y": [1, 2]})


def test_data_is_optional(model):
    assert prepare(load(model)).data == {}


def test_data_of_another_kind_is_refused(model):
    with pytest.raises(InputError, match="data: should be a file"):
        prepare(load(model, data=3))


def test_a_data_frame_may_have_labels_that_the_model_does_not_use(model):
    frame = pd.DataFrame({"y": [1.0, 2.0], "who": ["a", "b"]})
    assert list(prepare(load(model, data=frame)).data) == ["y"]
