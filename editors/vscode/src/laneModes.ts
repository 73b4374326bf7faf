// A bar and a faint background on the lines of each lane mode.
import * as vscode from "vscode";
import { LANE_MODES, type LaneMode } from "../webview/messages";
import { Latest } from "./latest";
import * as protocol from "./protocol";
import { identify, isServed, type Server } from "./server";
import { changeSetting, settings } from "./settings";

const SETTING = "colorLaneModes";
/** The bar would cover the first letter of a label. Of a dump's slot index, that does no harm. */
const AT_MARGIN = /^(?!\d+B\s)\S/;
const MARGIN_LINES = 300;
const PAUSE_MILLISECONDS = 150;
/** The bars differ in shape too, for those who cannot tell the colors apart. */
const BARS: Record<LaneMode, [width: number, style: string]> = {
  exact: [2, "solid"],
  wqm: [4, "solid"],
  "strict-wqm": [4, "dotted"],
  "strict-wwm": [5, "double"],
};

export function registerLaneModes(context: vscode.ExtensionContext, server: Server): void {
  const decorations = new Map((Object.keys(BARS) as LaneMode[]).map((mode) => [mode, decoration(mode)]));
  const latest = new Latest();

  const paint = async (editor: vscode.TextEditor, token: vscode.CancellationToken) => {
    const isWanted = settings().get<boolean>(SETTING) && isServed(editor.document);
    const params = { textDocument: identify(editor.document), range: aroundView(editor) };
    const runs = (isWanted && (await server.ask(protocol.laneModes, params, token))) || [];
    if (token.isCancellationRequested) return;
    for (const [mode, type] of decorations) {
      const ranges = runs
        .filter((run) => run.mode === mode)
        .flatMap((run) => indentedParts(editor.document, run));
      editor.setDecorations(type, ranges);
    }
  };
  const repaint = () =>
    latest.run(PAUSE_MILLISECONDS, async (token) => {
      await Promise.all(vscode.window.visibleTextEditors.map((editor) => paint(editor, token)));
    });

  context.subscriptions.push(
    ...decorations.values(),
    latest,
    server.onChange(repaint),
    vscode.window.onDidChangeVisibleTextEditors(repaint),
    vscode.window.onDidChangeTextEditorVisibleRanges(
      ({ textEditor }) => isServed(textEditor.document) && repaint(),
    ),
    vscode.workspace.onDidOpenTextDocument(repaint),
    vscode.workspace.onDidChangeTextDocument(({ document }) => isServed(document) && repaint()),
    vscode.commands.registerCommand("amdgpu-ls.toggleLaneModes", () =>
      changeSetting(SETTING, !settings().get(SETTING)),
    ),
  );
}

/** Asking for all of a long file would keep the server from answering anything else. */
function aroundView({ visibleRanges }: vscode.TextEditor) {
  const first = Math.max(0, (visibleRanges[0]?.start.line ?? 0) - MARGIN_LINES);
  const last = (visibleRanges.at(-1)?.end.line ?? 0) + MARGIN_LINES;
  return { start: { line: first, character: 0 }, end: { line: last, character: 0 } };
}

function indentedParts(document: vscode.TextDocument, run: protocol.LaneRun): vscode.Range[] {
  const parts: vscode.Range[] = [];
  const end = Math.min(run.endLine + 1, document.lineCount);
  for (let line = run.startLine, start = line; line <= end; line++) {
    if (line < end && !AT_MARGIN.test(document.lineAt(line).text)) continue;
    if (start < line) parts.push(new vscode.Range(start, 0, line - 1, 0));
    start = line + 1;
  }
  return parts;
}

function decoration(mode: LaneMode): vscode.TextEditorDecorationType {
  const [[width, borderStyle], { color }] = [BARS[mode], LANE_MODES[mode]];
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderStyle,
    borderWidth: `0 0 0 ${width}px`,
    borderColor: new vscode.ThemeColor(`amdgpuLs.${color}`),
    backgroundColor: new vscode.ThemeColor(`amdgpuLs.${color}Background`),
  });
}
