// A bar and a faint background on the lines of each lane mode.
import * as vscode from "vscode";
import { LANE_MODES, type LaneMode } from "../webview/messages";
import { Latest } from "./latest";
import * as protocol from "./protocol";
import { identify, isServed, type Server } from "./server";
import { changeSetting, settings } from "./settings";

const SETTING = "colorLaneModes";
/** What comes before the bar on an indented line: nothing, or the column of a dump's slot indexes. */
const BEFORE_BAR = /^(?:(?:\d+B)?\t(?= )|(?= |\t(?!bb\.)|$))/;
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
  const decorations = new Map((Object.keys(BARS) as LaneMode[]).map((mode) => [mode, decorationsOf(mode)]));
  const latest = new Latest();

  const paint = async (editor: vscode.TextEditor, token: vscode.CancellationToken) => {
    const isWanted = settings().get<boolean>(SETTING) && isServed(editor.document);
    const params = { textDocument: identify(editor.document), range: aroundView(editor) };
    const runs = (isWanted && (await server.ask(protocol.laneModes, params, token))) || [];
    if (token.isCancellationRequested) return;
    for (const [mode, { background, bar, insetBar }] of decorations) {
      const places = runs
        .filter((run) => run.mode === mode)
        .flatMap((run) => barPlaces(editor.document, run));
      editor.setDecorations(background, places);
      editor.setDecorations(
        bar,
        places.filter(({ isEmpty }) => isEmpty),
      );
      editor.setDecorations(
        insetBar,
        places.filter(({ isEmpty }) => !isEmpty),
      );
    }
  };
  const repaint = () =>
    latest.run(PAUSE_MILLISECONDS, async (token) => {
      await Promise.all(vscode.window.visibleTextEditors.map((editor) => paint(editor, token)));
    });

  context.subscriptions.push(
    ...[...decorations.values()].flatMap(Object.values),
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

/** The blank that holds each line's bar, or an empty range at the margin. A label has no room for one. */
function barPlaces(document: vscode.TextDocument, run: protocol.LaneRun): vscode.Range[] {
  const places: vscode.Range[] = [];
  for (let line = run.startLine; line <= Math.min(run.endLine, document.lineCount - 1); line++) {
    const column = BEFORE_BAR.exec(document.lineAt(line).text)?.[0].length;
    if (column !== undefined) places.push(new vscode.Range(line, column, line, column && column + 1));
  }
  return places;
}

function decorationsOf(mode: LaneMode) {
  const [[width, borderStyle], { color }] = [BARS[mode], LANE_MODES[mode]];
  const create = vscode.window.createTextEditorDecorationType;
  const bar = {
    borderStyle,
    borderWidth: `0 0 0 ${width}px`,
    borderColor: new vscode.ThemeColor(`amdgpuLs.${color}`),
  };
  return {
    background: create({
      isWholeLine: true,
      backgroundColor: new vscode.ThemeColor(`amdgpuLs.${color}Background`),
    }),
    bar: create({ ...bar, isWholeLine: true }),
    insetBar: create(bar),
  };
}
