import hashlib

import pytest

from harness.study import SHIPPED, load

CHECKSUMS = {
    "zero_sum.bug": "7152cf0d0d70d23b0c392c0f8d9871cd76345eba66330dd7659dfb7b731bb019",
    "anchored.bug": "a02058a90b30078633a4bfd0670ba4ef71ce9561c1bdbc9bb44e2d6cbf382017",
    "refactored.bug": "b2d12d74c0764efea0d044cbe2084e5fbdfc070cd5802703bb85a1842705b655",
}


@pytest.mark.parametrize("name", CHECKSUMS)
def test_the_text_is_as_published(name):
    assert hashlib.sha256((SHIPPED / "jags" / name).read_bytes()).hexdigest() == CHECKSUMS[name]


@pytest.mark.parametrize("study", ["zero-sum", "anchored", "refactored"])
def test_jags_gets_the_text_unchanged(study):
    from harness.fits.plan import plan

    planned = plan(load(study))
    assert hashlib.sha256(planned.job.text.encode()).hexdigest() == CHECKSUMS[planned.study.model_file.name]
    assert planned.job.layout.shapes["walk"] == (807 + 775, 4)
    assert planned.job.keep["walk"] == (807, 4)


def test_the_australian_studies_differ_only_in_text_and_anchor():
    recipes = [load(name).recipe | {"anchor": None} for name in ("zero-sum", "anchored", "refactored", "corrected")]
    assert all(recipe == recipes[0] for recipe in recipes)
