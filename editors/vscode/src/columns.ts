// Where things open: a source stays in its group, and what is made from it goes beside it.
import * as vscode from "vscode";
import { PREVIEW_SCHEME } from "./protocol";

function groupOf(uri: vscode.Uri): vscode.TabGroup | undefined {
  const shows = (tab?: vscode.Tab) =>
    tab?.input instanceof vscode.TabInputText && `${tab.input.uri}` === `${uri}`;
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const groups = [activeTabGroup, ...all];
  return groups.find(({ activeTab }) => shows(activeTab)) ?? groups.find(({ tabs }) => tabs.some(shows));
}

/** In the group that already has it. Its tab is kept from then on, even if a single click opened it. */
export async function showSource(uri: vscode.Uri, options: vscode.TextDocumentShowOptions = {}) {
  const viewColumn = groupOf(uri)?.viewColumn ?? vscode.ViewColumn.One;
  await vscode.window.showTextDocument(uri, { viewColumn, preview: false, ...options });
  return viewColumn;
}

/** Keeps the source in sight, and gives the column for its previews. */
export async function columnBeside(source: vscode.Uri | undefined): Promise<vscode.ViewColumn> {
  if (!source) return vscode.ViewColumn.Beside;
  const own = await showSource(source, { preserveFocus: true });
  const used = vscode.window.tabGroups.all.find(
    ({ viewColumn, tabs }) => viewColumn !== own && tabs.some((tab) => previewIn(tab)),
  );
  return used?.viewColumn ?? own + 1;
}

/** For a diff, its right side. */
export function previewIn({ input }: vscode.Tab): vscode.Uri | undefined {
  const isText = input instanceof vscode.TabInputText;
  const uri = input instanceof vscode.TabInputTextDiff ? input.modified : isText ? input.uri : undefined;
  return uri?.scheme === PREVIEW_SCHEME ? uri : undefined;
}
