"""The options that commands share."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import wraps
from typing import Any

import click

from amdgpu_ls.cli.terminal import tell
from amdgpu_ls.isa.processors import feature_names
from amdgpu_ls.llvm.programs.discovery import AUTO, EMBEDDED, NONE, NoSuchLlvmError, llc_in
from amdgpu_ls.text.wording import did_you_mean
from amdgpu_ls.workspace.settings import Settings, SettingsError

Handler = Callable[..., None]

_OPTIONS = {
    "llvm": ("DIR|embedded|none", "The LLVM to use; DIR holds llc. By default, the newest one found."),
    "mcpu": ("CPU", "The processor, in place of what the file says."),
    "mattr": ("FEATURES", "Target features, such as +wavefrontsize64."),
    "stage": ("STAGE", "How far MIR has come: a stage such as `final`, or the pass that it has just left."),
    "workgroup_size": ("X[,Y,Z]", "The workgroup to run kernels in, where the file does not say."),
    "dynamic_lds": ("BYTES", "The LDS that a kernel's launch adds to its own variables."),
}
_CODE_OPTIONS = {
    "select": "Report only these codes, separated by commas.",
    "ignore": "Do not report these codes.",
}


def settings_options(handler: Handler) -> Handler:
    """Adds the options, and passes them on as `settings`."""

    @wraps(handler)
    def with_settings(**arguments: Any) -> None:
        try:
            values = {name: arguments.pop(name) for name in _OPTIONS}
            values["audit"] = arguments.pop("audit", None)
            for name in _CODE_OPTIONS:
                values[name] = " ".join(arguments.pop(name, ())).replace(",", " ").split()
            settings = Settings().updated(values)
            if settings.llvm not in (AUTO, EMBEDDED, NONE):
                llc_in(settings.llvm)
        except (SettingsError, NoSuchLlvmError) as error:
            raise click.UsageError(str(error)) from error
        _note_unknown_features(settings.mattr)
        handler(settings=settings, **arguments)

    decorated: Handler = with_settings
    for name, (metavar, text) in reversed(_OPTIONS.items()):
        decorated = click.option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)(decorated)
    return decorated


def _note_unknown_features(features: str) -> None:
    """No error, as it may be a newer LLVM's or another target's."""
    for name in filter(None, (each.lstrip("+-") for each in features.split(","))):
        if name not in feature_names():
            advice = did_you_mean(*get_close_matches(name, feature_names(), n=1))
            tell(f"note: `{name}` is no AMDGPU feature that the rules know{advice}")


audit_option = click.option(
    "--audit/--no-audit",
    default=None,
    help="Whether to compile the code and check LLVM's output. On by default.",
)


def code_options(handler: Handler) -> Handler:
    for name, text in reversed(_CODE_OPTIONS.items()):
        handler = click.option(f"--{name}", metavar="CODES", multiple=True, help=text)(handler)
    return handler


def format_option(*more: str) -> Callable[[Handler], Handler]:
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(["text", "json", *more]),
        default="text",
        help="The form of the output. By default, text.",
    )
