"""What to preview, as it travels in a command's argument."""

from dataclasses import dataclass, fields
from enum import StrEnum


class Kind(StrEnum):
    FIX = "fix"
    PASSES = "passes"
    RUN_LINE = "runLine"
    ASSEMBLY = "assembly"
    PIPELINE = "pipeline"
    STEP = "step"
    COMPARE = "compare"


@dataclass(frozen=True)
class Request:
    """docs/protocol.md says which kind takes which keys."""

    uri: str
    kind: Kind
    function: str = ""
    line: int = 0
    column: int = 0
    code: str = ""
    title: str = ""
    passes: str = ""
    step: str = ""
    mcpu: str = ""
    llvm: str = ""
    configuration: str = ""

    @classmethod
    def from_json(cls, given: object) -> "Request":
        """Raises ValueError."""
        if not isinstance(given, dict) or not isinstance(given.get("uri"), str):
            raise ValueError("a preview request is an object with `uri` and `kind`")
        values = {f.name: given[f.name] for f in fields(cls)[2:] if given.get(f.name) is not None}
        for name, value in values.items():
            if type(value) is not (wanted := type(getattr(cls, name))):
                raise ValueError(f"`{name}` must be of type {wanted.__name__}, not {value!r}")
        return cls(given["uri"], Kind(given.get("kind", "")), **values)

    def to_json(self) -> dict[str, object]:
        return {f.name: value for f in fields(self) if (value := getattr(self, f.name)) != f.default}
