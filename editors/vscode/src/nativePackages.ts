// Installs llvmlite and NumPy, which the .vsix cannot hold, into the extension's storage.
// The user's Python is left as it is.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import type { Python } from "./python";
import type { NativePackage, Server } from "./server";

const NAMES: Record<NativePackage, string> = { llvmlite: "the embedded LLVM", numpy: "NumPy" };

/** NumPy comes with it. Whether they are installed afterwards. */
export function installEmbeddedLlvm(context: vscode.ExtensionContext, server: Server): Promise<boolean> {
  const hasNumpy = server.python && existsSync(server.folderOf("numpy", server.python));
  return installPackages(context, server, hasNumpy ? ["llvmlite"] : ["llvmlite", "numpy"]);
}

export async function installPackages(
  context: vscode.ExtensionContext,
  server: Server,
  packages: NativePackage[],
): Promise<boolean> {
  const { python } = server;
  if (!python) {
    await server.restart(); // which says what Python is missing
    return false;
  }
  const abort = new AbortController();
  const title = `Installing ${packages.map((name) => NAMES[name]).join(" and ")}`;
  const installed = await vscode.window.withProgress(
    { title, location: vscode.ProgressLocation.Notification, cancellable: true },
    async (_progress, token) => {
      token.onCancellationRequested(() => abort.abort());
      let count = 0;
      for (const name of packages) {
        const requirements = context.asAbsolutePath(`dist/server/${name}.txt`);
        try {
          await install(python, requirements, server.folderOf(name, python), abort.signal);
          count += 1;
        } catch (error) {
          if (abort.signal.aborted) break;
          void report(server, python, name, String(error));
        }
      }
      return count;
    },
  );
  if (installed) await server.restart();
  return installed === packages.length;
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

async function report(server: Server, python: Python, name: NativePackage, output: string): Promise<void> {
  server.log.error(output);
  const cause = output.includes("No module named pip")
    ? `${python.executable} has no pip. Install it (on Debian and Ubuntu, python3-pip) and try again.`
    : (output.match(/^ERROR: .*/gm)?.at(-1) ?? output.trim().split("\n").at(-1));
  if (await vscode.window.showErrorMessage(`Could not install ${NAMES[name]}: ${cause}`, "Show Log")) {
    server.log.show();
  }
}
