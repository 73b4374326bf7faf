"""LLVM 24 takes xnack and sramecc from module flags, and LLVM 22 from features."""

import re
from dataclasses import replace

from amdgpu_ls.isa.target import make_target
from amdgpu_ls.isa.versions import NEWEST_VERSION
from amdgpu_ls.llvm.inputs.excerpt import Excerpt
from amdgpu_ls.model.configuration import Configuration
from amdgpu_ls.model.llvm_version import MODULE_FEATURES, module_features
from amdgpu_ls.syntax.section import Language

_FEATURE = re.compile(rf"([-+]?)({'|'.join(MODULE_FEATURES)})")


def with_target_id(
    excerpt: Excerpt, configuration: Configuration, version: int
) -> tuple[Excerpt, Configuration]:
    """With both where this LLVM looks for them."""
    target, module = configuration.target, excerpt.snapshot.module
    features = [each for each in target.mattr.split(",") if each]
    if version < NEWEST_VERSION:
        features += filter(None, module_features(module).split(","))
    elif target.is_amdgcn:
        moved = {found[2]: found[1] != "-" for each in features if (found := _FEATURE.fullmatch(each))}
        features = [each for each in features if not _FEATURE.fullmatch(each)]
        wanted = {
            name: is_on
            for name, is_on in moved.items()
            if module.flag(f"amdgpu.{name}") is None and target.has(f"{name}-support")
        }
        if wanted and excerpt.language is Language.IR:
            excerpt = _with_flags(excerpt, wanted)
    if (mattr := ",".join(features)) != target.mattr:
        configuration = replace(configuration, target=make_target(target.arch, target.cpu, mattr))
    return excerpt, configuration


def _with_flags(excerpt: Excerpt, flags: dict[str, bool]) -> Excerpt:
    return excerpt.with_appended(
        f'!{node} = !{{i32 1, !"amdgpu.{name}", i32 {is_on:d}}} !llvm.module.flags = !{{!{node}}}'
        for node, (name, is_on) in enumerate(flags.items(), excerpt.first_free_node)
    )
