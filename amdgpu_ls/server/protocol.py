"""What LSP asks of a server and pygls leaves out: every request gets an answer, however wrong it is."""

import json
import logging
from collections.abc import Callable, Generator
from inspect import isawaitable
from typing import Any, TypeVar

from cattrs import BaseValidationError, transform_error
from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcMethodNotFound,
    JsonRpcParseError,
)
from pygls.protocol import LanguageServerProtocol, lsp_method

from amdgpu_ls.server.answers import Refusal
from amdgpu_ls.server.connection import Connection
from amdgpu_ls.server.uris import SCHEME

Structure = TypeVar("Structure")
Message = dict[str, Any]

_log = logging.getLogger(__name__)


class Protocol(LanguageServerProtocol):
    _server: Connection
    has_ended = False
    editor_id: int | None = None

    @property
    def exit_status(self) -> int:
        return 0 if self._shutdown else 1

    def receive(self, body: bytes) -> None:
        try:
            message = json.loads(body)
        except (ValueError, RecursionError) as error:
            self._refuse(None, JsonRpcParseError(f"the message is not JSON: {error}"))
            return
        match message:
            case {"method": str(method), "id": int() | str() as number}:
                self._take_request(number, method, message.get("params"))
            case {"method": str(method)}:
                self._take_notification(method, message.get("params"))
            case {"id": int() | str() as number} if "result" in message or "error" in message:
                self._take_response(number, message)
            case {"error": _}:  # an answer to it could go back and forth for ever
                _log.warning("the client reports an error: %r", message["error"])
            case _:
                given = message.get("id") if isinstance(message, dict) else None
                self._refuse(given, JsonRpcInvalidRequest("the message is no request and no notification"))

    def notify_verbatim(self, method: str, params: dict[str, object]) -> None:
        """JSON under LSP's own keys. Thousands of lsprotocol's objects are slow to check and convert."""
        self._send_data({"jsonrpc": self.VERSION, "method": method, "params": params})

    def structured(self, data: object, kind: type[Structure]) -> Structure:
        try:
            return self._converter.structure(data, kind)
        except BaseValidationError as error:
            raise JsonRpcInvalidParams("; ".join(transform_error(error))) from error
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            raise JsonRpcInvalidParams(f"this is no {kind.__name__}") from error

    def _take_request(self, number: int | str, method: str, given: Any) -> None:
        try:
            self._admit(method)
            params = self._params(method, given)
        except JsonRpcException as error:
            self._refuse(number, error)
            return
        if self._is_for_a_closed_document(method, params):
            self._send_data({"jsonrpc": self.VERSION, "id": number, "result": None})
        else:
            self._handle_request(number, method, params)

    def _take_notification(self, method: str, given: Any) -> None:
        if method == types.EXIT:
            self.has_ended = True
            return
        try:
            self._admit(method)
            params = self._params(method, given)
        except JsonRpcInvalidParams as error:
            self._server.warn(f"a `{method}` from the editor was passed over: {error}")
        except JsonRpcException:
            pass
        else:
            if not self._is_for_a_closed_document(method, params):
                self._handle_notification(method, params)
                self._drop_finished_futures()

    def _drop_finished_futures(self) -> None:
        """pygls drops one when it sends the answer, so it would keep every keystroke's for good."""
        for key, future in self._request_futures.copy().items():
            if future.done():
                self._request_futures.pop(key, None)

    def _take_response(self, number: int | str, message: Message) -> None:
        kind = self._result_types.get(number)
        try:
            if message.get("error") or kind is None:
                raise JsonRpcException(f"the editor answered {message.get('error')}")
            result = self.structured({"result": None, **message, "jsonrpc": self.VERSION}, kind).result
        except JsonRpcException as error:
            self._handle_response(number, None, Refusal(str(error)).to_response_error())
        else:
            self._handle_response(number, result)

    def _admit(self, method: str) -> None:
        is_initialized = self._workspace is not None
        if self._shutdown:
            raise JsonRpcInvalidRequest("the server has been shut down")
        if method == types.INITIALIZE and is_initialized:
            raise JsonRpcInvalidRequest("`initialize` comes only once")
        if method != types.INITIALIZE and not is_initialized:
            raise Refusal("`initialize` comes first", types.ErrorCodes.ServerNotInitialized.value)
        known = method in self.fm.features or method in self.fm.builtin_features
        if not known and method != types.CANCEL_REQUEST:
            raise JsonRpcMethodNotFound(f"there is no method `{method}`")

    def _params(self, method: str, given: Any) -> Any:
        given = given or {}
        if not isinstance(given, dict):
            raise JsonRpcInvalidParams("`params` is not an object")
        if method not in types.METHOD_TO_TYPES:
            return _Fields(given)
        if method == types.INITIALIZE:
            given = {
                **given,
                "capabilities": _readable(given.get("capabilities"), self._are_capabilities) or {},
            }
        if method == types.TEXT_DOCUMENT_DID_CHANGE and isinstance(given.get("contentChanges"), list):
            for change in given["contentChanges"]:
                if isinstance(change, dict) and change.get("range") is None:
                    change.pop("range", None)  # some clients send null with the whole text
        kind: Any = types.METHOD_TO_TYPES[method][2]
        return None if kind is None else self.structured(given, kind)

    def _are_capabilities(self, given: object) -> bool:
        try:
            self.structured(given, types.ClientCapabilities)
        except JsonRpcInvalidParams:
            return False
        return True

    def _is_for_a_closed_document(self, method: str, params: Any) -> bool:
        """A request can cross the notification that closes its document."""
        if not method.startswith("textDocument/") or method == types.TEXT_DOCUMENT_DID_OPEN:
            return False
        return params.text_document.uri not in self._server.documents

    def _refuse(self, number: object, error: JsonRpcException) -> None:
        details = {"code": error.code, "message": error.message}
        self._send_data({"jsonrpc": self.VERSION, "id": number, "error": details})

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[Any, Any, types.InitializeResult]:
        """pygls serves virtual documents, but leaves them out of the capabilities."""
        self.editor_id = self.editor_id or params.process_id
        result: types.InitializeResult = yield from super().lsp_initialize(params)
        wanted = params.capabilities.workspace and params.capabilities.workspace.text_document_content
        if wanted and not wanted.dynamic_registration and result.capabilities.workspace:
            result.capabilities.workspace.text_document_content = types.TextDocumentContentOptions([SCHEME])
        return result

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: Any) -> Any:  # type: ignore[override]
        """pygls runs a command as a task of its own, which cancelling the request never reaches."""
        if params.command not in self.fm.commands:
            raise JsonRpcInvalidParams(f"there is no command `{params.command}`")
        result = self.fm.commands[params.command](*(params.arguments or ()))
        return await result if isawaitable(result) else result

    # These two bypass pygls's own copy of each document, which splits the whole text on every change.

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: Any) -> Generator[Any, Any, None]:
        yield self.fm.features[types.TEXT_DOCUMENT_DID_OPEN], (params,), None

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: Any) -> Generator[Any, Any, None]:
        yield self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE], (params,), None


class _Fields:
    """The parameters of a request that LSP does not describe."""

    def __init__(self, values: Message) -> None:
        self._values = values

    def __getattr__(self, name: str) -> Any:
        if (value := self._values.get(name)) is None:
            raise JsonRpcInvalidParams(f"`{name}` is missing")
        return _Fields(value) if isinstance(value, dict) else value


def _readable(value: Any, accepts: Callable[[object], bool]) -> Any:
    """Without the parts that lsprotocol refuses, such as a newer version's or one with a field left out."""
    if accepts(value):
        return value
    if not isinstance(value, dict):
        return None

    def part(key: str) -> Any:
        return _readable(value[key], lambda inner: accepts({key: inner}))

    kept = {key: readable for key in value if (readable := part(key)) is not None}
    return kept if accepts(kept) else None
