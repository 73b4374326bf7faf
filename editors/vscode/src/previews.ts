// Opens the server's previews as diffs, and applies them.
import * as vscode from "vscode";
import { ShowMessageRequest } from "vscode-languageclient/node";
import type { Focus } from "./focus";
import * as protocol from "./protocol";
import type { Server } from "./server";
import { plain } from "./statusBar";

const ASSEMBLY = "amdgpu-asm";
const KINDS = { showAssembly: "assembly", previewRunLine: "runLine", compare: "compare" };

export function registerPreviews(context: vscode.ExtensionContext, server: Server, focus: Focus): void {
  const runAtCursor = async (command: string, request: object, cursor = focus.cursor) => {
    if (!cursor || !server.client) return;
    const place = { uri: cursor.textDocument.uri, line: cursor.position.line };
    await vscode.commands.executeCommand(command, { ...place, ...request });
  };
  const previewPass = async () => {
    const { cursor } = focus;
    const picked = cursor && (await pickPass(server, cursor.textDocument));
    if (picked) await runAtCursor(protocol.PREVIEW, { kind: "passes", passes: picked.label }, cursor);
  };

  context.subscriptions.push(
    server.onClient((client) => {
      client.onNotification(protocol.showDiff, showDiff);
      // The server's questions are choices from a list, for which a toast has no room.
      client.onRequest(ShowMessageRequest.type, async ({ message, actions = [] }) => {
        const items = actions.map((action) => ({ label: plain(action.title), action }));
        return (await vscode.window.showQuickPick(items, { placeHolder: message }))?.action ?? null;
      });
    }),
    vscode.workspace.onDidOpenTextDocument(highlightAssembly),
    ...Object.entries(KINDS).map(([name, kind]) =>
      vscode.commands.registerCommand(`amdgpu-ls.${name}`, () => runAtCursor(protocol.PREVIEW, { kind })),
    ),
    vscode.commands.registerCommand("amdgpu-ls.auditFunction", () => runAtCursor(protocol.BLAME, {})),
    vscode.commands.registerCommand("amdgpu-ls.previewPass", previewPass),
    vscode.commands.registerCommand("amdgpu-ls.applyShownPreview", apply),
  );
}

/** The suffix `.s` is not ours to claim for other files. */
async function highlightAssembly(document: vscode.TextDocument): Promise<void> {
  const { scheme, path } = document.uri;
  if (scheme === protocol.PREVIEW_SCHEME && path.endsWith(".s") && document.languageId !== ASSEMBLY) {
    await vscode.languages.setTextDocumentLanguage(document, ASSEMBLY);
  }
}

async function pickPass(server: Server, textDocument: { uri: string }) {
  const items = server.ask(protocol.passes, { textDocument }).then((passes = []) =>
    passes.map(({ name, detail, isBuiltIn }) => ({
      label: name,
      description: isBuiltIn ? `built in: ${detail}` : detail,
    })),
  );
  return vscode.window.showQuickPick(items, { placeHolder: "Preview which pass?", matchOnDescription: true });
}

async function showDiff({ left, right, title, line }: protocol.Diff): Promise<void> {
  const options: vscode.TextDocumentShowOptions = { selection: new vscode.Range(line, 0, line, 0) };
  await vscode.commands.executeCommand(
    "vscode.diff",
    vscode.Uri.parse(left),
    vscode.Uri.parse(right),
    title,
    options,
  );
}

/** The title bar's button passes the right side of its own diff, and the palette nothing. */
async function apply(right?: vscode.Uri): Promise<void> {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const tab = right
    ? all
        .flatMap((group) => group.tabs)
        .find((each) => diffOf(each)?.modified.toString() === right.toString())
    : activeTabGroup.activeTab;
  const diff = tab && diffOf(tab);
  const uri = right ?? diff?.modified ?? vscode.window.activeTextEditor?.document.uri;
  const isApplied = uri && (await vscode.commands.executeCommand(protocol.APPLY_PREVIEW, uri.toString()));
  if (!isApplied || !tab || !diff) return;
  // The source comes first: closing the last tab of a changed file would ask to save it.
  await vscode.window.showTextDocument(diff.original, { preview: false });
  const stale = vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter((each) => diffOf(each)?.modified.toString() === uri.toString());
  await vscode.window.tabGroups.close(stale);
}

function diffOf(tab: vscode.Tab): vscode.TabInputTextDiff | undefined {
  return tab.input instanceof vscode.TabInputTextDiff ? tab.input : undefined;
}
