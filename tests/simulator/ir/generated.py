"""Random functions from two `i64` to one, with no undefined behaviour."""

WIDTHS = (1, 3, 8, 8, 13, 16, 16, 24, 32, 32, 32, 33, 48, 64, 64, 64, 65, 96, 128)
BINARY = (
    *("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "urem", "sdiv", "srem"),
    *("add nsw", "sub nuw", "mul nsw", "mul nuw", "shl nsw", "lshr exact", "or disjoint"),
)
INTRINSICS = {
    1: ("ctpop", "bitreverse"),
    2: ("smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"),
    3: ("fshl", "fshr"),
}
PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")


class Generator:
    def __init__(self, chance):
        self.chance, self.lines, self.pool = chance, [], [("%a", 64), ("%b", 64)]

    def number(self, bits):
        near = self.chance.choice([0, 1 << bits - 1, 1 << self.chance.randrange(bits)])
        edge = near + self.chance.randint(-2, 2)
        return self.chance.choice([edge, self.chance.getrandbits(bits)]) % (1 << bits)

    def straight(self, name):
        for _ in range(5):
            self._operation()
        total = "0"
        for value, bits in self.pool[2:]:
            if bits > 64:
                upper = self._cast(self._emit(f"lshr i{bits} {value}, 64"), bits, 64)
                total = self._emit(f"add i64 {total}, {upper}")
            total = self._emit(f"add i64 {self._emit(f'mul i64 {total}, 31')}, {self._cast(value, bits, 64)}")
        return "\n".join([f"define i64 @{name}(i64 %a, i64 %b) {{", *self.lines, f"ret i64 {total}", "}\n"])

    def branching(self, name, count=8):
        """Any CFG, irreducible ones too. Each block uses up fuel, and leaves when there is none."""
        targets = [self.chance.sample(range(count), self.chance.randint(1, 3)) for _ in range(count)]
        lines = [f"define i64 @{name}(i64 %a, i64 %b) {{", "entry:", "%full = and i64 %b, 15", "br label %b0"]
        for n, (default, *cases) in enumerate(targets):
            sources = [m for m in range(count) if n in targets[m]]
            lines.append(f"b{n}:")
            # %x and %y change places on each edge, which phis must do at once.
            for own, first, given in (("x", "%a", "y"), ("y", "%b", "mixed"), ("fuel", "%full", "left")):
                pairs = [f"[ {first}, %entry ]"] * (not n) + [f"[ %{given}{m}, %go{m} ]" for m in sources]
                lines.append(f"%{own}{n} = phi i64 {', '.join(pairs)}")
            listed = " ".join(f"i2 {index}, label %b{target}" for index, target in enumerate(cases))
            lines += f"""%product{n} = mul i64 %x{n}, {self.chance.getrandbits(20) | 1}
                %mixed{n} = add i64 %product{n}, %y{n}
                %left{n} = sub i64 %fuel{n}, 1
                %done{n} = icmp slt i64 %left{n}, 0
                br i1 %done{n}, label %out, label %go{n}
                go{n}:
                %way{n} = trunc i64 %mixed{n} to i2
                switch i2 %way{n}, label %b{default} [ {listed} ]""".splitlines()
        results = ", ".join(f"[ %mixed{n}, %b{n} ]" for n in range(count))
        return "\n".join([*map(str.strip, lines), "out:", f"%r = phi i64 {results}", "ret i64 %r", "}\n"])

    def _emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def _cast(self, value, old, new):
        opcode = "trunc" if new < old else self.chance.choice(["zext", "sext"])
        return value if old == new else self._emit(f"{opcode} i{old} {value} to i{new}")

    def _pick(self, bits):
        if self.chance.random() < 0.2:
            return str(self.number(bits))
        return self._cast(*self.chance.choice(self.pool), bits)

    def _operation(self):
        bits = self.chance.choice(WIDTHS)
        make = self.chance.choice([self._binary] * 3 + [self._intrinsic, self._mixed, self._vector])
        self.pool.append((make(bits, f"i{bits}", self._pick(bits), self._pick(bits)), bits))

    def _binary(self, bits, t, a, b):
        opcode = self.chance.choice(BINARY)
        if "sh" in opcode:
            b = self._emit(f"urem {t} {b}, {bits}")
        elif opcode[1:] in ("div", "rem"):
            a = self._cast(*self.chance.choice(self.pool[:2]), bits)
            b = self._cast(*self.chance.choice(self.pool[:2]), bits)
            if bits == 1:
                return a
            is_bad = self._emit(f"icmp ult {t} {self._emit(f'add {t} {b}, 1')}, 2")
            b = self._emit(f"select i1 {is_bad}, {t} 3, {t} {b}")
        return self._emit(f"{opcode} {t} {a}, {b}")

    def _intrinsic(self, bits, t, a, b):
        count = self.chance.choice([1, 2, 2, 3])
        name, operands = self.chance.choice(INTRINSICS[count]), (a, b, self._pick(bits))[:count]
        return self._emit(f"call {t} @llvm.{name}.{t}({', '.join(f'{t} {each}' for each in operands)})")

    def _mixed(self, bits, t, a, b):
        choice = self.chance.choice
        match self.chance.randrange(6):
            case 0:
                return self._emit(f"call {t} @llvm.{choice(['ctlz', 'cttz', 'abs'])}.{t}({t} {a}, i1 false)")
            case 1:
                name = f"{choice('su')}{choice(['add', 'sub', 'mul'])}.with.overflow.{t}"
                pair = self._emit(f"call {{ {t}, i1 }} @llvm.{name}({t} {a}, {t} {b})")
                self.pool.append((self._emit(f"extractvalue {{ {t}, i1 }} {pair}, 1"), 1))
                return self._emit(f"extractvalue {{ {t}, i1 }} {pair}, 0")
            case 2 if bits % 16 == 0:
                return self._emit(f"call {t} @llvm.bswap.{t}({t} {a})")
            case 3 if bits > 1:
                return self._emit(f"call {t} @llvm.{choice('su')}cmp.{t}.{t}({t} {a}, {t} {b})")
            case 4 if bits > 1:
                count = self._emit(f"urem {t} {b}, {bits}")
                return self._emit(f"call {t} @llvm.{choice('su')}shl.sat.{t}({t} {a}, {t} {count})")
        condition = self._emit(f"icmp {choice(PREDICATES)} {t} {a}, {b}")
        return self._emit(f"select i1 {condition}, {t} {self._pick(bits)}, {t} {b}")

    def _vector(self, bits, t, a, b):
        if bits % 16:
            return self._binary(bits, t, a, b)
        part = self.chance.choice([each for each in (8, 16, 32) if bits % each == 0])
        count = bits // part
        v = f"<{count} x i{part}>"
        a, b = (self._emit(f"bitcast {t} {each} to {v}") for each in (a, b))
        mask = ", ".join(f"i32 {self.chance.randrange(2 * count)}" for _ in range(count))
        mixed = self._emit(f"shufflevector {v} {a}, {v} {b}, <{count} x i32> <{mask}>")
        first, second = (self._emit(f"urem i8 {self._pick(8)}, {count}") for _ in range(2))
        reduction = self.chance.choice(["add", "mul", "xor", "smin", "umax"])
        total = self._emit(f"call i{part} @llvm.vector.reduce.{reduction}.v{count}i{part}({v} {b})")
        element = self._emit(f"add i{part} {self._emit(f'extractelement {v} {a}, i8 {first}')}, {total}")
        changed = self._emit(f"insertelement {v} {mixed}, i{part} {element}, i8 {second}")
        return self._emit(f"bitcast {v} {self._emit(f'sub {v} {changed}, splat (i{part} 3)')} to {t}")
