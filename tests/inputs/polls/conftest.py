import numpy as np
import pandas as pd
import pytest

from harness.inputs import prepare
from harness.study import load

STUDY = """\
model = "tracker"
monitor = ["walk", "houseEffect"]
kind = "polls"

[recipe]
polls = "polls.csv"
elections = "elections.csv"
remainder = "Other"
parties = { Red = "red", Blue = "blue", Green = "green", Other = "other" }
"""
ELECTIONS = "date,red,blue,green,other,tpp_red\n2024-02-20,44,33,11,12,55\n2024-06-01,41,36,9,14,52\n"


@pytest.fixture
def table():
    """Sixteen polls, five days apart, as text that a test can spoil. Its index is the row in the file."""
    step = np.arange(16)
    start = pd.Timestamp("2024-03-01") + pd.to_timedelta(5 * step, unit="D")
    frame = pd.DataFrame(
        {
            "pollster": np.where(step % 2, "Brio", "Acme"),
            "start_date": start,
            "end_date": start + pd.Timedelta(days=3),
            "sample_size": 1000 + 200 * (step % 3),
            "red": 40 + step % 4,
            "blue": 37 - step % 4,
            "green": 10 + step % 3,
            "other": 13 - step % 3,
        }
    )
    return frame.astype(str).set_axis(step + 2)


@pytest.fixture
def study_of(tmp_path):
    def write(frame, **settings):
        frame.to_csv(tmp_path / "polls.csv", index=False)
        (tmp_path / "elections.csv").write_text(ELECTIONS)
        (tmp_path / "study.toml").write_text(STUDY)
        return load(tmp_path / "study.toml", **settings)

    return write


@pytest.fixture
def subject_of(study_of):
    return lambda frame, **settings: prepare(study_of(frame, **settings))


@pytest.fixture
def same_data():
    def same(first, second):
        data, other = first.data, second.data
        return data.keys() == other.keys() and all(np.array_equal(data[k], other[k], equal_nan=True) for k in data)

    return same
