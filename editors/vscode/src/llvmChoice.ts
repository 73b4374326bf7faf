// Choosing an LLVM, and the offers that spare a new user from looking for the choice.
import * as vscode from "vscode";
import type { Focus, Place } from "./focus";
import { installEmbeddedLlvm, installPackages } from "./nativePackages";
import * as protocol from "./protocol";
import type { Server } from "./server";
import { llvmSetting, settings } from "./settings";
import { plain } from "./statusBar";

const BUILD_OFFERED = "buildOffered";
const EMBEDDED_DECLINED = "embeddedDeclined";
const NUMPY_DECLINED = "numpyDeclined";

interface Choice extends vscode.QuickPickItem {
  setting?: string;
  act?: () => Promise<void>;
}

export function registerLlvmChoice(context: vscode.ExtensionContext, server: Server, focus: Focus): void {
  const offers = new Offers(context, server);
  context.subscriptions.push(
    focus.onMove((place) => place && offers.consider(place)),
    vscode.commands.registerCommand("amdgpu-ls.installEmbeddedLlvm", () =>
      installEmbeddedLlvm(context, server),
    ),
    server.onClient((client) =>
      client.onNotification(protocol.needsNumpy, () => offers.offerNumpy("to run a function")),
    ),
    vscode.commands.registerCommand("amdgpu-ls.chooseLlvm", async () => {
      const picked = await vscode.window.showQuickPick(choices(context, server), {
        placeHolder: "Verify and compile with…",
        matchOnDescription: true,
      });
      await (picked?.setting ? use(picked.setting) : picked?.act?.());
    }),
  );
}

async function found(server: Server): Promise<protocol.LlvmChoice[]> {
  return (await server.ask(protocol.llvms, {})) ?? [];
}

async function choices(context: vscode.ExtensionContext, server: Server): Promise<Choice[]> {
  const llvms = await found(server);
  const ofKind = (wanted: string, describe: (setting: string) => string): Choice[] =>
    llvms
      .filter(({ kind }) => kind === wanted)
      .map(({ name, setting }) => ({ label: plain(name), description: describe(setting), setting }));
  const install = {
    label: "Install the embedded LLVM",
    description: "downloads llvmlite; IR only",
    act: async () => {
      if (await installEmbeddedLlvm(context, server)) await use("embedded");
    },
  };
  const all: Choice[] = [
    ...ofKind("build", () => "built in this checkout"),
    { label: "Automatic", description: "the newest one installed", setting: "auto" },
    ...ofKind("installed", plain),
    ofKind("embedded", () => "IR only")[0] ?? install,
    { label: "Browse…", description: "for the folder that holds llc", act: browse },
    { label: "None", description: "only amdgpu-ls's own checks", setting: "none" },
  ];
  const current = llvmSetting();
  return all.map((each) => ({
    ...each,
    iconPath: new vscode.ThemeIcon(each.setting === current ? "check" : "blank"),
  }));
}

async function browse(): Promise<void> {
  const options = { canSelectFolders: true, canSelectFiles: false, title: "The folder that holds llc" };
  const folder = (await vscode.window.showOpenDialog(options))?.[0];
  if (folder) await use(folder.fsPath);
}

/** A choice is for this workspace, unless its settings do not count. */
async function use(setting: string): Promise<void> {
  const isForWorkspace = vscode.workspace.isTrusted && vscode.workspace.workspaceFolders !== undefined;
  await settings().update("llvm", setting, !isForWorkspace);
}

class Offers {
  private hasLookedForBuild = false;
  private hasOfferedEmbedded = false;
  private hasOfferedNumpy = false;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {}

  async consider({ document, status }: Place): Promise<void> {
    const setting = llvmSetting();
    if (!this.hasLookedForBuild && vscode.workspace.isTrusted && setting === "auto") {
      this.hasLookedForBuild = true;
      await this.offerBuild();
    }
    const isIr = ["llvm", "llvm-ir"].includes(document.languageId);
    const isMissing = !status.llvm && status.llvmProblem && ["auto", "embedded"].includes(setting);
    if (!this.hasOfferedEmbedded && isIr && isMissing) {
      this.hasOfferedEmbedded = this.hasOfferedNumpy = true;
      await this.offerEmbedded(setting, status.hasNumpy);
    } else if (!this.hasOfferedNumpy && status.llvm && status.isAmdgcn && !status.hasNumpy) {
      this.hasOfferedNumpy = true;
      if (this.context.globalState.get(NUMPY_DECLINED)) return;
      await this.offerNumpy("to check that compiled code computes the right values", "Don't Ask Again");
    }
  }

  async offerNumpy(purpose: string, ...refusals: string[]): Promise<void> {
    const answer = await vscode.window.showInformationMessage(
      `amdgpu-ls needs NumPy ${purpose}. Install it (a 20 MB download) into the extension's own storage?`,
      "Install",
      ...refusals,
    );
    if (answer === "Install") await installPackages(this.context, this.server, ["numpy"]);
    else if (answer) await this.context.globalState.update(NUMPY_DECLINED, true);
  }

  private async offerBuild(): Promise<void> {
    if (this.context.workspaceState.get(BUILD_OFFERED)) return;
    const build = (await found(this.server)).find(({ kind }) => kind === "build");
    if (!build) return;
    const accept = `Use ${build.name}`;
    const question = "This checkout has its own build of LLVM. Verify and compile with it?";
    const answer = await vscode.window.showInformationMessage(question, accept, "No");
    if (answer) await this.context.workspaceState.update(BUILD_OFFERED, true);
    if (answer === accept) await use(build.setting);
  }

  private async offerEmbedded(setting: string, hasNumpy: boolean): Promise<void> {
    if (setting === "auto" && this.context.globalState.get(EMBEDDED_DECLINED)) return;
    const download = hasNumpy
      ? "(llvmlite, a 60 MB download)"
      : "(llvmlite), and NumPy to run the code (an 80 MB download in all),";
    const answer = await vscode.window.showInformationMessage(
      "amdgpu-ls works without LLVM, but needs one to verify and compile IR. " +
        `Install the embedded LLVM ${download} into the extension's own storage?`,
      "Install",
      "Don't Ask Again",
    );
    if (answer === "Install") await installEmbeddedLlvm(this.context, this.server);
    else if (answer) await this.context.globalState.update(EMBEDDED_DECLINED, true);
  }
}
