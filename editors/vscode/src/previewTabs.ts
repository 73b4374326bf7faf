// The tabs of previews: they open beside the source, and their titles and text never go stale in silence.
import * as vscode from "vscode";
import {
  type LanguageClient,
  type ShowDocumentParams,
  TextDocumentContentRequest,
} from "vscode-languageclient/node";
import { columnBeside, previewIn, showSource } from "./columns";
import type { Focus } from "./focus";
import * as protocol from "./protocol";
import type { Server } from "./server";

export class PreviewTabs {
  /** By the URI of the right side, until that tab is in front. */
  private readonly newTitles = new Map<string, string>();

  constructor(
    context: vscode.ExtensionContext,
    server: Server,
    private readonly focus: Focus,
  ) {
    context.subscriptions.push(
      server.onClient((client) => this.serve(client)),
      vscode.window.tabGroups.onDidChangeTabs(() => this.retitle()),
      vscode.commands.registerCommand("amdgpu-ls.applyShownPreview", (right) => apply(server, right)),
    );
  }

  private serve(client: LanguageClient): void {
    client.onNotification(protocol.showDiff, (diff) => this.showDiff(diff));
    client.onNotification(protocol.retitleDiff, ({ right, title }) => {
      this.newTitles.set(`${vscode.Uri.parse(right)}`, title);
      return this.retitle();
    });
    client.middleware.window = { showDocument: (params) => this.showDocument(params) };
    client.middleware.handleRegisterCapability = async (params, next) => {
      await next(params, new vscode.CancellationTokenSource().token);
      reloadPreviews(client);
    };
  }

  private async showDiff({ left, right, title, line }: protocol.Diff): Promise<void> {
    const viewColumn = await columnBeside(this.focus.source);
    const options = { viewColumn, selection: new vscode.Range(line, 0, line, 0) };
    await openDiff(vscode.Uri.parse(left), vscode.Uri.parse(right), title, options);
  }

  private async showDocument(params: ShowDocumentParams) {
    const uri = vscode.Uri.parse(params.uri);
    const line = params.selection?.start.line ?? 0;
    const selection = new vscode.Range(line, 0, line, 0);
    if (`${uri}` === `${this.focus.source}`) await showSource(uri, { selection });
    else
      await vscode.window.showTextDocument(uri, {
        viewColumn: await columnBeside(this.focus.source),
        selection,
      });
    return { success: true };
  }

  /** A diff cannot be renamed, so it is opened again. */
  private async retitle(): Promise<void> {
    for (const { activeTab: tab, viewColumn, isActive } of vscode.window.tabGroups.all) {
      if (!(tab?.input instanceof vscode.TabInputTextDiff)) continue;
      const { original, modified } = tab.input;
      const title = this.newTitles.get(`${modified}`);
      if (!this.newTitles.delete(`${modified}`) || title === tab.label) continue;
      const options = { viewColumn, preserveFocus: !isActive, preview: tab.isPreview };
      await vscode.window.tabGroups.close(tab, true);
      await openDiff(original, modified, title, options);
    }
  }
}

function openDiff(
  left: vscode.Uri,
  right: vscode.Uri,
  title = "",
  options: vscode.TextDocumentShowOptions = {},
) {
  return vscode.commands.executeCommand("vscode.diff", left, right, title, options);
}

/** A new server knows none of the open previews, and says so in each. */
function reloadPreviews(client: LanguageClient): void {
  const open = vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === protocol.PREVIEW_SCHEME);
  for (const provider of client.getFeature(TextDocumentContentRequest.method)?.getProviders() ?? []) {
    for (const { uri } of open) provider.onDidChangeEmitter.fire(uri);
  }
}

/** The title bar's button passes the right side of its own diff, and the palette nothing. */
async function apply(server: Server, given?: vscode.Uri): Promise<void> {
  const { tabGroups } = vscode.window;
  const { activeTab } = tabGroups.activeTabGroup;
  const right = given ?? (activeTab && previewIn(activeTab));
  if (!right) return;
  if (!server.client) {
    void vscode.window.showWarningMessage("amdgpu-ls: the server is not running, so nothing was applied");
    return;
  }
  if (!(await vscode.commands.executeCommand(protocol.APPLY_PREVIEW, `${right}`))) return;
  const applied = () =>
    tabGroups.all.flatMap(({ tabs }) => tabs).filter((tab) => `${previewIn(tab)}` === `${right}`);
  const diff = applied()[0]?.input;
  // The source comes first: closing the last tab of a changed file would ask to save it.
  if (diff instanceof vscode.TabInputTextDiff) await showSource(diff.original);
  await tabGroups.close(applied());
}
