"""Runs one function of a document in the audit's worker, so that the editor can show its values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from amdgpu_ls.audit.worker import in_worker
from amdgpu_ls.ide.trace import Trace
from amdgpu_ls.llvm.inputs.snapshot import Snapshot
from amdgpu_ls.llvm.programs.failures import TroubleError
from amdgpu_ls.llvm.programs.process import Cancellation
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.simulator.errors import InputsError
from amdgpu_ls.workspace.documents.document import Document


@dataclass(frozen=True)
class Tracing:
    """Made on the document's thread, and run on any."""

    snapshot: Snapshot
    name: str
    configuration: Configuration
    cancellation: Cancellation = field(default_factory=Cancellation)

    @classmethod
    def of(cls, document: Document, name: str) -> "Tracing":
        return cls(Snapshot(document.source), name, document.configuration)

    def run(self, inputs: Mapping[str, Any]) -> Trace:
        """Raises `TroubleError`, also for inputs that do not fit, and `Cancelled`."""
        order = self.name, self.configuration, inputs
        return in_worker(self.cancellation, self.snapshot, [self.name], _trace, *order)


def _trace(snapshot: Snapshot, name: str, configuration: Configuration, inputs: Mapping[str, Any]) -> Trace:
    # Only the worker imports NumPy.
    from amdgpu_ls.simulator.program import Image
    from amdgpu_ls.simulator.tracing import trace
    from amdgpu_ls.workspace.commands.comparing import why_not_run

    image = Image.of_sections([part.section for part in snapshot.parts], configuration, snapshot.module)
    if not (program := image.program(name)):
        raise TroubleError(f"`{name}` has no code")
    if reason := why_not_run(program):
        raise TroubleError(reason)
    try:
        return trace(program, inputs)
    except InputsError as error:
        raise TroubleError(str(error)) from error
