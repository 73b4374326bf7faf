// A tree of the passes that change the function at the cursor. It compiles only while it is visible.
import * as vscode from "vscode";
import type { Focus, Place } from "./focus";
import { Latest } from "./latest";
import * as protocol from "./protocol";
import type { Server } from "./server";

const VIEW = "amdgpu-ls.pipeline";
const PAUSE_MILLISECONDS = 300;
const NO_FUNCTION = "Put the cursor in a function to see the passes that change it.";

class Node extends vscode.TreeItem {
  children: Node[] = [];
}

export class PipelineView implements vscode.TreeDataProvider<Node> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;

  private readonly view = vscode.window.createTreeView(VIEW, { treeDataProvider: this });
  private readonly latest = new Latest();
  private roots: Node[] = [];
  private shownKey: string | undefined;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
    focus: Focus,
  ) {
    this.view.message = NO_FUNCTION;
    context.subscriptions.push(
      this.view,
      this.latest,
      focus.onMove((place) => this.follow(place)),
      this.view.onDidChangeVisibility(() => this.follow(focus.place)),
      vscode.commands.registerCommand("amdgpu-ls.showPipeline", () =>
        vscode.commands.executeCommand(`${VIEW}.focus`),
      ),
    );
  }

  getTreeItem(node: Node): Node {
    return node;
  }

  getChildren(node?: Node): Node[] {
    return node ? node.children : this.roots;
  }

  private follow(place: Place | undefined): void {
    if (!this.view.visible || place?.key === this.shownKey) return;
    this.shownKey = place?.key;
    this.latest.run(PAUSE_MILLISECONDS, async (token) => {
      const pipeline = await vscode.window.withProgress({ location: { viewId: VIEW } }, async () =>
        place ? this.server.ask(protocol.pipeline, place.params, token) : undefined,
      );
      if (!token.isCancellationRequested) this.show(pipeline ?? undefined);
    });
  }

  private show(pipeline: protocol.Pipeline | undefined): void {
    const steps = pipeline?.steps ?? [];
    const [machine, ir] = [steps.filter((step) => step.isMachine), steps.filter((step) => !step.isMachine)];
    this.roots =
      machine.length && ir.length ? [group("IR", ir), group("Machine code", machine)] : steps.map(leaf);
    this.view.message = pipeline ? summary(pipeline) : NO_FUNCTION;
    this.changed.fire();
  }
}

function summary({ function: name, configuration, failure, steps }: protocol.Pipeline): string {
  if (failure) return `${name}: ${failure}`;
  return steps.length ? `Passes that change ${name} (${configuration})` : `No pass changes ${name}.`;
}

function group(label: string, steps: protocol.Step[]): Node {
  const node = new Node(label, vscode.TreeItemCollapsibleState.Expanded);
  node.children = steps.map(leaf);
  return node;
}

function leaf({ name, title, added, removed, command }: protocol.Step): Node {
  const node = new Node(name);
  node.description = [added && `+${added}`, removed && `−${removed}`].filter(Boolean).join(" ");
  node.tooltip = `${title}\nClick to see what it changes.`;
  node.accessibilityInformation = { label: `${name}: ${title}` };
  node.command = command;
  return node;
}
