"""Answers that pygls has no good form for: very long ones, and refusals."""

import logging
from types import SimpleNamespace
from typing import Any

from pygls.exceptions import JsonRpcException


def verbatim(**fields: object) -> Any:
    """JSON under LSP's own keys. Thousands of lsprotocol's objects are slow to check and convert."""
    return SimpleNamespace(**fields)


class Refusal(JsonRpcException):
    """An error that is an ordinary answer, so it leaves no traceback in the editor's log."""


def _is_fault(record: logging.LogRecord) -> bool:
    """Editors often cancel a request that is already answered."""
    is_refusal = record.exc_info and isinstance(record.exc_info[1], Refusal)
    return not is_refusal and not str(record.msg).startswith("Cancel notification for unknown")


logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_fault)
