"""Random pixel shaders in IR, with nested branches and loops around everything that has a lane mode."""

import random

OPERATIONS = [
    "{r} = fadd float {a}, {b}",
    "{r} = fmul float {a}, {b}",
    "{r} = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float {a}, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)",
    "{r} = call float @llvm.amdgcn.wqm.f32(float {a})",
    "{r} = call float @llvm.amdgcn.softwqm.f32(float {a})",
    "{r}.sum = fadd float {a}, 1.0\n{r} = call float @llvm.amdgcn.strict.wqm.f32(float {r}.sum)",
    "{r}.all = call float @llvm.amdgcn.set.inactive.f32(float {a}, float 0.0)\n{r}.sum = fadd float {r}.all, 1.0\n{r} = call float @llvm.amdgcn.strict.wwm.f32(float {r}.sum)",
    "{r}.live = call i1 @llvm.amdgcn.live.mask()\n{r} = select i1 {r}.live, float {a}, float {b}",
    "{r}.on = icmp eq i32 %n, 3\n{r}.int = select i1 {r}.on, i32 %n, i32 7\n{r} = bitcast i32 {r}.int to float",
    "{r} = call float @llvm.amdgcn.raw.buffer.atomic.swap.f32(float {a}, <4 x i32> %sampler, i32 0, i32 0, i32 0)",
    "call void @llvm.amdgcn.raw.buffer.store.f32(float {a}, <4 x i32> %sampler, i32 0, i32 0, i32 0)",
    "call void @llvm.amdgcn.raw.buffer.store.f32(float {b}, <4 x i32> %sampler, i32 4, i32 0, i32 0)",
    "store float {a}, ptr addrspace(1) %out",
    "{r}.keep = fcmp olt float {a}, {b}\ncall void @llvm.amdgcn.kill(i1 {r}.keep)",
    "{r}.keep = fcmp ogt float {a}, 0.0\ncall void @llvm.amdgcn.kill(i1 {r}.keep)",
    "{r}.keep = fcmp olt float {a}, {b}\ncall void @llvm.amdgcn.wqm.demote(i1 {r}.keep)",
]
_PARAMETERS = "<8 x i32> inreg %image, <4 x i32> inreg %sampler, i32 inreg %n, float %u, float %v, ptr addrspace(1) %out"


def shaders(seed, count):
    rng = random.Random(seed)
    return "\n".join(Shader(rng).text(f"shader{number}") for number in range(count))


class Shader:
    operations, initialises_exec = OPERATIONS, True

    def __init__(self, rng):
        self.rng, self.lines, self.block = rng, ["entry:"], "entry"

    def text(self, name):
        if self.initialises_exec and self.rng.random() < 0.2:
            self.lines.append("call void @llvm.amdgcn.init.exec.from.input(i32 %n, i32 8)")
        result = self.sequence(["%u", "%v"], depth=2)
        return (
            f"define amdgpu_ps float @{name}({_PARAMETERS}) {{\n"
            + "\n".join(self.lines)
            + f"\nret float {result}\n}}"
        )

    def sequence(self, values, depth):
        values = list(values)
        for _ in range(self.rng.randint(1, 4)):
            name = f"x{len(self.lines)}"
            shapes = [self.operation] * 3 + [self.branch, self.loop] * bool(depth)
            if self.rng.choice(shapes)(name, values, depth - 1):
                values.append(f"%{name}")
        return values[-1]

    def operation(self, name, values, _):
        template = self.rng.choice(self.operations)
        self.lines.append(template.format(r=f"%{name}", a=values[-1], b=self.rng.choice(values)))
        return "{r} =" in template

    def branch(self, name, values, depth):
        condition = self.rng.choice(
            [f"fcmp olt float {self.rng.choice(values)}, 2.0", f"icmp ult i32 %n, {len(self.lines)}"]
        )
        self.lines += [f"%{name}.c = {condition}", f"br i1 %{name}.c, label %{name}.then, label %{name}.else"]
        incoming = []
        for arm in "then", "else":
            self.label(f"{name}.{arm}")
            result = self.sequence(values, depth) if self.rng.random() < 0.8 else values[0]
            incoming.append(f"[ {result}, %{self.block} ]")
            self.lines.append(f"br label %{name}.join")
        self.label(f"{name}.join")
        self.lines.append(f"%{name} = phi float {', '.join(incoming)}")
        return True

    def loop(self, name, values, depth):
        above = self.block
        self.lines.append(f"br label %{name}.loop")
        self.label(f"{name}.loop")
        phi = len(self.lines)
        self.lines.append("")
        result = self.sequence([*values, f"%{name}.i"], depth)
        self.lines[phi] = f"%{name}.i = phi float [ {values[-1]}, %{above} ], [ %{name}, %{self.block} ]"
        self.lines += [
            f"%{name} = fadd float {result}, 1.0",
            f"%{name}.c = fcmp olt float %{name}, 9.0",
            f"br i1 %{name}.c, label %{name}.loop, label %{name}.exit",
        ]
        self.label(f"{name}.exit")
        return True

    def label(self, name):
        self.lines.append(f"{name}:")
        self.block = name
