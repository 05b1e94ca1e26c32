"""`harness check` as one line of a test. Nothing else is imported until a test asks for the fixture."""

from collections.abc import Callable
from typing import Any

import pytest

_WRITERS = pytest.StashKey[dict[Any, Any]]()  # the study that stored each baseline in this session


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--harness-accept", action="store_true", help="store new baselines for harness_check")


@pytest.fixture
def harness_check(request: pytest.FixtureRequest) -> Callable[..., None]:
    """Takes the arguments of `harness.check`, and fails the test unless the answer is unchanged."""
    from harness.report.check import check_blocks
    from harness.report.terminal import as_text
    from harness.tasks.check import check

    def run(*arguments: Any, **options: Any) -> None:
        result = check(*arguments, **{"accept": request.config.getoption("--harness-accept")} | options)
        if result.verdict == "accepted":
            writer = request.config.stash.setdefault(_WRITERS, {}).setdefault(result.baseline.resolve(), result.study)
            if repr(writer) != repr(result.study):
                pytest.fail(f"two different checks store {result.baseline}; give each a baseline=", pytrace=False)
        if not result:
            pytest.fail(as_text(check_blocks(result)), pytrace=False)

    return run
