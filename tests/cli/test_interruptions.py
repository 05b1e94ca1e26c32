"""Real processes, really stopped."""

import json
import signal
import subprocess
import sys
import time

import psutil
import pytest

from harness import archive

# As the `harness` command, but saving after every slice.
COMMAND = "import harness.engines.jags.chain as c; c.SAVE_SECONDS = 0; from harness.cli import main; main()"
SLOW = "model { for (i in 1:300) { y[i] ~ dt(mu, 1, 4) }\n mu ~ dnorm(0, 1) }"
PLAN = {"chains": 2, "adapt": 10, "burn_in": 0, "iterations": 3000, "thin": 1}


@pytest.fixture
def command(write, own_cache):
    model, data = write("slow.bug", SLOW), write("slow.json", {"y": [0.1] * 300})
    settings = [part for key, value in PLAN.items() for part in ("--set", f"replay.{key}={value}")]
    return [sys.executable, "-c", COMMAND, "run", model, "--data", data, "--replay", "--json", *settings]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def check_that_it_goes_on(command, cache):
    first_draw = archive.read(next(cache.glob("*/journal/0/0.npz")))[1]["draws:mu"][0]
    record = json.loads(subprocess.check_output(command))
    assert (record["sampler"]["resumed"], record["draws"]) == (True, 3000)
    assert archive.read(next(cache.glob("*/fit.npz")))[1]["draws:mu"][0, 0] == pytest.approx(first_draw)
    assert not list(cache.glob("*/journal"))


@pytest.mark.parametrize(("blow", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_leaves_no_process_and_goes_on(command, own_cache, blow, code):
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        wait_for(lambda: list(own_cache.glob("*/journal/0/1.npz")))
        workers = psutil.Process(run.pid).children()
        run.send_signal(blow)
        assert "Traceback" not in run.communicate()[1]
    assert (run.returncode, len(workers)) == (code, 2)
    wait_for(lambda: all(map(is_gone, workers)))
    check_that_it_goes_on(command, own_cache)


def test_a_full_disk_stops_the_run_and_it_goes_on_later(command, own_cache):
    small_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500)); "
    full = subprocess.run([*command[:2], small_disk + COMMAND, *command[3:]], capture_output=True, text=True)
    assert full.returncode == 2
    assert "the same command goes on" in full.stderr
    check_that_it_goes_on(command, own_cache)
