"""The models of the functions that were used last. The others are read again when asked for."""

from collections import OrderedDict

from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.ir.function import IrFunction
from amdgpu_ls.model.mir.function import MirFunction
from amdgpu_ls.model.module import Module
from amdgpu_ls.model.subject import AnySubject, read_function, subject_of
from amdgpu_ls.syntax.section import Section

_KEPT = 16


class RecentSubjects:
    def __init__(self) -> None:
        self._entries: OrderedDict[Section, tuple[IrFunction | MirFunction, dict[Configuration, AnySubject]]]
        self._entries = OrderedDict()

    def get(self, section: Section, configuration: Configuration, module: Module) -> AnySubject:
        if section not in self._entries:
            self._entries[section] = read_function(section), {}
            if len(self._entries) > _KEPT:
                self._entries.popitem(last=False)
        self._entries.move_to_end(section)
        function, subjects = self._entries[section]
        subject = subjects.get(configuration)
        if subject is None or not module.still_answers(subject.module.reads):
            subject = subjects[configuration] = subject_of(function, configuration, module)
        else:
            subject.module.module = module
        return subject

    def follow(self, removed: list[Section], same_code: dict[Section, Section]) -> None:
        for section, twin in same_code.items():
            if twin in self._entries:
                self._entries[section] = self._entries[twin]
        for section in removed:
            self._entries.pop(section, None)
