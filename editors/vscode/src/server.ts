// Starts, restarts and talks to the language server.
import * as path from "node:path";
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  type InitializeParams,
  LanguageClient,
  type RequestType,
  RevealOutputChannelOn,
  State,
} from "vscode-languageclient/node";
import { experimental, PREVIEW_SCHEME } from "./protocol";
import { findPython, NoPythonError, type Python } from "./python";
import { firstSettings, pythonSetting, SECTION, serverSettings } from "./settings";

/** Ours, and those under which other extensions claim the same suffixes. */
const LANGUAGES = ["llvm", "llvm-mir", "llvm-dump", "amdgpu-asm", "llvm-ir", "mir", "llvm-mir-yaml"];
const selector = (schemes: string[]) =>
  schemes.flatMap((scheme) => LANGUAGES.map((language) => ({ scheme, language })));
const SOURCES = selector(["file", "untitled"]);
const SERVED = [...SOURCES, ...selector([PREVIEW_SCHEME])];

export const isSource = (document: vscode.TextDocument) => vscode.languages.match(SOURCES, document) > 0;
export const isServed = (document: vscode.TextDocument) => vscode.languages.match(SERVED, document) > 0;
export const identify = (document: vscode.TextDocument) => ({ uri: document.uri.toString() });

const NATIVE_PACKAGES = ["llvmlite", "numpy"] as const;
export type NativePackage = (typeof NATIVE_PACKAGES)[number];

class Client extends LanguageClient {
  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = experimental;
  }
}

export class Server {
  readonly log = vscode.window.createOutputChannel("amdgpu-ls", { log: true });
  python: Python | undefined;
  /** Why it is not running, once that is for the user to mend. */
  fault = "";

  private readonly created = new vscode.EventEmitter<LanguageClient>();
  /** The time to add handlers for the server's notifications. */
  readonly onClient = this.created.event;
  private readonly changed = new vscode.EventEmitter<void>();
  /** It started or stopped, or may now answer differently for the same text. */
  readonly onChange = this.changed.event;

  private current: LanguageClient | undefined;
  private turn = Promise.resolve();

  constructor(private readonly context: vscode.ExtensionContext) {
    context.subscriptions.push(
      this.log,
      vscode.commands.registerCommand("amdgpu-ls.restart", () => this.restart()),
      vscode.commands.registerCommand("amdgpu-ls.showLog", () => this.log.show()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.restart()),
      vscode.workspace.onDidChangeConfiguration(async (event) => {
        if (event.affectsConfiguration(`${SECTION}.python`)) await this.restart();
        else if (event.affectsConfiguration(SECTION)) await this.sendSettings();
      }),
    );
  }

  get client(): LanguageClient | undefined {
    return this.current?.isRunning() ? this.current : undefined;
  }

  /** Its wheels are for one version of Python. */
  folderOf(name: NativePackage, python: Python): string {
    return path.join(this.context.globalStorageUri.fsPath, `${name}-python${python.version}`);
  }

  /** Nothing if the server is down, or the request was cancelled or failed. */
  async ask<Params, Result>(
    type: RequestType<Params, Result, void>,
    params: NoInfer<Params>,
    token = new vscode.CancellationTokenSource().token,
  ): Promise<Result | undefined> {
    try {
      return await this.client?.sendRequest<Result>(type.method, params, token);
    } catch (error) {
      if (!token.isCancellationRequested) this.log.warn(`${type.method}: ${error}`);
      return undefined;
    }
  }

  announceChange(): void {
    this.changed.fire();
  }

  restart(): Promise<void> {
    this.turn = this.turn.then(async () => {
      await this.stop();
      await this.start().catch((error) => void this.report(error));
    });
    return this.turn;
  }

  async stop(): Promise<void> {
    const client = this.current;
    this.current = undefined;
    await client?.dispose().catch((error) => this.log.warn(`The server did not stop in order: ${error}`));
  }

  private async start(): Promise<void> {
    this.fault = "";
    const cwd = this.context.extensionPath;
    const python = await findPython(pythonSetting(), cwd);
    this.python = python;
    this.log.info(`Starting the server with Python ${python.version} (${python.executable})`);
    const folders = NATIVE_PACKAGES.map((name) => this.folderOf(name, python));
    const args = ["-I", "-S", this.context.asAbsolutePath("dist/server/run.py"), ...folders];
    // The client starts a crashed server again, unless it has crashed five times in three minutes.
    const client = new Client(
      SECTION,
      "amdgpu-ls",
      { command: python.executable, args, options: { cwd } },
      {
        documentSelector: SERVED,
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        initializationOptions: firstSettings,
        middleware: { workspace: { configuration: (params) => params.items.map(serverSettings) } },
      },
    );
    client.onDidChangeState(({ newState }) => {
      this.fault = newState === State.Stopped && client === this.current ? "The server has stopped." : "";
      this.changed.fire();
    });
    this.current = client;
    this.created.fire(client);
    await client.start();
  }

  private async sendSettings(): Promise<void> {
    await this.client?.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
    this.changed.fire();
  }

  private async report(error: unknown): Promise<void> {
    const lacksPython = error instanceof NoPythonError;
    this.fault = lacksPython ? error.message : `amdgpu-ls did not start: ${error}`;
    this.log.error(this.fault);
    this.changed.fire();
    const remedy = lacksPython ? "Open Setting" : "Show Log";
    const answer = await vscode.window.showErrorMessage(this.fault, remedy, "Try Again");
    if (answer === "Try Again") await this.restart();
    else if (answer === "Show Log") this.log.show();
    else if (answer)
      await vscode.commands.executeCommand("workbench.action.openSettings", `${SECTION}.python`);
  }
}
