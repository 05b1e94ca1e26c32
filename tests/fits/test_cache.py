import errno
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import harness
from harness import archive
from harness.fits import cache
from harness.fits.plan import plan
from harness.fits.sampling import key_of
from harness.study import Replay

pytestmark = pytest.mark.usefixtures("own_cache")


def fit(study, **settings):
    return harness.fit(harness.load(study, **settings), engine="jags")


def test_a_second_fit_comes_whole_from_the_cache(mean_study):
    first, second = fit(mean_study), fit(mean_study)
    assert (first.run.cached, second.run.cached) == (False, True)
    assert np.array_equal(first.draws["mu"], second.draws["mu"])
    assert first.diagnostics.equals(second.diagnostics)


def test_the_key_follows_text_data_settings_and_versions(mean_study, monkeypatch):
    def key(method="jags", **settings):
        return key_of(plan(harness.load(mean_study, **settings)).job, method)

    changes = [{}, {"vague": 1}, {"data": {"N": 1, "y": [1]}}, {"seed": 2}, {"ess": 500}, {"monitor": "mu,y"}]
    keys = [*(key(**change) for change in changes), key("hmc"), key(Replay()), key(Replay(thin=5))]
    assert key(time_limit=5) == keys[0]
    monkeypatch.setattr(cache, "versions", lambda: {"pyjags": "9"})
    assert len({*keys, key()}) == len(keys) + 1


@pytest.mark.parametrize("damage", [lambda b: b[:100], lambda b: b[:3000] + b"\xff" * 8 + b[3008:]])
def test_a_damaged_entry_is_recomputed(mean_study, own_cache, damage):
    first = fit(mean_study)
    (entry,) = own_cache.rglob("fit.npz")
    entry.write_bytes(damage(entry.read_bytes()))
    second = fit(mean_study)
    assert not second.run.cached
    assert np.array_equal(first.draws["mu"], second.draws["mu"])


def test_two_users_of_one_cache_sample_once(mean_study):
    with ThreadPoolExecutor(2) as threads:
        assert sorted(one.run.cached for one in threads.map(fit, [mean_study] * 2)) == [False, True]


def test_the_oldest_entries_go_and_nothing_else(mean_study, own_cache, monkeypatch):
    fit(mean_study)
    (own_cache / "notes.txt").write_text("mine")
    monkeypatch.setattr(cache, "MAX_BYTES", 1.8 * next(own_cache.rglob("fit.npz")).stat().st_size)
    fit(mean_study, seed=2)
    assert len(list(own_cache.rglob("fit.npz"))) == 1
    assert (own_cache / "notes.txt").exists()


def test_a_full_disk_does_not_lose_a_finished_fit(mean_study, own_cache, monkeypatch, caplog):
    def full(file, *_):
        file.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(archive, "pack", full)
    assert fit(mean_study).converged
    assert "not cached" in caplog.text
    assert not list(own_cache.rglob("*.npz"))


def test_an_unusable_cache_is_done_without(mean_study, own_cache):
    own_cache.write_text("a file")
    assert fit(mean_study).converged


def test_no_cache_writes_nothing(mean_study, own_cache):
    assert harness.fit(mean_study, engine="jags", cache=False).converged
    assert not own_cache.exists()
