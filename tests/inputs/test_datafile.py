import zipfile

import numpy as np
import pytest
from numpy.testing import assert_equal

from harness.errors import InputError
from harness.inputs import datafile
from harness.inputs.datafile import read_data

EXPECTED = {"N": np.array(2.0), "y": np.array([[1, np.nan, 3], [4, 5, 6]])}
JSON = '{"N": 2, "y": [[true, null, 3], [4, 5, 6]], ".RNG.name": "base::Super-Duper"}'
DUMP = "N <- 2L\r\ny <- structure(c(1, 4, NA, 5, 3, 6), dim = 2:3)\r\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.json", JSON.encode()),
        ("d.JSON", JSON.replace("null", '"NA"').encode("utf-16")),
        ("d.R", DUMP.encode("utf-8-sig")),
        ("d.txt", f"# caf\xe9\n{DUMP}".encode("cp1252")),
    ],
)
def test_text_formats_agree(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert_equal(read_data(tmp_path / name), EXPECTED)


def test_npz(tmp_path):
    np.savez_compressed(tmp_path / "d.npz", N=2, y=np.asfortranarray(EXPECTED["y"], dtype=">f4"))
    data = read_data(tmp_path / "d.npz")
    assert_equal(data, EXPECTED)
    assert {array.dtype for array in data.values()} == {np.dtype(float)}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.json", '{"y": [1,\n 2,]}', r"d.json:2:\d: not valid JSON"),
        ("d.json", '{"y": [[1, 2], [3]]}', "`y` has rows of unequal length"),
        ("d.json", '{"y": [1, "two"]}', "`y` is not all numbers.*two"),
        ("d.json", '{"y": {"a": 1}}', "`y` is not all numbers"),
        ("d.json", '{"y": 1, "y": 2}', "`y` is given twice"),
        ("d.json", "[1]", "one object"),
        pytest.param("d.json", "[" * 100_000, "nested too deeply", id="deep"),
        ("d.npz", "text", "not an NPZ"),
        ("d.RData", "", "dump"),
    ],
)
def test_refusals(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_data(tmp_path / name)


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.array([{}]), "plain numeric"), (np.array([1j]), "complex"), (np.array(["2020"], "M8[Y]"), "datetime")],
)
def test_npz_holds_only_real_numbers(tmp_path, array, message):
    np.savez(tmp_path / "d.npz", y=array)
    with pytest.raises(InputError, match=message):
        read_data(tmp_path / "d.npz")


def test_npz_is_refused_by_its_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(datafile, "MAX_NPZ_BYTES", 10_000)
    np.savez_compressed(tmp_path / "d.npz", y=np.zeros(10_000))
    with pytest.raises(InputError, match="unpacks to more than"):
        read_data(tmp_path / "d.npz")


def test_npz_whose_header_overstates_its_size(tmp_path):
    with zipfile.ZipFile(tmp_path / "d.npz", "w") as archive, archive.open("y.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**13,)})
    with pytest.raises(InputError, match="not an NPZ"):
        read_data(tmp_path / "d.npz")
