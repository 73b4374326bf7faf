import * as vscode from "vscode";
import { claimAssembly } from "./assemblyFiles";
import { Focus } from "./focus";
import { GraphPanel } from "./graphPanel";
import { registerLaneModes } from "./laneModes";
import { registerLlvmChoice } from "./llvmChoice";
import { PipelineView } from "./pipelineView";
import { registerPreviews } from "./previews";
import { PreviewTabs } from "./previewTabs";
import { isServed, Server } from "./server";
import { registerStatusBar } from "./statusBar";

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  server = new Server(context);
  const focus = new Focus(context, server);
  registerStatusBar(context, server, focus);
  registerLlvmChoice(context, server, focus);
  registerLaneModes(context, server);
  registerPreviews(context, server, focus);
  new PreviewTabs(context, server, focus);
  new PipelineView(context, server, focus);
  new GraphPanel(context, server, focus);
  claimAssembly(context);
  await start(context, server);
}

/** Plain text and other targets' assembly wake the extension too, and need no server. */
async function start(context: vscode.ExtensionContext, idle: Server): Promise<void> {
  const events: string[] = context.extension.packageJSON.activationEvents;
  const open = vscode.workspace.textDocuments;
  const isForOthers = open.some(({ languageId }) => events.includes(`onLanguage:${languageId}`));
  if (!isForOthers || open.some(isServed)) return idle.restart();
  const waiting = vscode.workspace.onDidOpenTextDocument(async (document) => {
    if (!isServed(document)) return;
    waiting.dispose();
    if (!idle.client) await idle.restart();
  });
  context.subscriptions.push(waiting);
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
