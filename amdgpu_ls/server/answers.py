"""Answers that pygls has no good form for: very long ones, and refusals."""

import logging
from types import SimpleNamespace
from typing import Any

from pygls.exceptions import JsonRpcException

from amdgpu_ls.server.markup import plain_message

_LATE = ("Cancel notification for unknown", "Received response to unknown")


def verbatim(**fields: object) -> Any:
    """JSON under LSP's own keys. Thousands of lsprotocol's objects are slow to check and convert."""
    return SimpleNamespace(**fields)


class Refusal(JsonRpcException):
    """An error that is an ordinary answer, with one of LSP's own codes. Editors show it as it is."""

    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(plain_message(message), code)


def _is_fault(record: logging.LogRecord) -> bool:
    """The log is for our own bugs. Editors often cancel a request that is already answered."""
    is_answer = record.exc_info and isinstance(record.exc_info[1], JsonRpcException)
    return not is_answer and not str(record.msg).startswith(_LATE)


logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_fault)
