"""Branches and loops. Every loop counts its trips, so that it ends."""

from collections.abc import Sequence

from tools.programs.builder import Builder, anything, recipe
from tools.programs.values import I1, I32, VOID, Type, Value, constant

_Edge = tuple[str, Sequence[Value]]
"""A predecessor, with the values that it brings."""


def _condition(b: Builder) -> Value:
    if b.chance(0.25):
        return b.compare(
            "ult",
            b.once("uniform", lambda: b.parameter(I32, is_uniform=True)),
            b.rng.choice((2, 64, 1 << 31)),
        )
    if b.chance(0.5):  # which goes each way as often
        return b.compare("eq", b.op("and", b.value(I32), 1 << b.rng.randrange(3)), 0)
    return b.value(I1)


def _phi(name: str, index: int, edges: Sequence[_Edge]) -> str:
    incoming = ", ".join(f"[ {values[index].name}, %{block} ]" for block, values in edges)
    return f"  {name} = phi {edges[0][1][index].type} {incoming}"


def _join(b: Builder, label: str, edges: Sequence[_Edge]) -> list[Value]:
    b.label(label)
    merged = [Value(each.type, b.name()) for each in edges[0][1]]
    b.lines += [_phi(each.name, index, edges) for index, each in enumerate(merged)]
    return [b.kept(each) for each in merged]


def _carried(b: Builder, type_: Type) -> list[Type]:
    """The type that is asked for comes first."""
    others = [b.rng.choice((I1, *b.types)) for _ in range(b.rng.choice((0, 0, 1, 2)))]
    return [I32 if type_ == VOID else type_, *others]


def _branch(b: Builder, condition: Value, first: str, second: str) -> None:
    if b.chance(0.5):
        first, second = second, first
    b.emit(VOID, f"br {condition}, label %{first}, label %{second}")


def _folded(b: Builder, merged: Sequence[Value]) -> Value:
    """The first, made to depend on one of the others."""
    if flags := [each for each in merged[1:] if each.type == I1]:
        return b.select(flags[0], merged[0], b.constant(merged[0].type))
    return merged[0]


@recipe("control", lambda _: True, 3)
def _choice(b: Builder, type_: Type) -> Value | None:
    if b.nesting > 2:
        return None
    types, name, edges = _carried(b, type_), b.name("if"), list[_Edge]()
    if b.chance(0.2):
        arms = [f"{name}.{n}" for n in range(b.rng.randint(3, 4))]
        cases = " ".join(
            f"i32 {n}, label %{arm}" for n, arm in zip(b.rng.sample(range(5), 3), arms[1:], strict=False)
        )
        b.emit(VOID, f"switch {b.op('and', b.value(I32), 7)}, label %{arms[0]} [ {cases} ]")
    else:
        arms = [f"{name}.then", f"{name}.else"][: b.rng.randint(1, 2)]
        skipped = [b.operand(each) for each in types] if len(arms) == 1 else []
        _branch(b, _condition(b), *(*arms, name)[:2])
        edges += [(b.block, skipped)] if skipped else []
    for arm in arms:
        with b.scope():
            b.label(arm)
            b.statements()
            values = [b.operand(each, 0.2) for each in types]
            edges.append((b.block, values))
            b.emit(VOID, f"br label %{name}")
    return _folded(b, _join(b, name, edges))


@recipe("control", lambda _: True, 2)
def _loop(b: Builder, type_: Type) -> Value | None:
    if b.nesting > 1:
        return None
    types, name = _carried(b, type_), b.name("loop")
    first = [constant(I32, 0), *(b.operand(each) for each in types)]
    limit = b.op("and", b.value(I32), 3) if b.chance(0.7) else constant(I32, b.rng.randint(1, 3))
    entry, exits = b.block, list[_Edge]()
    b.emit(VOID, f"br label %{name}")
    b.label(name)
    place, has_break, edges = len(b.lines), b.chance(0.4), [(entry, first)]
    with b.scope(converges=not has_break):
        trip, *state = (b.kept(Value(each.type, b.name())) for each in first)
        if has_break:
            leaving = [b.rng.choice((each, b.operand(each.type))) for each in state]
            _branch(b, _condition(b), f"{name}.end", f"{name}.rest")
            exits.append((b.block, leaving))
            b.label(f"{name}.rest")
        following = b.op("add", trip, 1)
        if has_break and b.chance(0.4):  # and a second way round
            again = [following, *(_mixed(b, each) for each in state)]
            condition = b.op("and", _condition(b), b.compare("ult", trip, limit))
            b.emit(VOID, f"br {condition}, label %{name}, label %{name}.last")
            edges.append((b.block, again))
            b.label(f"{name}.last")
        b.statements()
        new = [_mixed(b, each) for each in state]
        b.emit(VOID, f"br {b.compare('ult', trip, limit)}, label %{name}, label %{name}.end")
        edges.append((b.block, [following, *new]))
        exits.append(
            (
                b.block,
                [b.rng.choice((after, after, before)) for after, before in zip(new, state, strict=True)],
            )
        )
    b.lines[place:place] = [_phi(each.name, index, edges) for index, each in enumerate((trip, *state))]
    return _folded(b, _join(b, f"{name}.end", exits))


def _mixed(b: Builder, old: Value) -> Value:
    if b.chance(0.2):
        return b.value(old.type)
    return b.op("fadd" if old.type.is_float else b.one_of("add xor sub"), old, b.operand(old.type, 0.3))


@recipe("tangle", anything, 4)
def _tangle(b: Builder, type_: Type) -> Value | None:
    """Any graph, irreducible ones too. An edge that leads back is taken only while there is fuel."""
    if b.nesting:
        return None
    count, name = b.rng.randint(3, 7), b.name("any")
    first = [constant(I32, 0), *(b.operand(each) for each in _carried(b, type_))]
    edges: list[list[_Edge]] = [[(b.block, first)], *([] for _ in range(count))]
    b.emit(VOID, f"br label %{name}.0")
    phis = []
    for block in range(count):
        if not edges[block]:
            continue
        b.label(f"{name}.{block}")
        with b.scope(converges=False):
            fuel, *state = (Value(each.type, b.name()) for each in first)
            phis.append((len(b.lines), block, (fuel, *state)))
            b.fuel = b.rng.randint(0, 2)
            b.statements(1)
            new = [_mixed(b, b.kept(each)) if b.chance(0.6) else b.kept(each) for each in state]
            onward = b.rng.randint(block + 1, min(block + 2, count))
            other = b.rng.choice([n for n in range(count + 1) if n != onward and (n > block or edges[n])])
            if other <= block:
                condition = b.op("and", _condition(b), b.compare("ult", fuel, 3))
                fuel = b.op("add", fuel, 1)
                b.emit(VOID, f"br {condition}, label %{name}.{other}, label %{name}.{onward}")
            else:
                _branch(b, _condition(b), f"{name}.{other}", f"{name}.{onward}")
            for successor in (onward, other):
                edges[successor].append(
                    (b.block, [fuel, *(b.constant(e.type) if b.chance(0.1) else e for e in new)])
                )
    for place, block, values in reversed(phis):
        b.lines[place:place] = [_phi(each.name, index, edges[block]) for index, each in enumerate(values)]
    return _folded(b, _join(b, f"{name}.{count}", edges[count])[1:])
