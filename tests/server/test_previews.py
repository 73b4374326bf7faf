import asyncio
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.uris import to_fs_path

from tests.support.cases import CASES
from tests.support.commands import cli
from tests.support.editor import eventually
from tests.support.mocks import MockLlc, is_running, needs_shell
from tests.support.previewer import previewer
from tests.workspace.previews.samples import LOOP, NARROW_BALLOT, SHADERS


def lowered(text):
    return cli("run", "-", "--pass", "whole-quad-mode", "--function", "first", stdin=text).stdout


@pytest.mark.parametrize("kind", ["virtual", "files"])
async def test_a_built_in_pass_is_previewed_followed_and_applied(kind):
    async with previewer(kind) as user:
        file = user.editor.open(SHADERS)
        assert [each.title for each in await file.actions("%sum")][:2] == [
            "Apply whole-quad-mode",
            "Preview whole-quad-mode",
        ]
        uri = await user.choose(file, "%sum", "Preview whole-quad-mode")
        assert [each.uri for each in user.shown] == [uri]
        assert await user.read(uri) == lowered(SHADERS)
        assert not user.edits
        if kind == "files":
            assert Path(to_fs_path(uri)).stat().st_mode & 0o777 == 0o444
        else:
            assert user.registered[0].registrations[0].register_options == {"schemes": ["amdgpu-preview"]}

        file.replace("11", "33")
        text = await user.until_it_has(uri, "33")
        assert text == lowered(file.text)

        page = user.editor.open(text.replace("%sum, implicit", "%oops, implicit"), uri=uri)
        noted = {
            page.buffer.lines[hint.position.line] for hint in await page.hints() if "a copy" in hint.label
        }
        assert [line.split()[0] for line in noted] == ["%quad:vgpr_32"]
        assert not await page.actions("%oops")
        assert not user.editor.published[uri].diagnostics

        action = (await file.actions("%sum"))[0]
        assert (action.edit is None) == (kind == "virtual")
        file.apply(action.edit or (await user.editor.client.code_action_resolve_async(action)).edit)
        assert file.text == text
    assert kind == "virtual" or not Path(to_fs_path(uri)).parents[2].exists()


async def test_a_fix_is_shown_as_a_diff_and_applied_from_there():
    async with previewer("diffs") as user:
        assert list(user.editor.capabilities.workspace.text_document_content.schemes) == ["amdgpu-preview"]
        file = user.editor.open(NARROW_BALLOT)
        uri = await user.choose(file, "ballot.i32", "Preview: ")
        (diff,) = user.diffs
        assert (diff.left, diff.right, diff.canApply, diff.line) == (file.uri, uri, True, 2)
        file.replace("define", "; moved down\ndefine")
        text = await user.until_it_has(uri, "moved down")
        assert "ballot.i64" in text
        assert await user.execute("amdgpu-ls.applyPreview", uri)
        (applied,) = user.edits
        file.apply(applied.edit)
        assert file.text == text
        assert await file.diagnostics() == []
        assert not await user.execute("amdgpu-ls.applyPreview", uri)

        request = {"uri": file.uri, "kind": "passes", "passes": "hazard-waits", "line": 3}
        assert await user.execute("amdgpu-ls.preview", request) is None
        assert "hazard-waits does not apply" in user.messages[-1].message


@pytest.mark.llvm
@needs_shell
@pytest.mark.parametrize("kind", ["virtual", "files"])
@pytest.mark.slow
async def test_an_llvm_pass_follows_only_its_own_function(kind, tmp_path):
    llc = MockLlc.real(tmp_path)

    def compiled():
        return [text for _, _, flags, text in llc.runs if "-run-pass=si-wqm" in flags and "%sum" in text]

    async with previewer(kind, llc.folder) as user:
        file = user.editor.open(SHADERS)
        await file.actions("%sum")
        assert not compiled()
        uri = await user.choose(file, "%sum", "Preview si-wqm")
        assert "S_WQM_B64" in await user.read(uri)
        file.replace("22", "44")
        file.replace("größe", "size")
        await user.choose(file, "%sum", "Preview si-wqm")
        assert len(compiled()) == 1
        file.replace("11", "33")
        await user.until_it_has(uri, "V_ADD_U32_e32 33")
        assert len(compiled()) == 2
        assert not any("%wide" in text for text in compiled())
        file.replace("= WQM", "= WMQ")
        assert "S_WQM_B64" not in await user.until_it_has(uri, "No preview")


@pytest.mark.llvm
async def test_the_pipeline_fills_a_tree_whose_steps_open_diffs():
    async with previewer("diffs", "auto") as user:
        file = user.editor.open(LOOP)
        where = {"textDocument": {"uri": file.uri}, "position": {"line": 3, "character": 0}}
        tree = await user.editor.client.protocol.send_request_async("amdgpu-ls/pipeline", where)
        assert (tree.function, tree.configuration, tree.failure) == ("quad", "gfx900", "")
        (step,) = [step for step in tree.steps if step.name == "si-wqm"]
        assert step.isMachine
        assert step.added > step.removed
        await user.execute(step.command.command, step.command.arguments[0]._asdict())
        (diff,) = user.diffs
        assert ["S_WQM_B64" in await user.read(side) for side in (diff.left, diff.right)] == [False, True]
        passes = await user.editor.client.protocol.send_request_async("amdgpu-ls/passes", where)
        names = {each["name"] for each in passes}
        assert {"lower-ballot", "instcombine", "si-wqm"} <= names
        assert "dot-cfg" not in names


@pytest.mark.llvm
async def test_a_plain_client_gets_assembly_steps_and_comparisons():
    async with previewer("files", "auto") as user:
        file = user.editor.open(LOOP)
        uri = await user.choose(file, "%same", "Preview assembly")
        page = user.editor.open(await user.read(uri), "asm", uri)
        assert "runs in **whole quad mode (WQM)**" in await page.hover("v_mul_f32")
        assert "+++ after si-wqm" in await user.read(await user.choose(file, "%same", "Preview pipeline"))
        user.choice = "early-cse"
        assert "-  %same" in await user.read(await user.choose(file, "%same", "Preview one pass"))
        user.choice = "gfx1100"
        both = await user.read(await user.choose(file, "%same", "Compare"))
        assert any("s_wqm_b64" in row and "s_wqm_b32" in row for row in both.splitlines())


@needs_shell
@pytest.mark.slow
async def test_long_work_can_be_cancelled_and_a_rebuilt_llvm_is_followed(tmp_path):
    llc = MockLlc(tmp_path, 'case "$*" in *run-pass=machine-*) exec sleep 600;; esac; echo old')
    async with previewer("virtual", llc.folder) as user:
        client, file = user.editor.client, user.editor.open(SHADERS)

        async def start(name):
            user.progress.clear()
            request = {"uri": file.uri, "kind": "passes", "passes": name, "function": "first"}
            params = types.ExecuteCommandParams("amdgpu-ls.preview", [request])
            sent = client.protocol.send_request(types.WORKSPACE_EXECUTE_COMMAND, params, msg_id=name)
            (begun,) = await eventually(lambda: user.progress)
            (pid,) = await eventually(lambda: [run[0] for run in llc.runs if name in run[2]])
            return sent, begun.token, pid

        async def ends(sent, pid):
            await eventually(lambda: not is_running(pid) and len(user.progress) == 2)
            await asyncio.gather(asyncio.wrap_future(sent), return_exceptions=True)

        sent, token, pid = await start("machine-cp")
        client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
        await ends(sent, pid)
        sent, _, pid = await start("machine-cse")
        client.protocol.notify(types.CANCEL_REQUEST, types.CancelParams("machine-cse"))
        await ends(sent, pid)

        uri = await user.choose(file, "%sum", "Preview assembly")
        assert [each.uri for each in user.shown] == [uri]
        assert not user.messages  # a run that went on to its time limit would have ended in one
        assert await user.read(uri) == "old\n"
        llc.rebuild("echo new")
        await user.until_it_has(uri, "new")


async def test_a_findings_quick_fix_menu_has_its_preview_and_its_ignore_comment(editor):
    actions = await editor.open(NARROW_BALLOT).actions("ballot.i32", only=["quickfix"])
    assert [each.title.split()[0] for each in actions[1:]] == ["Preview:", "Ignore"]
    assert all(each.kind.startswith("quickfix") for each in actions)
    assert [bool(each.is_preferred) for each in actions[1:]] == [False, False]


@pytest.mark.slow
async def test_a_fix_preview_says_that_its_function_is_gone():
    async with previewer("virtual") as user:
        file = user.editor.open(NARROW_BALLOT)
        uri = await user.choose(file, "ballot.i32", "Preview: ")
        file.replace("@", "@renamed.")
        await user.until_it_has(uri, "No preview: there is no function")


async def test_a_preview_of_an_earlier_server_is_stale_and_edits_nothing():
    async with previewer("diffs") as user:
        old = await user.choose(user.editor.open(NARROW_BALLOT), "ballot.i32", "Preview: ")
    async with previewer("diffs") as user:
        new = await user.choose(user.editor.open(NARROW_BALLOT), "ballot.i32", "Preview: ")
        assert new != old
        assert "stale" in await user.read(old)
        assert not await user.execute("amdgpu-ls.applyPreview", old)
        assert "stale" in user.messages[-1].message
        assert not user.edits


async def test_a_preview_is_stale_while_its_source_is_closed():
    async with previewer("virtual") as user:
        file = user.editor.open(SHADERS)
        uri = await user.choose(file, "%sum", "Preview whole-quad-mode")
        file.close()
        assert "S_WQM_B64" in await user.until_it_has(uri, "stale")
        assert not await user.execute("amdgpu-ls.applyPreview", uri)
        user.editor.open(SHADERS.replace("11", "33"), uri=file.uri)
        assert "stale" not in await user.until_it_has(uri, "33")

        request = {"uri": file.uri, "kind": "passes", "passes": "whole-quad-mode", "function": "frist"}
        await user.execute("amdgpu-ls.preview", request)
        assert user.messages[-1].message.endswith("there is no function 'frist'; did you mean 'first'?")


@pytest.mark.llvm
async def test_a_preview_of_mir_opens_at_its_first_changed_instruction():
    async with previewer("diffs", "auto") as user:
        uri = await user.choose(user.editor.open(SHADERS), "%sum", "Preview si-wqm")
        assert "$exec" in (await user.read(uri)).split("\n")[user.diffs[0].line]


@pytest.mark.llvm
async def test_compare_offers_every_processor_nearest_first_and_its_title_follows():
    async with previewer("diffs", "auto") as user:
        file = user.editor.open(LOOP.replace("gfx900", "gfx942"))
        user.choice = "gfx90a"
        uri = await user.choose(file, "%same", "Compare")
        assert set(user.offered[:2]) == {"gfx950", "gfx90a"}
        assert {"gfx803", "gfx1030", "gfx1201"} < set(user.offered)
        assert "gfx942" not in user.offered
        assert user.diffs[0].title.endswith("assembly: gfx942 ↔ gfx90a")
        file.replace("gfx942", "gfx1100")
        (renamed,) = await eventually(lambda: user.titles)
        assert (renamed.right, renamed.title) == (uri, user.diffs[0].title.replace("gfx942", "gfx1100"))


async def test_a_pass_that_the_run_line_would_repeat_is_shown_and_not_applied():
    async with previewer("diffs") as user:
        file = user.editor.open((CASES / "defaults" / "lowered-twice.mir").read_text())
        assert "Apply whole-quad-mode" not in [each.title for each in await file.actions("SI_PS_LIVE")]
        uri = await user.choose(file, "SI_PS_LIVE", "Preview whole-quad-mode")
        assert "S_WQM_B64" in await user.read(uri)
        assert not await user.execute("amdgpu-ls.applyPreview", uri)
