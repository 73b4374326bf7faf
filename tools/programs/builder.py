"""Writes one function from the top down: a value of some type is asked for, and a recipe makes it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from random import Random
from typing import NamedTuple

from amdgpu_ls.isa.target import Target
from tools.programs.values import I1, I32, VOID, Type, Value, constant, edge_float, edge_integer

Fits = Callable[[Type], bool]
Make = Callable[["Builder", Type], Value | None]
"""It gives None, before it writes anything, for a type or a processor that it has nothing for."""


class Recipe(NamedTuple):
    group: str
    make: Make
    weight: float
    fits: Fits
    is_convergent: bool


RECIPES: list[Recipe] = []


def recipe(
    group: str, fits: Fits, weight: float = 1, *, is_convergent: bool = False
) -> Callable[[Make], Make]:
    """One that fits `VOID` is a statement. A convergent one is used only where `Builder.converges`."""

    def register(make: Make) -> Make:
        RECIPES.append(Recipe(group, make, weight, fits, is_convergent))
        return make

    return register


def integers(type_: Type) -> bool:
    return type_.element[0] == "i" and type_.bits > 1


def floats(type_: Type) -> bool:
    return type_.is_float


def flags(type_: Type) -> bool:
    return type_.element == "i1"


def integers_and_flags(type_: Type) -> bool:
    return integers(type_) or flags(type_)


def numbers(type_: Type) -> bool:
    return integers(type_) or floats(type_)


def anything(type_: Type) -> bool:
    return type_ != VOID


def only(*types: Type) -> Fits:
    return types.__contains__


class Builder:
    def __init__(self, rng: Random, target: Target, recipes: Sequence[Recipe], types: Sequence[Type]) -> None:
        self.rng, self.target, self.recipes, self.types = rng, target, recipes, types
        self.generation = target.generation or 9
        self.lines = ["entry:"]
        self.prologue: list[str] = []
        """What the entry block starts with."""
        self.block = "entry"
        self.parameters: dict[str, Type] = {}
        """By their spelling."""
        self.declarations: set[str] = set()
        self.attributes: set[str] = set()
        self.shared: dict[str, Value] = {}
        """What recipes have made once, for the whole function."""
        self.uniform_share = 0.0
        self.constant_share = 0.0
        """The least for any operand. A high one tries LLVM's folding of constants."""
        self.fast_math: Sequence[str] = ()
        """Flags for some of the operations on floats. They make poison, which must reach no branch."""
        self.is_kernel = False
        self.converges = True
        """Whether LLVM promises which lanes are together here."""
        self.nesting = 0
        self.fuel = 0
        """How many more recipes may be used."""
        self._pool: dict[Type, list[Value]] = defaultdict(list)
        self._inputs: dict[Type, list[Value]] = defaultdict(list)
        self._numbers: list[int] = []
        self._count = self._depth = 0

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def one_of(self, words: str) -> str:
        return self.rng.choice(words.split())

    def value(self, type_: Type) -> Value:
        """New, or one that is at hand, but never a constant."""
        known = self._pool[type_]
        if self._depth and known and self.chance(0.25):
            return self.rng.choice(known[-3:] if self.chance(0.6) else known)
        if self.fuel > 0 and self.chance(1 - self._depth / 5) and (made := self.made(type_)):
            return self.kept(made)
        return self.rng.choice(known) if known and self.chance(0.3) else self.input(type_)

    def made(self, type_: Type) -> Value | None:
        fitting = [each for each in self.recipes if each.fits(type_)]
        self.fuel, self._depth, found = self.fuel - 1, self._depth + 1, None
        for each in self.rng.choices(fitting, [each.weight for each in fitting], k=4) if fitting else ():
            if (self.converges or not each.is_convergent) and (found := each.make(self, type_)):
                break
        self._depth -= 1
        return found

    def statements(self, most: int = 2) -> None:
        for _ in range(self.rng.randint(0, most) if self.fuel > 0 else 0):
            self.made(VOID)

    def kept(self, value: Value) -> Value:
        """For later use."""
        self._pool[value.type].append(value)
        return value

    def operand(self, type_: Type, constant_share: float = 0.35) -> Value:
        return (
            self.constant(type_)
            if self.chance(max(constant_share, self.constant_share))
            else self.value(type_)
        )

    def constant(self, type_: Type) -> Value:
        count = 1 if self.chance(0.4) else type_.count or 1
        return constant(type_, *(self.number(type_) for _ in range(count)))

    def number(self, type_: Type) -> float:
        if type_.is_float:
            return edge_float(self.rng)
        if self._numbers and self.chance(0.25):
            old = self.rng.choice(self._numbers)
            return self.rng.choice((old, old, ~old, -old, old + 1, old - 1))
        self._numbers.append(edge_integer(self.rng, type_.bits))
        return self._numbers[-1]

    def input(self, type_: Type) -> Value:
        known = self._inputs[type_]
        if known and self.chance(len(known) / 4):
            return self.rng.choice(known)
        if flags(type_):
            word = type_.of_bits(32)
            return self.compare(self.one_of("ult slt ugt"), self.input(word), self.input(word))
        is_short = integers(type_) and not type_.count and type_.bits < 32 and not self.is_kernel
        extension = self.rng.choice(("", "", "", "zeroext ", "signext ")) if is_short else ""
        known.append(self.parameter(type_, self.chance(self.uniform_share), extension))
        return known[-1]

    def parameter(self, type_: Type, is_uniform: bool, attributes: str = "") -> Value:
        name = f"%a{len(self.parameters)}"
        self.parameters[f"{type_} {'inreg ' * (is_uniform and not self.is_kernel)}{attributes}{name}"] = type_
        return Value(type_, name)

    def some_type(self, fits: Fits, otherwise: Type) -> Type:
        return self.rng.choice([each for each in self.types if fits(each)] or [otherwise])

    def once(self, key: str, make: Callable[[], Value]) -> Value:
        """At the start of the function, and of nothing but parameters and constants."""
        if key not in self.shared:
            lines, self.lines = self.lines, self.prologue
            self.shared[key] = make()
            self.lines = lines
        return self.shared[key]

    @contextmanager
    def scope(self, converges: bool = True) -> Iterator[None]:
        """What is made inside does not dominate what follows."""
        pool, before = (
            defaultdict(list, {key: list(each) for key, each in self._pool.items()}),
            self.converges,
        )
        self.nesting, self.converges = self.nesting + 1, before and converges
        yield
        self._pool, self.nesting, self.converges = pool, self.nesting - 1, before

    def name(self, prefix: str = "%v") -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def label(self, name: str) -> None:
        self.lines.append(f"{name}:")
        self.block = name

    def emit(self, type_: Type, text: str) -> Value:
        name = "" if type_ == VOID else self.name()
        self.lines.append(f"  {name} = {text}" if name else f"  {text}")
        return Value(type_, name)

    def op(self, opcode: str, first: Value, second: Value | float) -> Value:
        return self.emit(first.type, f"{opcode}{self._flags(first.type)} {first}, {like(first, second).name}")

    def compare(self, predicate: str, first: Value, second: Value | float) -> Value:
        opcode = "fcmp" if first.type.is_float else "icmp"
        return self.emit(
            first.type.of_bits(1),
            f"{opcode}{self._flags(first.type)} {predicate} {first}, {like(first, second).name}",
        )

    def select(self, condition: Value, first: Value, second: Value | float) -> Value:
        return self.emit(
            first.type, f"select{self._flags(first.type)} {condition}, {first}, {like(first, second)}"
        )

    def cast(self, opcode: str, value: Value, type_: Type) -> Value:
        return value if value.type == type_ else self.emit(type_, f"{opcode} {value} to {type_}")

    def resized(self, value: Value, type_: Type, extension: str = "") -> Value:
        is_wider = type_.bits > value.type.bits
        return self.cast(extension or self.one_of("zext sext") if is_wider else "trunc", value, type_)

    def call(self, name: str, result: Type | str, *arguments: Value) -> Value:
        """Of an intrinsic. In its name, `{}` stands for the suffix of the first argument's type."""
        name = "@llvm." + (name.format(arguments[0].type.suffix) if arguments else name)
        self.declarations.add(f"declare {result} {name}({', '.join(str(each.type) for each in arguments)})")
        type_ = Type(result) if isinstance(result, str) else result
        return self.emit(type_, f"call{self._flags(type_)} {result} {name}({', '.join(map(str, arguments))})")

    def apply(self, name: str, first: Value, *others: Value | float) -> Value:
        """An intrinsic that is overloaded on its result's type, which is that of its first argument."""
        return self.call(name + ".{}", first.type, first, *(like(first, each) for each in others))

    def _flags(self, type_: Type) -> str:
        return "".join(f" {each}" for each in self.fast_math if type_.is_float and self.chance(0.6))

    def classes(self) -> Value:
        """A mask with both kinds of NaN or neither, as arithmetic may quieten one."""
        return constant(I32, self.rng.getrandbits(8) << 2 | self.rng.choice((0, 3)))

    def flag(self) -> Value:
        return constant(I1, self.rng.getrandbits(1))


def like(model: Value, other: Value | float) -> Value:
    return other if isinstance(other, Value) else constant(model.type, other)
