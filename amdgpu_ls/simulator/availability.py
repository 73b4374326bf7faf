"""Whether the simulator can run here. Only this and `checking` may be imported without NumPy."""

from importlib.util import find_spec

NO_NUMPY = "NumPy is not installed; install it with `pip install numpy`"


def has_numpy() -> bool:
    try:
        return find_spec("numpy") is not None
    except (ImportError, ValueError):
        return False
