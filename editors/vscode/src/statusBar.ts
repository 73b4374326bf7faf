// What the function is compiled as, by which LLVM, and what in the file was not checked.
import * as vscode from "vscode";
import type { Focus } from "./focus";
import { PREVIEW_SCHEME, type Status } from "./protocol";
import { isServed, type Server } from "./server";
import { llvmSetting, SECTION } from "./settings";

const WARNING = new vscode.ThemeColor("statusBarItem.warningBackground");
const ERROR = new vscode.ThemeColor("statusBarItem.errorBackground");
const SHOW_GAPS = "amdgpu-ls.showNotChecked";

export function registerStatusBar(context: vscode.ExtensionContext, server: Server, focus: Focus): void {
  const target = item("target", "AMDGPU Configuration", 101.2, "amdgpu-ls.chooseConfiguration");
  const llvm = item("llvm", "AMDGPU LLVM", 101.1, "amdgpu-ls.chooseLlvm");
  const gaps = item("notChecked", "AMDGPU Not Checked", 101.0, SHOW_GAPS);
  const fault = item("fault", "AMDGPU Server", 101.3, "amdgpu-ls.restart");
  fault.text = "$(error) amdgpu-ls is not running";
  fault.backgroundColor = ERROR;

  const update = () => {
    const active = vscode.window.activeTextEditor?.document;
    const isWanted = !active || isServed(active) || active.uri.scheme === PREVIEW_SCHEME;
    const status = isWanted ? focus.place?.status : undefined;
    if (status) {
      describeTarget(target, status);
      describeLlvm(llvm, status);
      describeGaps(gaps, status);
    }
    fault.tooltip = `${server.fault}\nClick to start it again.`;
    setVisible(target, status);
    const isCompiled = !["llvm-dump", "amdgpu-asm"].includes(focus.place?.document.languageId ?? "");
    setVisible(llvm, status && isCompiled);
    setVisible(gaps, status?.notChecked.length);
    setVisible(fault, isWanted && server.fault);
  };
  context.subscriptions.push(
    target,
    llvm,
    gaps,
    fault,
    focus.onMove(update),
    vscode.commands.registerCommand("amdgpu-ls.chooseConfiguration", () => chooseConfiguration(focus)),
    vscode.commands.registerCommand(SHOW_GAPS, () => showGaps(focus)),
  );
}

function item(id: string, name: string, priority: number, command: string): vscode.StatusBarItem {
  const created = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Right, priority);
  created.name = name;
  created.command = command;
  return created;
}

function setVisible(shown: vscode.StatusBarItem, condition: unknown): void {
  if (condition) shown.show();
  else shown.hide();
}

/** `$(name)` in a label would turn into an icon. */
export const plain = (text: string) => text.replaceAll("$(", "\\$(");

function describeTarget(shown: vscode.StatusBarItem, status: Status): void {
  const [first, ...traits] = status.configuration.split(" ");
  const chip = status.processor || (first === "default" || status.isAmdgcn ? "no processor" : first);
  const name = [chip, ...traits.filter((trait) => !/^wave\d+$/.test(trait))].join(" ");
  const wave = status.waveSize ? `wave${status.waveSize}` : "";
  shown.text = `$(chip) ${plain([name, wave, status.stage && `stage: ${status.stage}`].filter(Boolean).join(" · "))}`;
  const count = status.configurations.length;
  shown.tooltip = [
    `Checked as: ${name}${count > 1 ? ` (one of ${count} RUN configurations)` : ""}`,
    status.stage && `Stage of ${status.function}: ${status.stage}`,
    status.isAmdgcn && !status.processor && "Only the rules that hold on every processor run.",
    "Click to choose another.",
  ]
    .filter(Boolean)
    .join("\n");
}

function describeLlvm(shown: vscode.StatusBarItem, { llvm, llvmPath, llvmProblem }: Status): void {
  const setting = llvmSetting();
  if (llvm) shown.text = llvmProblem ? `$(info) ${llvm}` : llvm;
  else if (setting === "none") shown.text = "LLVM off";
  else shown.text = llvmProblem ? "No LLVM" : "$(loading~spin) LLVM";
  // Having no LLVM is normal. Not getting the one that was asked for is not.
  shown.backgroundColor = !llvm && llvmProblem && setting !== "auto" ? WARNING : undefined;
  shown.tooltip = [llvmPath, llvmProblem.replaceAll("`", "'"), "Click to choose an LLVM."]
    .filter(Boolean)
    .join("\n");
}

function describeGaps(shown: vscode.StatusBarItem, { notChecked }: Status): void {
  shown.text = `$(info) ${notChecked.length} not checked`;
  shown.tooltip = notChecked.map(({ line, message }) => `Line ${line + 1}: ${message}`).join("\n");
}

async function showGaps(focus: Focus): Promise<void> {
  if (!focus.place) return;
  const { document, status } = focus.place;
  // A row is one line high, so the remedy goes below its reason.
  const choices = status.notChecked.map(({ line, message }) => {
    const [reason = "", ...rest] = message.split(/; |\n/);
    return { label: plain(reason), description: `line ${line + 1}`, detail: plain(rest.join("; ")), line };
  });
  const picked = await vscode.window.showQuickPick(choices, { placeHolder: "What was not checked" });
  if (!picked) return;
  const selection = new vscode.Range(picked.line, 0, picked.line, 0);
  await vscode.window.showTextDocument(document, { selection });
}

async function chooseConfiguration(focus: Focus): Promise<void> {
  if (!focus.place) return;
  const { document, status } = focus.place;
  const choices = status.configurations.map(({ label, flags }) => ({
    label: plain(label),
    description: label === status.configuration ? "in use" : "",
    detail: plain(flags),
    value: label,
  }));
  const other = {
    label: "Another processor…",
    detail: "Opens the setting that overrides RUN lines",
    value: "",
  };
  const picked = await vscode.window.showQuickPick([...choices, other], {
    placeHolder: "Check this file as…",
    matchOnDetail: true,
  });
  if (picked === other)
    await vscode.commands.executeCommand("workbench.action.openSettings", `${SECTION}.mcpu`);
  else if (picked) await focus.chooseConfiguration(document, picked.value);
}
