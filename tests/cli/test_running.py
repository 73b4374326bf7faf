"""`compare` and `simulate`."""

import json

import pytest

from tests.support.commands import cli, cli_json

SOURCE = """define i32 @f(i32 %a, ptr addrspace(1) %p) {
  %b = load i32, ptr addrspace(1) %p
  %r = sub i32 %a, %b
  ret i32 %r
}
"""
ASSEMBLY = """.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
.type f,@function
f:
  global_load_b32 v1, v[1:2], off
  s_waitcnt vmcnt(0)
  v_sub_nc_u32 v0, v0, v1
  s_setpc_b64 s[30:31]
"""
SWAPPED = ASSEMBLY.replace("v_sub_", "v_subrev_")


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(text if isinstance(text, str) else json.dumps(text))
        return path

    return save


def test_ir_takes_the_target_of_its_assembly(saved):
    result = cli("compare", saved("a.ll", SOURCE), saved("a.s", ASSEMBLY))
    assert (result.exit_code, result.stderr) == (0, "1 function: 1 same, 0 different, 0 unknown.\n")


@pytest.mark.parametrize(("name", "text", "line"), [("a.ll", SOURCE, 3), ("b.s", ASSEMBLY, 6)])
def test_simulate_repeats_a_counterexample(saved, name, text, line):
    before = saved(name, text)
    result = cli("compare", before, saved("a.s", SWAPPED), "--format", "json")
    (item,) = json.loads(result.stdout)
    assert (result.exit_code, item["file"], item["verdict"], item["line"]) == (
        1,
        str(before),
        "differs",
        line,
    )
    assert int(item["expected"], 16) + int(item["got"], 16) == 1 << 32
    (run,) = cli_json("simulate", before, "--inputs", saved("in.json", {"f": item["inputs"]}))
    assert run["returns"] == [[item["expected"], *[None] * (len(run["returns"][0]) - 1)]]


def test_folders_are_paired_by_stem(saved, tmp_path):
    for name, text in {
        "x.ll": SOURCE,
        "y.ll": SOURCE + SOURCE.replace("@f", "@g"),
        "alone.ll": SOURCE,
    }.items():
        saved(f"old/{name}", text)
    saved("new/x.s", SWAPPED)
    saved("new/y.amdgcn", ASSEMBLY)
    result = cli("compare", tmp_path / "old", tmp_path / "new", "--format", "json")
    found = [(item["file"][-4:], item["function"], item["verdict"]) for item in json.loads(result.stdout)]
    assert found == [("x.ll", "f", "differs"), ("y.ll", "f", "same"), ("y.ll", "g", "unknown")]
    assert "alone.ll: note: not compared" in result.stderr


def test_what_cannot_be_compared_is_wrong_use(saved, tmp_path):
    file = saved("a.ll", SOURCE)
    for other, cause in ((tmp_path, "two files or two folders"), (tmp_path / "absent.s", "No such file")):
        result = cli("compare", file, other)
        assert (result.exit_code, cause in result.stderr) == (2, True)


def test_registers_are_given_and_shown_for_the_whole_wave(saved):
    code = saved("a.s", "f:\n  v_add_co_u32 v2, vcc_lo, v0, s1\n  s_cmp_eq_u32 s1, 1\n  s_endpgm\n")
    inputs = saved("in.json", {"f": {"exec": "0x7", "v0": ["0xffffffff", "0x5"], "s1": "0x1", "s9": 3}})
    (run,) = cli_json("simulate", code, "--mcpu", "gfx1100", "--inputs", inputs)
    assert run["registers"] == {
        "exec": "0x7",
        "s1": "0x1",
        "s9": "0x3",
        "scc": 1,
        "v0": ["0xffffffff", "0x5"] * 16,
        "v2": ["0x0", "0x6", "0x0", *[None] * 29],
        "vcc": "0x5",
    }


def test_a_kernel_runs_as_one_workgroup(saved):
    kernel = """define amdgpu_kernel void @k(ptr addrspace(1) %p, float %x) {
      %y = call i32 @llvm.amdgcn.workitem.id.y()
      %at = getelementptr float, ptr addrspace(1) %p, i32 %y
      store float %x, ptr addrspace(1) %at
      ret void
    }"""
    inputs = saved("in.json", {"k": {"p": "0x1000", "%x": 1.5}})
    (run,) = cli_json("simulate", saved("k.ll", kernel), "--workgroup-size", "1,2", "--inputs", inputs)
    stores = [(each["lane"], each["address"], each["value"], each["line"]) for each in run["stores"]]
    assert stores == [(0, "0x1000", "0x3fc00000", 4), (1, "0x1004", "0x3fc00000", 4)]


def test_undefined_behaviour_is_unknown(saved):
    file = saved("a.ll", SOURCE.replace("sub", "udiv"))
    inputs = saved("in.json", {"f": {"%p": "0x1000", "memory": {"0x1000": 0}}})
    (run,) = cli_json("simulate", file, "--inputs", inputs)
    assert (run["result"], run["line"], "zero" in run["reason"]) == ("unknown", 3, True)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ("{", "not valid JSON"),
        ([], "an object for each function"),
        ({"g": {}}, "there is no function `g`"),
        ({"f": {"%c": 1}}, "there is no argument `%c`"),
        ({"f": {"%a": "0x100000000"}}, "has 32 bits"),
        ({"f": {"%a": []}}, "from 1 to 64 values"),
        ({"f": {"%a": None}}, "takes numbers"),
        ({"f": {"memory": {"0x2": 0}}}, "no multiple of 4"),
        ({"f": {"workgroup_size": [1024, 1024]}}, "from 1 to 1,024"),
    ],
)
def test_wrong_inputs_are_refused_with_the_cause(saved, inputs, cause):
    result = cli("simulate", saved("a.ll", SOURCE), "--inputs", saved("in.json", inputs))
    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize("option", ["--workgroup-size=0", "--workgroup-size=64,64", "--dynamic-lds=-1"])
def test_a_launch_that_cannot_be_is_refused(saved, option):
    result = cli("simulate", saved("a.ll", SOURCE), option)
    assert (result.exit_code, "give " in result.stderr) == (2, True)


def test_invalid_code_is_unknown(saved):
    file = saved("a.ll", SOURCE.replace("sub i32 %a, %b", "call i32 @llvm.amdgcn.perm(i32 %b)"))
    assert [each["result"] for each in cli_json("simulate", file)] == ["unknown"]
    result = cli("compare", saved("b.ll", SOURCE), saved("b.s", ASSEMBLY.replace("v_sub_nc", "v_sup_nc")))
    assert (result.exit_code, "b.s:6: f: unknown: a line of it does not parse" in result.stdout) == (0, True)
