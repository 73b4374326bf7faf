"""What a function can be compared under."""

from amdgpu_ls.isa.processors import Processor, processor, processor_names
from amdgpu_ls.workspace.documents.document import Document
from amdgpu_ls.workspace.documents.functions import own_functions
from amdgpu_ls.workspace.previews.compilation import configuration_named


def other_processors(document: Document, function: str, label: str = "") -> list[str]:
    """All but its own: the RUN lines' first, then the nearest, where the same code likely compiles."""
    configuration = configuration_named(document, label)
    contexts = (
        document.context(each, configuration) for each in own_functions(document) if each.name == function
    )
    current = next(contexts, configuration).target.cpu
    first = [each.target.cpu for each in document.configurations if each.target.cpu]
    own = processor(current) if current else None
    chips = [chip for name in processor_names() if (chip := processor(name)) and name == chip.canonical_name]

    def distance(chip: Processor) -> tuple[bool, int, int, list[int]]:
        generations = abs(chip.generation - own.generation) if own else 0
        lacking = len(own.features - chip.features) if own else 0
        return "generic" in chip.name, generations, lacking, [-part for part in chip.version]

    names = dict.fromkeys([*first, *(chip.name for chip in sorted(chips, key=distance))])
    return [name for name in names if name not in (current, own and own.canonical_name)]
