// The control-flow graph of the function at the cursor, beside the editor.
import * as vscode from "vscode";
import type { FromPage, ToPage } from "../webview/messages";
import { columnBeside, showSource } from "./columns";
import type { Focus, Place } from "./focus";
import { Latest } from "./latest";
import * as protocol from "./protocol";
import type { Server } from "./server";

export class GraphPanel {
  private panel: vscode.WebviewPanel | undefined;
  private shown: Place | undefined;
  private readonly latest = new Latest();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly focus: Focus,
  ) {
    context.subscriptions.push(
      this.latest,
      focus.onMove((place) => this.follow(place)),
      vscode.commands.registerCommand("amdgpu-ls.showGraph", () => this.open()),
      server.onClient((client) =>
        client.onNotification(protocol.showGraph, async ({ uri, line }) => {
          await jump(vscode.Uri.parse(uri), line);
          await this.open(vscode.Uri.parse(uri));
        }),
      ),
    );
  }

  private async open(source = this.focus.source): Promise<void> {
    const viewColumn = await columnBeside(source);
    if (this.panel) {
      this.panel.reveal(undefined, true);
      return;
    }
    const dist = vscode.Uri.joinPath(this.context.extensionUri, "dist");
    this.panel = vscode.window.createWebviewPanel(
      "amdgpu-ls.graph",
      "Control Flow",
      { viewColumn, preserveFocus: true },
      { enableScripts: true, enableForms: false, localResourceRoots: [dist] },
    );
    this.panel.onDidDispose(() => {
      this.panel = undefined;
    });
    this.panel.webview.onDidReceiveMessage((message: FromPage) => this.receive(message));
    this.panel.webview.html = page(this.panel.webview, dist);
  }

  private async receive(message: FromPage): Promise<void> {
    if ("isReady" in message) {
      this.shown = undefined;
      this.follow(this.focus.place);
    } else if (this.shown) {
      await jump(this.shown.document.uri, message.jumpToLine);
    }
  }

  private follow(place: Place | undefined): void {
    if (!this.panel?.visible) return;
    this.latest.run(0, async (token) => {
      if (!place || place.key !== this.shown?.key) {
        const graph = place && (await this.server.ask(protocol.graph, place.params, token));
        if (token.isCancellationRequested) return;
        this.shown = place;
        this.post({ graph: graph ?? null });
      }
      if (place) this.post({ cursorLine: place.params.position.line });
    });
  }

  private post(message: ToPage): void {
    void this.panel?.webview.postMessage(message);
  }
}

function jump(uri: vscode.Uri, line: number) {
  return showSource(uri, { selection: new vscode.Range(line, 0, line, 0) });
}

/** Nothing of a file goes into this markup. The graph arrives as a message. */
function page(webview: vscode.Webview, dist: vscode.Uri): string {
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, name));
  const policy = `default-src 'none'; base-uri 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}`;
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <link rel="stylesheet" href="${asset("graph.css")}">
  </head>
  <body>
    <header>
      <span id="function"></span><span id="legend"></span>
      <button id="zoom-out" title="Zoom out">−</button><button id="zoom-in" title="Zoom in">+</button>
    </header>
    <main id="canvas"></main>
    <script src="${asset("graph.js")}"></script>
  </body>
</html>`;
}
