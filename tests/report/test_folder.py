import pytest

from harness.errors import InputError
from harness.report.folder import MANIFEST, Folder


def fill(path, command="run", key=None, **files):
    with Folder(path, command).writing(key) as scratch:
        for stem, text in files.items():
            (scratch / f"{stem}.csv").write_text(text)


def contents(path):
    return {file.stem: file.read_text() for file in path.iterdir() if file.name != MANIFEST}


def test_our_files_are_replaced_and_stale_ones_go_but_others_stay(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    fill(tmp_path, summary="1", movement="1", swing="1")
    (tmp_path / "swing.csv").write_text("edited")
    fill(tmp_path, summary="2")
    assert contents(tmp_path) == {"notes": "mine", "summary": "2", "swing": "edited"}


def test_someone_elses_file_is_refused_before_any_work(tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(InputError, match=r"will not overwrite summary\.csv"):
        Folder(tmp_path, "run")


def test_a_file_of_ours_that_was_edited_is_kept(tmp_path):
    fill(tmp_path, summary="1", other="1")
    (tmp_path / "summary.csv").write_text("edited")
    with pytest.raises(InputError, match="you have edited"):
        fill(tmp_path, summary="2", other="2")
    assert contents(tmp_path) == {"summary": "edited", "other": "1"}


def test_another_commands_output_is_kept(tmp_path):
    fill(tmp_path, summary="1")
    with pytest.raises(InputError, match="harness run"):
        Folder(tmp_path, "compare")


def test_a_failed_write_leaves_the_old_files(tmp_path):
    fill(tmp_path, summary="1")
    with pytest.raises(OSError, match="full"), Folder(tmp_path, "run").writing(None) as scratch:
        (scratch / "summary.csv").write_text("half")
        raise OSError("full")
    assert contents(tmp_path) == {"summary": "1"}


def test_a_folder_knows_when_it_is_current(tmp_path):
    fill(tmp_path, key="a", summary="1")
    assert Folder(tmp_path, "run").key == "a"
    (tmp_path / "summary.csv").unlink()
    assert Folder(tmp_path, "run").key is None
