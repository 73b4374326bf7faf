import os
import random
import shutil
import signal

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")
pytest_plugins = ["tests.support.editor"]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    wants = {
        "llvm": (shutil.which("llc-22"), "needs LLVM 22: llc-22 is not on PATH"),
        "corpus": (item.config.option.corpus, "needs --corpus DIR"),
        "shared": (item.config.option.shared, "needs --shared DIR"),
        "slow": (item.config.option.slow, "needs --slow"),
        "editors": (item.config.option.editors, "needs --editors"),
    }
    for marker, (is_there, reason) in wants.items():
        if item.get_closest_marker(marker) and not is_there:
            if marker == "llvm" and os.environ.get("CI"):
                pytest.fail(reason)
            pytest.skip(reason)


@pytest.fixture(scope="session")
def corpus(request):
    return request.config.option.corpus.resolve()


@pytest.fixture(scope="session")
def shared(request):
    return request.config.option.shared.resolve()


@pytest.fixture(scope="session")
def sample(request):
    """`sample(paths, count)` is a seeded choice of them, or all of them under --full."""

    def choose(paths, count):
        paths = sorted(paths)
        if request.config.option.full or len(paths) <= count:
            return paths
        return sorted(random.Random(22).sample(paths, count))

    return choose
