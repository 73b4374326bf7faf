"""Stands in for llc and opt with the LLVM inside llvmlite: `embedded_tool.py FOLDER llc|opt FLAG...`.

FOLDER holds the llvmlite package. IR comes on standard input, and the answers have the tools' own shapes.
LLVM ends its process on many errors, so this runs as a script and imports nothing of the package.
"""

import re
import sys
from typing import Any, NoReturn

# opt's name for each pass that llvmlite can add, and llvmlite's.
PASSES = {
    "adce": "aggressive_dce",
    "aggressive-instcombine": "aggressive_instcombine",
    "always-inline": "always_inliner",
    "argpromotion": "argument_promotion",
    "break-crit-edges": "break_critical_edges",
    "constmerge": "constant_merge",
    "dce": "dead_code_elimination",
    "deadargelim": "dead_arg_elimination",
    "dse": "dead_store_elimination",
    "function-attrs": "post_order_function_attributes",
    "globaldce": "global_dead_code_eliminate",
    "globalopt": "global_opt",
    "instcombine": "instruction_combine",
    "instnamer": "instruction_namer",
    "ipsccp": "ipsccp",
    "jump-threading": "jump_threading",
    "lcssa": "lcssa",
    "loop-deletion": "loop_deletion",
    "loop-reduce": "loop_strength_reduce",
    "loop-rotate": "loop_rotate",
    "loop-simplify": "loop_simplify",
    "loop-unroll": "loop_unroll",
    "lower-atomic": "lower_atomic",
    "lower-invoke": "lower_invoke",
    "lower-switch": "lower_switch",
    "memcpyopt": "mem_copy_opt",
    "mergefunc": "merge_functions",
    "mergereturn": "unify_function_exit_nodes",
    "newgvn": "new_gvn",
    "reassociate": "reassociate",
    "reg2mem": "register_to_memory",
    "sccp": "sccp",
    "simplifycfg": "simplify_cfg",
    "sink": "sinking",
    "sroa": "sroa",
    "strip": "strip_symbols",
    "strip-dead-prototypes": "strip_dead_prototype",
    "tailcallelim": "tail_call_elimination",
}
_OWN_FLAGS = {"mtriple", "mcpu", "mattr", "passes", "o", "S", "x", "disable-output", "filetype"}
_LEVELS = ("O0", "O1", "O2", "O3")
_DEFAULT_LEVEL = 2


def main(folder: str, tool: str, *arguments: str) -> None:
    sys.path.append(folder)
    from llvmlite import binding

    flags = {name: value for name, _, value in (word.lstrip("-").partition("=") for word in arguments)}
    if "version" in flags:
        print("LLVM version", ".".join(map(str, binding.llvm_version_info)))
        return
    if flags.get("x") == "mir" or "run-pass" in flags:
        _fail("the embedded LLVM cannot read MIR")
    for word in arguments:
        if word.lstrip("-").partition("=")[0] not in (*_OWN_FLAGS, *_LEVELS):
            binding.set_option(tool, word)
    level = next((int(name[1]) for name in reversed(flags) if name in _LEVELS), None)
    # llvmlite takes only UTF-8. Other bytes stand in strings and names, where an escape means the same.
    text = sys.stdin.buffer.read().decode("utf-8", "surrogateescape")
    text = re.sub("[\udc80-\udcff]", lambda byte: f"\\{ord(byte[0]) & 0xFF:02X}", text)
    machine = _machine(binding, flags, _DEFAULT_LEVEL if level is None else level)
    module = _verified(binding, _as_llc_reads(text, flags, machine) if machine else text)
    if tool == "llc":
        output = (machine or _fail("unable to get target: no triple is given")).emit_assembly(module)
    else:
        pipeline = flags.get("passes", "") if level is None else f"default<O{level}>"
        for name in re.findall(r"[\w-]++(?:<[^>]*>)?+(?!\()", pipeline):
            _run_pass(binding, module, machine, name)
        output = "" if "disable-output" in flags else str(module)
    sys.stdout.buffer.write(output.encode())


def _machine(binding: Any, flags: dict[str, str], level: int) -> Any:
    if "mtriple" not in flags:
        return None
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        target = binding.Target.from_triple(_normal_triple(flags))
    except RuntimeError:
        _fail(f"unable to get target for '{flags['mtriple']}'")
    cpu, features = flags.get("mcpu", ""), flags.get("mattr", "")
    return target.create_target_machine(cpu, features, opt=level, codemodel="default")


def _normal_triple(flags: dict[str, str]) -> str:
    parts = flags["mtriple"].split("-")
    if parts[1:] in (["amdhsa"], ["amdpal"], ["mesa3d"]):
        parts.insert(1, "")
    return "-".join(parts)


def _as_llc_reads(text: str, flags: dict[str, str], machine: Any) -> str:
    """llc imposes its triple and layout, and adds `-mattr` to each function's features. Lines stay put."""
    text = re.sub(
        r'(?m)^\s*?target\s+(?:triple|datalayout)\s*=\s*"[^"]*"', lambda m: "\n" * m[0].count("\n"), text
    )
    if features := flags.get("mattr"):
        text = re.sub(r'("target-features"="[^"]*)"', lambda found: f'{found[1]},{features}"', text)
    return f'target triple = "{_normal_triple(flags)}" target datalayout = "{machine.target_data}" {text}'


def _verified(binding: Any, text: str) -> Any:
    try:
        module = binding.parse_assembly(text)
    except RuntimeError as error:
        _fail(str(error).partition("\n")[2].replace("<string>", "<stdin>", 1))
    try:
        module.verify()
    except RuntimeError as error:
        sys.stderr.buffer.write(str(error).encode())
        _fail("input module is broken!")
    return module


def _run_pass(binding: Any, module: Any, machine: Any, name: str) -> None:
    if name == "verify":
        return
    if machine is None:
        binding.initialize_native_target()
        machine = binding.Target.from_default_triple().create_target_machine()
    default = re.fullmatch(r"default<O([0-3])>", name)
    options = binding.create_pipeline_tuning_options(int(default[1]) if default else _DEFAULT_LEVEL)
    builder = binding.create_pass_builder(machine, options)
    if default:
        manager = builder.getModulePassManager()
    elif name in PASSES:
        manager = binding.create_new_module_pass_manager()
        getattr(manager, f"add_{PASSES[name]}_pass")()
    else:
        _fail(f"unknown pass name '{name}': the embedded LLVM has only a few of opt's passes")
    manager.run(module, builder)


def _fail(message: str) -> NoReturn:
    sys.stderr.buffer.write(f"error: {message}\n".encode())
    sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
