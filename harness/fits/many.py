"""Many fits at once, on all cores or on a Dask cluster."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from harness.engines.run import Engine
from harness.errors import InputError
from harness.fits.fit import Fit, assemble, sample
from harness.fits.plan import Plan
from harness.fits.sampling import is_cached, key_of
from harness.orphans import exit_with
from harness.progress import show_progress


def fit_each[T](
    plans: Sequence[Plan], then: Callable[[Fit], T], *, engine: Engine, cache: bool, cluster: str | None = None
) -> list[T]:
    """`then` of each fit, in order. It runs where the fit does, so draws travel only if it returns them."""
    groups: dict[str, list[int]] = {}  # plans that differ only in what they make of the draws share one sample
    for number, planned in enumerate(plans):
        groups.setdefault(key_of(planned.job, engine), []).append(number)
    fresh = [group for group in groups.values() if not (cache and is_cached(plans[group[0]].job, engine))]
    remote = fresh if cluster or len(fresh) > 1 else []
    local = [group for group in groups.values() if group not in remote]
    results: dict[int, T] = {}
    for group in local:
        results.update(zip(group, _fit_group([plans[i] for i in group], then, engine, cache), strict=True))
    calls = [partial(_fit_group, [plans[i] for i in group], then, engine, cache) for group in remote]
    for group, found in zip(remote, in_parallel(calls, cluster), strict=True):
        results.update(zip(group, found, strict=True))
    return [results[number] for number in range(len(plans))]


def in_parallel[T](calls: Sequence[Callable[[], T]], cluster: str | None) -> list[T]:
    """Workers take one call after another, so compiled code is reused where shapes allow."""
    if not calls:
        return []
    from joblib import Parallel, delayed

    results: list[T] = []
    with _workers(cluster, len(calls)):
        show_progress(f"{len(calls)} fits", 0)
        for result in Parallel(return_as="generator", batch_size=1, max_nbytes=None)(delayed(call)() for call in calls):
            results.append(result)
            show_progress(f"{len(calls)} fits", len(results) / len(calls))
    return results


def _fit_group[T](plans: list[Plan], then: Callable[[Fit], T], engine: Engine, cache: bool) -> list[T]:
    result = sample(plans[0], engine, cache=cache)
    return [then(assemble(planned, result)) for planned in plans]


def _begin_worker(parent: int) -> None:
    exit_with(parent)
    logging.getLogger("harness").addHandler(logging.NullHandler())  # results say the same, without breaking the bar


@contextmanager
def _workers(cluster: str | None, tasks: int) -> Iterator[None]:
    from joblib import cpu_count, parallel_config

    with ExitStack() as stack:
        if cluster is None:
            jobs = min(cpu_count(), tasks)
            stack.enter_context(
                parallel_config("loky", n_jobs=jobs, initializer=_begin_worker, initargs=(os.getpid(),))
            )
        else:
            try:
                from distributed import Client

                stack.enter_context(Client(cluster, timeout=10))
            except ImportError:
                raise InputError("a cluster needs the extra `dask`: pip install '.[dask]' in a clone") from None
            except (OSError, ValueError) as error:
                raise InputError(f"no Dask scheduler answers at {cluster}: {error}") from None
            stack.enter_context(parallel_config("dask", n_jobs=-1))
        yield
