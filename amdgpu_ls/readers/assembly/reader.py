"""Reads one function of assembly, or of a listing from llvm-objdump, into a machine function."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache, partial

from amdgpu_ls.isa import families
from amdgpu_ls.isa.target import Target
from amdgpu_ls.readers.assembly.asm_comments import with_comments
from amdgpu_ls.readers.assembly.body import AsmText, read_body
from amdgpu_ls.readers.assembly.function import AsmFunction, build_function
from amdgpu_ls.readers.assembly.kernels import descriptor_of_kernel_code, read_kernel
from amdgpu_ls.syntax.mir.fields import Node, parse_field
from amdgpu_ls.text.problem import Problem


def read_assembly_function(
    name: str,
    lines: tuple[str, ...],
    text: AsmText,
    targets: Sequence[Target],
    earlier: AsmFunction | None = None,
) -> AsmFunction:
    """The first target under which the most lines can be read is believed. `earlier` saves work."""
    attempts = []
    for each in targets:
        known_lines = earlier.known_lines if earlier and earlier.target is each else {}
        attempts.append((each, read_body(name, lines, text, each, known_lines)))
        if len(targets) == 1 or not attempts[-1][1].faults:
            break
    target, body = min(attempts, key=lambda attempt: attempt[1].faults) if attempts[1:] else attempts[0]
    known = earlier.decoded_lines if earlier and earlier.target is target else {}
    function, around = build_function(body, lines, target, known), text.surroundings
    function.known_lines = body.known_lines
    if around.descriptor is not None:
        metadata = kernel_metadata(around.file.kernel_list).get(name)
        function.kernel = read_kernel(dict(around.descriptor), metadata, target)
    elif around.kernel_code is not None:
        function.kernel = read_kernel(descriptor_of_kernel_code(dict(around.kernel_code)), None, target)
    function.is_entry_function = _is_entry(function)
    if text.asm_comments:
        function.with_asm_comments = cache(partial(with_comments, function, body, text.asm_comments))
    return function


def _is_entry(function: AsmFunction) -> bool | None:
    if function.kernel:
        return True
    # llc opens every function that is called with a wait for its caller's loads.
    opens_with_wait = any(each.name in families.COUNTER_WAIT for each in function.instructions[:1])
    is_called = function.surroundings.is_called
    if is_called is None:
        is_called = opens_with_wait and function.surroundings.file.is_from_llc
    return False if is_called or "S_SETPC_B64_return" in function.opcodes else None


@lru_cache(maxsize=4)
def kernel_metadata(kernel_list: str) -> Mapping[str, Node]:
    kernels = parse_field(kernel_list) if kernel_list else None
    listed = kernels.children if kernels and not isinstance(kernels, Problem) else ()
    return {each.text_of(".symbol").removesuffix(".kd") or each.text_of(".name"): each for each in listed}
