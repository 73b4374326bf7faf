// The place that the user works on. It stays put while they look at a preview or the graph.
import * as vscode from "vscode";
import type { TextDocumentPositionParams } from "vscode-languageclient/node";
import { Latest } from "./latest";
import * as protocol from "./protocol";
import { identify, isSource, type Server } from "./server";

const PAUSE_MILLISECONDS = 120;

export interface Place {
  document: vscode.TextDocument;
  params: TextDocumentPositionParams;
  status: protocol.Status;
  /** Two places with the same key have the same pipeline and graph. */
  key: string;
}

export class Focus {
  private readonly moved = new vscode.EventEmitter<Place | undefined>();
  readonly onMove = this.moved.event;
  place: Place | undefined;

  private editor: vscode.TextEditor | undefined;
  private epoch = 0;
  private readonly latest = new Latest();
  /** By URI. The server forgets them when it restarts or the file is closed. */
  private readonly chosenLabels = new Map<string, string>();

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
  ) {
    context.subscriptions.push(
      this.latest,
      server.onClient((client) => client.onNotification(protocol.llvmStatus, () => server.announceChange())),
      server.onChange(() => {
        this.epoch += 1;
        this.follow();
      }),
      vscode.window.onDidChangeActiveTextEditor(() => this.follow()),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.follow(textEditor.document)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.follow(document)),
      vscode.workspace.onDidOpenTextDocument((document) => this.follow(document)),
      vscode.workspace.onDidCloseTextDocument((document) => this.follow(document)),
    );
    this.follow();
  }

  get source(): vscode.Uri | undefined {
    return this.editor?.document.uri;
  }

  /** The cursor right now, which `place` follows only after a pause. */
  get cursor(): TextDocumentPositionParams | undefined {
    if (!this.editor) return undefined;
    const { line, character } = this.editor.selection.active;
    return { textDocument: identify(this.editor.document), position: { line, character } };
  }

  async chooseConfiguration(document: vscode.TextDocument, label: string): Promise<void> {
    const textDocument = identify(document);
    this.chosenLabels.set(textDocument.uri, label);
    await this.server.ask(protocol.chooseConfiguration, { textDocument, label });
    this.server.announceChange();
  }

  private follow(touched?: vscode.TextDocument): void {
    const active = vscode.window.activeTextEditor;
    if (touched && touched !== this.editor?.document && touched !== active?.document) return;
    // The left side of a fix's diff is the source too, but has no column and a cursor of its own.
    const isTwin = active?.viewColumn === undefined && active?.document === this.editor?.document;
    if (active && isSource(active.document) && !isTwin) this.editor = active;
    if (this.editor && (this.editor.document.isClosed || !isSource(this.editor.document))) {
      this.editor = undefined;
    }
    void vscode.commands.executeCommand("setContext", "amdgpu-ls.hasSource", this.editor !== undefined);
    this.latest.run(PAUSE_MILLISECONDS, (token) => this.update(token));
  }

  private async update(token: vscode.CancellationToken): Promise<void> {
    const [document, params] = [this.editor?.document, this.cursor];
    const status = params && (await this.server.ask(protocol.status, params, token));
    if (token.isCancellationRequested) return;
    this.place = undefined;
    if (document && params && status) {
      const { uri } = params.textDocument;
      const chosen = status.configurations.find(({ label }) => label === this.chosenLabels.get(uri));
      if (chosen && chosen.label !== status.configuration)
        return this.chooseConfiguration(document, chosen.label);
      const key = JSON.stringify([uri, document.version, status.function, this.epoch]);
      this.place = { document, params, status, key };
    }
    this.moved.fire(this.place);
  }
}
