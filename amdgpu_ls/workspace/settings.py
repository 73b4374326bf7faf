"""The user's choices. The command line and the editor set the same ones."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from math import prod
from typing import Any

from amdgpu_ls.isa.processors import LARGEST_WORKGROUP, processor, processor_names
from amdgpu_ls.llvm.programs.discovery import NoSuchLlvmError, choose_llvm, processors_of
from amdgpu_ls.model.configuration import Overrides
from amdgpu_ls.model.stage import parse_stage
from amdgpu_ls.rules.rule import Rule, all_rules, code_of_comparison
from amdgpu_ls.syntax.section import Language
from amdgpu_ls.text.wording import advice_on

_KINDS = {str: "a string", bool: "true or false", tuple: "a list of codes", dict: "an object"}
_NUMERIC = ("workgroup_size", "dynamic_lds")
_SIZE = re.compile(r"[0-9]{1,9}(,[0-9]{1,9}){0,2}")
_MOST_LDS = 1 << 20


class SettingsError(ValueError):
    pass


def rule_for(code: str) -> Rule:
    if code not in all_rules():
        advice = advice_on(code, all_rules(), "`amdgpu-ls rule` lists them.")
        raise SettingsError(f"There is no rule `{code}`. {advice}")
    return all_rules()[code]


def with_known_codes(values: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The settings without the wrong codes in `select` and `ignore`, and what is wrong with each."""
    kept, mistakes = dict(values), []
    for key in ("select", "ignore"):
        for code in values[key] if isinstance(values.get(key), list) else ():
            try:
                if isinstance(code, str):
                    rule_for(code)
            except SettingsError as error:
                kept[key] = [each for each in kept[key] if each != code]
                mistakes.append(f"in `{key}`: {error}")
    return kept, mistakes


def setting_name(key: str) -> str:
    """Editors write `workgroupSize`, and projects `workgroup-size`."""
    name = re.sub(r"-|(?<=[a-z])(?=[A-Z])", "_", key).lower()
    return name if name in _NUMERIC else key


def _workgroup_size(text: str) -> tuple[int, ...]:
    size = tuple(map(int, text.split(","))) if _SIZE.fullmatch(text.replace(" ", "")) else ()
    if text and not (size and 0 < prod(size) <= LARGEST_WORKGROUP):
        raise ValueError(f"`{text}` is no workgroup size; give X[,Y,Z], with 1 to 1,024 work-items in all")
    return size


def _dynamic_lds(text: str) -> int | None:
    if text and not (re.fullmatch(r"[0-9]{1,9}", text) and int(text) <= _MOST_LDS):
        raise ValueError(f"`{text}` is no amount of dynamic LDS; give 0 to {_MOST_LDS} bytes")
    return int(text) if text else None


@dataclass(frozen=True)
class Settings:
    llvm: str = "auto"
    """A folder that holds `llc`, or `embedded`, `none` or `auto`."""
    mcpu: str = ""
    mattr: str = ""
    stage: str = ""
    workgroup_size: str = ""
    """`X`, `X,Y` or `X,Y,Z`."""
    dynamic_lds: str = ""
    """In bytes."""
    select: tuple[str, ...] = ()
    """The only codes to report. Empty for all."""
    ignore: tuple[str, ...] = ()
    audit: bool = True
    hints: dict[str, bool] = field(default_factory=dict)
    """Groups of inlay hints. One that is not listed is on."""
    trusted: bool = False
    """The user trusts the workspace, so programs in it may be offered, and run when chosen."""

    def __post_init__(self) -> None:
        if self.mcpu and not processor(self.mcpu) and self.mcpu not in (listed := self._listed_processors()):
            advice = advice_on(self.mcpu, {*processor_names(), *listed})
            raise SettingsError(f"`{self.mcpu}` is no AMDGPU processor. {advice}".rstrip())
        for code in (*self.select, *self.ignore):
            rule_for(code)
        try:
            self.overrides()
        except ValueError as error:
            raise SettingsError(str(error)) from error

    def _listed_processors(self) -> frozenset[str]:
        """The chosen llc may be newer than the tables."""
        try:
            llvm = choose_llvm(self.llvm, Language.MIR)
        except NoSuchLlvmError:
            return frozenset()
        return processors_of(llvm) if llvm else frozenset()

    def overrides(self) -> Overrides:
        stage = parse_stage(self.stage) if self.stage else None
        launch = _workgroup_size(self.workgroup_size), _dynamic_lds(self.dynamic_lds)
        return Overrides(self.mcpu or None, self.mattr or None, stage, *launch, self._compares_values())

    def _compares_values(self) -> bool:
        if not self.select and not self.ignore:
            return True  # loading the rules would slow the start of commands that run none
        code = code_of_comparison()
        return (not self.select or code in self.select) and code not in self.ignore

    def updated(self, values: Mapping[str, Any]) -> "Settings":
        """Editors send null or "" for what is unset, and keys of their own, which are passed over."""
        changes, values = {}, {setting_name(key): value for key, value in values.items()}
        for setting in fields(self):
            value, kind = values.get(setting.name), type(getattr(self, setting.name))
            if value is None or value == "":
                continue
            if setting.name in _NUMERIC and isinstance(value, int | list):
                value = ",".join(map(str, value if isinstance(value, list) else [value]))
            if isinstance(value, list) and all(isinstance(each, str) for each in value):
                value = tuple(value) if kind is tuple else value
            if not isinstance(value, kind):
                raise SettingsError(f"the setting `{setting.name}` must be {_KINDS[kind]}, not {value!r}")
            changes[setting.name] = value
        return replace(self, **changes)
