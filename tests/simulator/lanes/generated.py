"""Random pixel shaders whose results show which lanes ran."""

import random

from tests.analysis.wqm.shaders import OPERATIONS, Shader

_BITS = "{r}.bits = bitcast float {a} to i32\n"
_COUNT = "{r}.low = and i32 {r}.int, 7\n{r} = uitofp i32 {r}.low to float"
_QUAD = (
    _BITS + "{r}.int = call i32 @llvm.amdgcn.mov.dpp.i32(i32 {r}.bits, i32 177, i32 15, i32 15, i1 true)\n"
)
_ACROSS = [
    _QUAD + "{r}.next = bitcast i32 {r}.int to float\n{r}.slope = fsub float {r}.next, {a}\n"
    "{r} = call float @llvm.amdgcn.wqm.f32(float {r}.slope)",
    _QUAD + "{r} = bitcast i32 {r}.int to float",
    "{r} = call float @llvm.amdgcn.readfirstlane.f32(float {a})",
    "{r}.vote = fcmp olt float {a}, {b}\n{r}.mask = call i64 @llvm.amdgcn.ballot.i64(i1 {r}.vote)\n"
    "{r}.count = call i64 @llvm.ctpop.i64(i64 {r}.mask)\n{r}.int = trunc i64 {r}.count to i32\n" + _COUNT,
    _BITS + "{r}.all = call i32 @llvm.amdgcn.set.inactive.i32(i32 {r}.bits, i32 1)\n"
    "{r}.left = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 {r}.all, i32 273, i32 15, i32 15, i1 false)\n"
    "{r}.sum = add i32 {r}.left, {r}.all\n{r}.int = call i32 @llvm.amdgcn.strict.wwm.i32(i32 {r}.sum)\n"
    + _COUNT,
    "call void @llvm.amdgcn.exp.f32(i32 1, i32 3, float {a}, float {b}, float poison, float poison, i1 false, i1 true)",
]


class _LaneShader(Shader):
    """Its loops end soon, and may be left or begun again from the middle."""

    operations, initialises_exec = [*OPERATIONS, *_ACROSS], False  # llc 22 gets `init.exec` wrong

    def loop(self, name, values, depth):
        entries, exits = [("0", values[-1], self.block)], []
        self.lines.append(f"br label %{name}.loop")
        self.label(f"{name}.loop")
        phis = len(self.lines)
        self.lines += ["", "", f"%{name}.next = add i32 %{name}.turn, 1"]
        result = self.sequence([*values, f"%{name}.i"], depth)
        if (shortcut := self.rng.choice(["", "", "break", "continue"])) != "":
            self._branch_early(name, result, shortcut)
            self.label(f"{name}.{shortcut}")
            taken = self.sequence([*values, result], 0)
            self.lines.append(f"br label %{name}.{'exit' if shortcut == 'break' else 'loop'}")
            (exits if shortcut == "break" else entries).append((f"%{name}.next", taken, self.block))
            self.label(f"{name}.rest")
            result = self.sequence([*values, result], 0)
        self._branch_early(f"{name}", result, "loop", "exit")
        for edges in entries, exits:
            edges.append((f"%{name}.next", result, self.block))
        self.lines[phis] = f"%{name}.turn = phi i32 {_incoming(entries, 0)}"
        self.lines[phis + 1] = f"%{name}.i = phi float {_incoming(entries, 1)}"
        self.label(f"{name}.exit")
        self.lines.append(f"%{name} = phi float {_incoming(exits, 1)}")
        return True

    def _branch_early(self, name, value, taken, other="rest"):
        test = f"%{name}.{taken}"
        self.lines += [
            f"{test}.is.early = icmp ult i32 %{name}.next, 3",
            f"{test}.is.small = fcmp olt float {value}, 1.5",
            f"{test}.is.both = and i1 {test}.is.early, {test}.is.small",
            f"br i1 {test}.is.both, label {test}, label %{name}.{other}",
        ]


def _incoming(edges, index):
    return ", ".join(f"[ {edge[index]}, %{edge[2]} ]" for edge in edges)


def lane_shaders(seed, count):
    rng = random.Random(seed)
    return "\n".join(_LaneShader(rng).text(f"shader{number}") for number in range(count))
