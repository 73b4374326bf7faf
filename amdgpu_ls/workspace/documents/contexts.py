"""The models of the functions that were used last. The others are read again when asked for."""

from collections import OrderedDict

from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.context import AnyContext, FunctionText, context_of
from amdgpu_ls.model.module import Module
from amdgpu_ls.syntax.section import Section

_KEPT = 16

_Contexts = dict[Configuration, AnyContext]


class RecentContexts:
    def __init__(self) -> None:
        self._entries: OrderedDict[Section, _Contexts] = OrderedDict()
        self._before_edit: _Contexts = {}
        """Of the function that was edited last, whose other lines need not be read again."""

    def get(self, section: Section, configuration: Configuration, module: Module) -> AnyContext:
        contexts = self._entries.setdefault(section, {})
        self._entries.move_to_end(section)
        if len(self._entries) > _KEPT:
            self._entries.popitem(last=False)
        context = contexts.get(configuration)
        if context and module.still_answers(context.module.reads):
            context.module.module = module
            return context
        edited = None if context else self._take_from_before_edit(configuration)
        earlier = context or edited or next(iter(contexts.values()), None)
        known = earlier.function if earlier else None
        context = contexts[configuration] = context_of(FunctionText.of(section), configuration, module, known)
        if edited and edited.function is not context.function:
            # Analyses refer back to what they are kept on, so only a full collection would free them.
            edited.memo.clear()
            edited.function.memo.clear()
        return context

    def _take_from_before_edit(self, configuration: Configuration) -> AnyContext | None:
        """Only once: reading spends the function, which several configurations may share."""
        if context := self._before_edit.get(configuration):
            self._before_edit = {}
        return context

    def follow(self, removed: list[Section], same_code: dict[Section, Section]) -> None:
        for section, twin in same_code.items():
            if twin in self._entries:  # only one copy gets them, as an edit to it will spend them
                self._entries[section] = self._entries.pop(twin)
        for section in removed:
            if contexts := self._entries.pop(section, None):
                self._before_edit = contexts
