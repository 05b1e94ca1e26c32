import pytest

pytest_plugins = ["pytester"]


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """Fits are shared between tests, but never with the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARNESS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
