"""The output of Triton and clang is clean, and is not once a barrier that it needs is gone."""

import pytest

from tools.barriers import Deletion, alarms_in, deletions_in, found_after, kernels_in
from tools.corpus import in_parallel

pytestmark = pytest.mark.shared


def messages_after(deletion):
    return [f"{deletion.path.name}: {each.message}" for each in found_after(deletion)]


def is_caught(deletion):
    return bool(alarms_in(found_after(deletion)))


def test_every_kernel_is_wholly_checked_and_clean(shared):
    whole = [Deletion(path, None) for path in kernels_in(shared / "kernels")]
    assert whole
    assert [message for found in in_parallel(messages_after, whole) for message in found] == []


def test_each_deleted_barrier_is_caught_where_all_are_needed(shared):
    paths = kernels_in(shared / "kernels", r"^(scan|layernorm)-|^attn-gfx942\.llir")
    deletions = [each for path in paths for each in deletions_in(path)]
    assert deletions
    assert [
        each for each, caught in zip(deletions, in_parallel(is_caught, deletions), strict=True) if not caught
    ] == []
