-- Run by test_terminal_editors.py, after the setup from the manual. A failed assertion exits with 1.
local PATIENCE = 90000

local function wait_for(what, condition)
  assert(vim.wait(PATIENCE, condition, 20), "never saw " .. what)
end

local function open(name, code)
  vim.cmd.edit(name)
  wait_for("a diagnostic in " .. name, function() return #vim.diagnostic.get(0) > 0 end)
  local found = vim.diagnostic.get(0)[1]
  assert(found.code == code, found.message)
  vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
  return vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]
end

local function fix_and_save()
  vim.lsp.buf.code_action { apply = true, filter = function(action) return action.kind == "quickfix" end }
  wait_for("the fix", function() return vim.bo.modified and #vim.diagnostic.get(0) == 0 end)
  vim.cmd.write()
end

local function wait_for_hint(label)
  wait_for("the hint " .. label, function()
    return vim.iter(vim.lsp.inlay_hint.get { bufnr = 0 }):any(function(h) return h.inlay_hint.label == label end)
  end)
end

local function shows(buffer, text)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n"):find(text, 1, true) ~= nil
end

assert(open("shader.ll", "unknown-name") == "%gian")
assert(vim.lsp.get_clients()[1].offset_encoding == "utf-8")
fix_and_save()
wait_for_hint("needs wqm")
vim.lsp.buf.hover()
wait_for("the hover", function()
  local float = vim.b.lsp_floating_preview
  return float ~= nil and shows(vim.api.nvim_win_get_buf(float), "whole quad mode")
end)

open("branch.mir", "missing-exec-mask")
wait_for_hint("lgkmcnt(0)")
local source = vim.api.nvim_get_current_buf()
vim.lsp.buf.code_action { apply = true, filter = function(action) return action.title:find("^Preview: ") ~= nil end }
wait_for("the preview", function() return vim.api.nvim_get_current_buf() ~= source end)
assert(vim.bo.readonly and shows(0, "S_AND_B32") and not shows(source, "S_AND_B32"))
open("branch.mir", "missing-exec-mask")
fix_and_save()
