// Installs llvmlite into the extension's storage. The user's Python is left as it is.
import { execFile } from "node:child_process";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import type { Python } from "./python";
import type { Server } from "./server";

/** Whether it is installed afterwards. */
export async function installEmbeddedLlvm(
  context: vscode.ExtensionContext,
  server: Server,
): Promise<boolean> {
  const { python } = server;
  if (!python) {
    await server.restart(); // which says what Python is missing
    return false;
  }
  const requirements = context.asAbsolutePath("dist/server/embedded-llvm.txt");
  const abort = new AbortController();
  const title = "Installing the embedded LLVM";
  try {
    await vscode.window.withProgress(
      { title, location: vscode.ProgressLocation.Notification, cancellable: true },
      (_progress, token) => {
        token.onCancellationRequested(() => abort.abort());
        return install(python, requirements, server.embeddedFolder(python), abort.signal);
      },
    );
  } catch (error) {
    if (!abort.signal.aborted) void report(server, python, String(error));
    return false;
  }
  await server.restart();
  return true;
}

/** The folder appears whole or not at all. */
async function install(python: Python, requirements: string, folder: string, signal: AbortSignal) {
  const cwd = path.dirname(folder);
  await mkdir(cwd, { recursive: true });
  const draft = await mkdtemp(`${folder}-draft`);
  const options = ["--disable-pip-version-check", "--no-input", "--only-binary=:all:", "--no-deps"];
  try {
    const args = ["-m", "pip", "install", ...options, "--no-user", "--target", draft, "-r", requirements];
    await promisify(execFile)(python.executable, args, { cwd, signal });
    await rm(folder, { recursive: true, force: true });
    await rename(draft, folder);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

async function report(server: Server, python: Python, output: string): Promise<void> {
  server.log.error(output);
  const cause = output.includes("No module named pip")
    ? `${python.executable} has no pip. Install it (on Debian and Ubuntu, python3-pip) and try again.`
    : (output.match(/^ERROR: .*/gm)?.at(-1) ?? output.trim().split("\n").at(-1));
  if (await vscode.window.showErrorMessage(`The embedded LLVM was not installed: ${cause}`, "Show Log")) {
    server.log.show();
  }
}
