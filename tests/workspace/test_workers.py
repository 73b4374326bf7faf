import os
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

from amdgpu_ls.workspace.files import workers


def test_windows_gets_no_more_workers_than_its_pool_takes(monkeypatch):
    def pool(count, initializer):
        ProcessPoolExecutor(count).shutdown()  # it checks the count, and starts nothing
        return ThreadPoolExecutor(1)

    ProcessPoolExecutor(1).shutdown()  # its imports go by the platform
    inputs = [workers.Input(str(number)) for number in range(100)]
    with monkeypatch.context() as patched:
        patched.setattr(os, "cpu_count", lambda: 128)
        patched.setattr("concurrent.futures.ProcessPoolExecutor", pool)
        patched.setattr(sys, "platform", "win32")
        names = list(workers.for_each(lambda given: given.name, inputs, lambda given, why: why))
    assert names == [each.name for each in inputs]
