"""The models of the functions that were used last. The others are read again when asked for."""

from collections import OrderedDict

from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.context import AnyContext, context_of, read_function
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.mir.function import MirFunction
from amdgpu_ls.model.module import Module
from amdgpu_ls.syntax.section import Section

_KEPT = 16


class RecentContexts:
    def __init__(self) -> None:
        self._entries: OrderedDict[Section, tuple[IrFunction | MirFunction, dict[Configuration, AnyContext]]]
        self._entries = OrderedDict()

    def get(self, section: Section, configuration: Configuration, module: Module) -> AnyContext:
        if section not in self._entries:
            self._entries[section] = read_function(section), {}
            if len(self._entries) > _KEPT:
                self._entries.popitem(last=False)
        self._entries.move_to_end(section)
        function, contexts = self._entries[section]
        context = contexts.get(configuration)
        if context is None or not module.still_answers(context.module.reads):
            context = contexts[configuration] = context_of(function, configuration, module)
        else:
            context.module.module = module
        return context

    def follow(self, removed: list[Section], same_code: dict[Section, Section]) -> None:
        for section, twin in same_code.items():
            if twin in self._entries:
                self._entries[section] = self._entries[twin]
        for section in removed:
            self._entries.pop(section, None)
