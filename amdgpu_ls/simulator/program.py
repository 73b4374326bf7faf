"""A function to run, and the way to the rest of its file. The same for IR, MIR and assembly."""

import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.context import AnyContext, FunctionText, context_of, is_ir
from amdgpu_ls.model.ir.reader import read_ir_function
from amdgpu_ls.model.module import Module
from amdgpu_ls.simulator.constants import Constant, Reader
from amdgpu_ls.simulator.run import UnsupportedError
from amdgpu_ls.simulator.signature import Parameter, Signature, Variable
from amdgpu_ls.simulator.types import Type
from amdgpu_ls.syntax.section import Kind, Section

ALIGNMENT = re.compile(r",\s*align\s+(\d{1,10})")
_FIRST_NUMBER = re.compile(r"!\{\s*i\d+\s+(\d{1,9})\b")


def runnable(sections: Sequence[Section]) -> dict[str, Section]:
    """A file's machine functions. If it has none, or llc has printed them before selection, its IR's."""
    functions = [section for section in sections if section.is_function]
    machine = [each for each in functions if not each.is_ir]
    is_selected = any(
        each.kind is not Kind.MIR_FUNCTION or "bb." in "".join(each.code.lines) for each in machine
    )
    chosen = machine if is_selected else [each for each in functions if each.is_ir] or machine
    return {each.name: each for each in chosen}


class Image:
    """The functions of one file, and the IR that declares them and its globals."""

    def __init__(
        self, find: Callable[[str], AnyContext | None], module: Module, sections: Sequence[Section] = ()
    ) -> None:
        """`find` gives a function by its name. Machine code may take `module` from its source."""
        self.module, self._sections = module, sections
        self.is_named_elsewhere = cache(self._is_named_elsewhere)
        """Whether another function of the assembly takes this one's address, as a call does."""
        self.program = cache(lambda name: Program(context, self) if (context := find(name)) else None)
        """The function of this name, or None if its code is not in the file."""
        self.type = cache(lambda text: self.reader(text).type())
        """From its spelling."""
        self.constant: Callable[[Type, str], Constant] = cache(
            lambda type_, text: self.reader(text).constant(type_)
        )
        self.signature = cache(self._signature)
        """Of a function that is defined or declared, and otherwise None."""
        self.variable = cache(self._variable)
        """The global variable of this name, or None."""

    @classmethod
    def of_sections(
        cls, sections: Sequence[Section], configuration: Configuration, module: Module
    ) -> "Image":
        return cls.read_by(
            lambda each: context_of(FunctionText.of(each), configuration, module), sections, module
        )

    @classmethod
    def read_by(
        cls, read: Callable[[Section], AnyContext], sections: Sequence[Section], module: Module
    ) -> "Image":
        named = runnable(sections)
        return cls(lambda name: read(named[name]) if name in named else None, module, sections)

    def _is_named_elsewhere(self, name: str) -> bool:
        others = (each for each in self._sections if each.name != name)
        return any(f"{name}@" in line for each in others for line in each.code.lines)

    @cached_property
    def global_names(self) -> list[str]:
        """Of its functions and variables, without `@`."""
        return [symbol[1:] for symbol in self.module.symbols() if symbol[0] == "@"]

    def attached_number(self, name: str, kind: str) -> int | None:
        """The first in the metadata of this kind on a function or a variable."""
        declaration = self.module.declaration("@" + name)
        attached = declaration and re.search(rf"!{re.escape(kind)}\s+(!\d+)", declaration.text)
        node = self.module.declaration(attached[1]) if attached else None
        found = node and _FIRST_NUMBER.search(node.text)
        return int(found[1]) if found else None

    def reader(self, text: str) -> Reader:
        return Reader(text, self._definition)

    def aliasee(self, name: str) -> Constant | None:
        """What an alias stands for. None for any other global."""
        reader, words = self._after("@" + name, "alias")
        declaration = self.module.declaration("@" + name)
        if not words or not declaration:
            return None
        depth = 0
        while (word := reader.take()) != "," or depth:
            depth += (word[-1] in "([{<") + (len(word) > 1 and word[0] == "<") - (word in ")]}>")
        return reader.constant(reader.type() if reader.next == "ptr" else self.type(declaration.type))

    def _definition(self, symbol: str) -> str:
        declaration = self.module.declaration(symbol)
        if not declaration or not declaration.type:
            raise UnsupportedError(f"the type `{symbol}` is not defined")
        return declaration.type

    def _signature(self, name: str) -> Signature | None:
        declaration = self.module.declaration("@" + name)
        if not declaration or not (written := declaration.signature):
            return None
        names = [str(number) for number in range(len(written.parameters))]
        if written.has_body:
            names = [
                each.name for each in read_ir_function(tuple(f"{declaration.text} {{".split("\n"))).arguments
            ]
        parameters = map(Parameter, names, map(self.type, written.parameters), written.parameter_attributes)
        return Signature(
            written.calling_convention,
            tuple(parameters),
            self.type(written.result),
            written.result_attributes,
            self.module.function_attributes(name),
            written.is_variadic,
        )

    def _variable(self, name: str) -> Variable | None:
        reader, words = self._after("@" + name, "global", "constant")
        declaration = self.module.declaration("@" + name)
        if not words or not declaration:
            return None
        type_ = reader.type()
        initializer = None if {"external", "extern_weak"} & set(words) else reader.constant(type_)
        stated = ALIGNMENT.findall(declaration.text)
        alignment = int(stated[-1]) if stated else type_.alignment
        space = self.type(declaration.type).address_space
        return Variable(name, type_, space, alignment, words[-1] == "constant", initializer)

    def _after(self, symbol: str, *keywords: str) -> tuple[Reader, list[str]]:
        """Its definition, read through one of the keywords, and the words so far: none if it has no such."""
        declaration = self.module.declaration(symbol)
        is_read = declaration and declaration.type and not declaration.signature
        reader, words = self.reader(declaration.text if declaration and is_read else ""), list[str]()
        while reader.next:
            words.append(reader.take())
            if words[-1] in keywords:
                return reader, words
        return reader, []


class Program:
    def __init__(self, context: AnyContext, image: Image) -> None:
        self.context, self.image = context, image
        self.name = context.function.name
        self.is_ir = is_ir(context)
        self.memo: dict[object, Any] = {}

    @cached_property
    def signature(self) -> Signature | None:
        """None for machine code with no IR."""
        return self.image.signature(self.name)
