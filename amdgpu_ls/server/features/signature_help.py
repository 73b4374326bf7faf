"""Signature help."""

from lsprotocol import types

from amdgpu_ls.ide.signatures import signature_at
from amdgpu_ls.server.server import Server
from amdgpu_ls.text.encoding import Encoding

_PARAMETER_INFORMATION = "text_document.signature_help.signature_information.parameter_information"


def register(server: Server) -> None:
    options = types.SignatureHelpOptions(trigger_characters=["(", ",", " "])

    @server.feature(types.TEXT_DOCUMENT_SIGNATURE_HELP, options)
    def on_signature_help(params: types.SignatureHelpParams) -> types.SignatureHelp | None:
        if (signature := signature_at(server.cursor(params.text_document.uri, params.position))) is None:
            return None
        text = signature.text
        has_offsets = server.client_has(f"{_PARAMETER_INFORMATION}.label_offset_support")
        units = Encoding.UTF16.units  # LSP counts these in UTF-16, whatever the positions' encoding
        parameters = [
            types.ParameterInformation(
                (units(text[:start]), units(text[:end])) if has_offsets else text[start:end], note or None
            )
            for (start, end), note in signature.parameters
        ]
        # Left out, it would be sent as null, which overrides the outer one and marks no parameter.
        information = types.SignatureInformation(text, None, parameters, active_parameter=signature.active)
        return types.SignatureHelp([information], active_signature=0, active_parameter=signature.active)
