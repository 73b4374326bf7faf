"""What `run`, `pipeline` and `graph` share: choosing a function and a configuration."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from amdgpu_ls.cli.inputs import open_document
from amdgpu_ls.cli.terminal import tell
from amdgpu_ls.llvm.programs.failures import TransformError, WrongUseError
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.settings import Settings

function_option = click.option("--function", metavar="NAME", help="Only this function.")
configuration_option = click.option(
    "--configuration",
    "label",
    metavar="LABEL",
    help="Which RUN line, as `check` names it. By default, the one with the newest processor.",
)


@contextmanager
def transforming(path: str, settings: Settings, label: str | None) -> Iterator[Document]:
    """Exits with 1 if LLVM fails in the block, and with 2 on wrong use."""
    document = open_document(path, settings)
    try:
        if label:
            _choose(document, label)
        yield document
    except TransformError as error:
        tell(f"{path}: error: {error}")
        sys.exit(2 if isinstance(error, WrongUseError) else 1)


def _choose(document: Document, label: str) -> None:
    labels = [each.label for each in document.configurations]
    if label not in labels:
        raise WrongUseError(
            f"there is no configuration `{label}`; it has {', '.join(f'`{x}`' for x in labels)}"
        )
    document.choose_configuration(label)
