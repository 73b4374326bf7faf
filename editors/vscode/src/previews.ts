// The commands that ask the server for a preview, an audit or a run.
import * as vscode from "vscode";
import { ShowMessageRequest } from "vscode-languageclient/node";
import { columnBeside } from "./columns";
import type { Focus } from "./focus";
import * as protocol from "./protocol";
import type { Server } from "./server";
import { plain } from "./statusBar";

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
      // The server's questions are choices from a list, for which a toast has no room.
      client.onRequest(ShowMessageRequest.type, async ({ message, actions = [] }) => {
        const items = actions.map((action) => ({ label: plain(action.title), action }));
        return (await vscode.window.showQuickPick(items, { placeHolder: message }))?.action ?? null;
      });
      client.onNotification(protocol.showInputs, async ({ uri, source }) => {
        const viewColumn = await columnBeside(vscode.Uri.parse(source));
        await vscode.window.showTextDocument(vscode.Uri.parse(uri), { viewColumn, preview: false });
      });
    }),
    ...Object.entries(KINDS).map(([name, kind]) =>
      vscode.commands.registerCommand(`amdgpu-ls.${name}`, () => runAtCursor(protocol.PREVIEW, { kind })),
    ),
    vscode.commands.registerCommand("amdgpu-ls.auditFunction", () => runAtCursor(protocol.BLAME, {})),
    vscode.commands.registerCommand("amdgpu-ls.runFunction", () => runAtCursor(protocol.RUN, {})),
    vscode.commands.registerCommand("amdgpu-ls.previewPass", previewPass),
  );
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
