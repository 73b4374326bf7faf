import type * as vscode from "vscode";
import { Focus } from "./focus";
import { GraphPanel } from "./graphPanel";
import { registerLaneModes } from "./laneModes";
import { registerLlvmChoice } from "./llvmChoice";
import { PipelineView } from "./pipelineView";
import { registerPreviews } from "./previews";
import { PreviewTabs } from "./previewTabs";
import { Server } from "./server";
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
  await server.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
