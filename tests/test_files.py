import pytest

from harness.errors import InputError
from harness.files import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["plain", "Ynys Môn,4", "Rëy,\x1b1", "“Labour” – 40€"])
def test_text_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "file").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "file") == text


def test_valid_utf_8_is_never_taken_for_windows_text(tmp_path):
    (tmp_path / "file").write_text("# σ² prior\nmodel{}", encoding="utf-8")
    assert "σ²" in read_text(tmp_path / "file")


def test_a_file_past_its_limit_is_refused(tmp_path):
    (tmp_path / "file").write_text("x" * 11)
    with pytest.raises(InputError, match="limit"):
        read_text(tmp_path / "file", limit=10)
