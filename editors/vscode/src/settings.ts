// The user's settings. In an untrusted workspace VS Code itself hides the workspace's `python` and `llvm`.
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

export const SECTION = "amdgpu-ls";
const LLVM_WORDS = ["auto", "embedded", "none"];

export const settings = () => vscode.workspace.getConfiguration(SECTION);

export function llvmSetting(): string {
  const given = settings().get<string>("llvm") || "auto";
  return LLVM_WORDS.includes(given) ? given : (absolute(given) ?? "auto");
}

/** A path, a bare name to look up on PATH, or nothing. */
export function pythonSetting(): string | undefined {
  const given = settings().get<string>("python");
  return given && /[\\/]/.test(given) ? absolute(given) : given;
}

/** Those that decide what runs. The server asks for the rest: given here, they could never be unset. */
export function firstSettings() {
  return { llvm: llvmSetting(), audit: settings().get("audit"), trusted: vscode.workspace.isTrusted };
}

/** `trusted` comes last, so that no settings file can claim it. */
export function serverSettings(): Record<string, unknown> {
  const all = vscode.workspace.getConfiguration().get<object>(SECTION);
  return { ...all, ...firstSettings() };
}

/** Changes a setting where it is in force, or else for the user. */
export async function changeSetting(key: string, value: unknown): Promise<void> {
  const isOfWorkspace = settings().inspect(key)?.workspaceValue !== undefined;
  await settings().update(key, value, !isOfWorkspace);
}

/** Even in the user's own settings, a relative path leads to a program that the workspace holds. */
function absolute(given: string): string | undefined {
  const expanded = given.replace(/^~(?=[\\/]|$)/, homedir).replace(/^\$\{workspaceFolder\}/, ".");
  if (path.isAbsolute(expanded)) return expanded;
  const folder = vscode.workspace.workspaceFolders?.[0];
  return folder && vscode.workspace.isTrusted ? path.resolve(folder.uri.fsPath, expanded) : undefined;
}
