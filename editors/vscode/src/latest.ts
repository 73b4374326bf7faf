import * as vscode from "vscode";

/** Runs a task after a pause. A newer call drops the one that waits, and cancels the one that runs. */
export class Latest implements vscode.Disposable {
  private timer: NodeJS.Timeout | undefined;
  private source: vscode.CancellationTokenSource | undefined;

  run(milliseconds: number, task: (token: vscode.CancellationToken) => Promise<void>): void {
    this.dispose();
    this.source = new vscode.CancellationTokenSource();
    const { token } = this.source;
    this.timer = setTimeout(() => void task(token), milliseconds);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.source?.cancel();
  }
}
