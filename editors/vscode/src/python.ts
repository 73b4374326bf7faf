// Finds a Python that can run the server.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import * as path from "node:path";
import { promisify } from "node:util";

export interface Python {
  executable: string;
  version: string;
}

export class NoPythonError extends Error {}

const OLDEST_MINOR = 11;
const NAMES = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
const PROBE = "import json, sys; print(json.dumps([sys.executable] + list(sys.version_info[:2])))";
const PROBE_MILLISECONDS = 30_000;
const INSTALL: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "`brew install python`",
  win32: "`winget install Python.Python.3.13`",
};

/** `cwd` must lie outside the workspace: version managers read a file there that names the program. */
export async function findPython(wanted: string | undefined, cwd: string): Promise<Python> {
  let tooOld = "";
  for (const candidate of (wanted ? [wanted] : NAMES).flatMap(places)) {
    const [executable, major, minor] = (await probe(candidate, cwd)) ?? [];
    if (!executable || minor === undefined) continue;
    if (major === 3 && minor >= OLDEST_MINOR) return { executable, version: `3.${minor}` };
    tooOld ||= `${candidate} is Python ${major}.${minor}`;
  }
  const fault = tooOld || (wanted ? `${wanted} does not run as one` : "none is on PATH");
  const how = INSTALL[process.platform] ?? "your system's package manager";
  const advice = wanted ? "Change or clear" : `Install one with ${how}, or name one in`;
  throw new NoPythonError(
    `amdgpu-ls needs Python 3.${OLDEST_MINOR} or newer, but ${fault}. ${advice} the setting amdgpu-ls.python.`,
  );
}

function places(name: string): string[] {
  if (path.isAbsolute(name)) return [name];
  const file = process.platform === "win32" && !name.endsWith(".exe") ? `${name}.exe` : name;
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter((each) => path.isAbsolute(each));
  return folders.map((folder) => path.join(folder, file)).filter((each) => existsSync(each));
}

async function probe(program: string, cwd: string): Promise<[string, number, number] | undefined> {
  try {
    const options = { cwd, timeout: PROBE_MILLISECONDS };
    return JSON.parse((await promisify(execFile)(program, ["-E", "-S", "-c", PROBE], options)).stdout);
  } catch {
    return undefined;
  }
}
