"""When the cycle collector scans everything."""

import subprocess
import sys

PROGRAM = """
import gc
from amdgpu_ls.gc_tuning import keep_running

def full_collections(is_cyclic):
    before = gc.get_stats()[2]["collections"]
    for _ in range(12):
        facts = [[] for _ in range(100_000)]
        facts.append(facts if is_cyclic else None)
        del facts
    return gc.get_stats()[2]["collections"] - before

keep_running()
model = [[] for _ in range(600_000)]
gc.collect()
print(full_collections(False), full_collections(True))
"""


def test_only_garbage_that_piles_up_brings_a_full_collection():
    printed = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, check=True).stdout
    after_freed, after_cyclic = map(int, printed.split())
    assert after_freed == 0 < after_cyclic
