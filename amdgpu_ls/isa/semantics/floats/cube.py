"""The face of a cube map that a direction points at, and the coordinates on it."""

from collections.abc import Callable

import numpy as np

from amdgpu_ls.isa.semantics.bits import Array
from amdgpu_ls.isa.semantics.floats.operation import Formula, Setting


def _by_major_axis(choices: Callable[[Array, Array, Array], tuple[Array, Array, Array]]) -> Formula:
    def compute(_: Setting, x: Array, y: Array, z: Array) -> Array:
        if_x, if_y, if_z = choices(x, y, z)
        is_z = (np.abs(z) >= np.abs(x)) & (np.abs(z) >= np.abs(y))
        return np.where(is_z, if_z, np.where(np.abs(y) >= np.abs(x), if_y, if_x))

    return Formula(compute, is_monotone=False)


CUBE = {
    "id": _by_major_axis(lambda x, y, z: (0.0 + (x < 0), 2.0 + (y < 0), 4.0 + (z < 0))),
    "ma": _by_major_axis(lambda x, y, z: (2 * x, 2 * y, 2 * z)),
    "sc": _by_major_axis(lambda x, y, z: (np.where(x < 0, z, -z), x, np.where(z < 0, -x, x))),
    "tc": _by_major_axis(lambda x, y, z: (-y, np.where(y < 0, -z, z), -y)),
}
