// The server's custom methods. docs/protocol.md describes them.
import {
  type Command,
  NotificationType,
  type Range,
  RequestType,
  type TextDocumentIdentifier,
  type TextDocumentPositionParams,
} from "vscode-languageclient/node";
import type { Graph, LaneMode } from "../webview/messages";

type InDocument = { textDocument: TextDocumentIdentifier };

export interface Status {
  function: string;
  configuration: string;
  configurations: { label: string; flags: string }[];
  processor: string;
  isAmdgcn: boolean;
  waveSize: number | null;
  stage: string;
  llvm: string;
  llvmPath: string;
  llvmProblem: string;
  hasNumpy: boolean;
  notChecked: { line: number; message: string }[];
}

export interface LlvmChoice {
  setting: string;
  name: string;
  kind: "build" | "installed" | "embedded";
}

export interface Step {
  name: string;
  title: string;
  isMachine: boolean;
  added: number;
  removed: number;
  command: Command;
}

export interface Pipeline {
  function: string;
  configuration: string;
  llvm: string;
  failure: string;
  steps: Step[];
}

export interface Diff {
  title: string;
  left: string;
  right: string;
  line: number;
  canApply: boolean;
}

export interface LaneRun {
  startLine: number;
  endLine: number;
  mode: LaneMode;
}

export const PREVIEW_SCHEME = "amdgpu-preview";
export const PREVIEW = "amdgpu-ls.preview";
export const BLAME = "amdgpu-ls.blame";
export const RUN = "amdgpu-ls.run";
export const APPLY_PREVIEW = "amdgpu-ls.applyPreview";

const request = <Params, Result>(name: string) => new RequestType<Params, Result, void>(`amdgpu-ls/${name}`);

export const status = request<TextDocumentPositionParams, Status>("status");
export const chooseConfiguration = request<InDocument & { label: string }, null>("chooseConfiguration");
export const llvms = request<object, LlvmChoice[]>("llvms");
export const laneModes = request<InDocument & { range: Range }, LaneRun[]>("laneModes");
export const pipeline = request<TextDocumentPositionParams, Pipeline | null>("pipeline");
export const passes = request<InDocument, { name: string; detail: string; isBuiltIn: boolean }[]>("passes");
export const graph = request<TextDocumentPositionParams, Graph | null>("graph");

export const llvmStatus = new NotificationType<{ uri: string }>("amdgpu-ls/llvmStatus");
export const showDiff = new NotificationType<Diff>("amdgpu-ls/showDiff");
export const retitleDiff = new NotificationType<Pick<Diff, "right" | "title">>("amdgpu-ls/retitleDiff");
export const showGraph = new NotificationType<{ uri: string; line: number }>("amdgpu-ls/showGraph");
export const showInputs = new NotificationType<{ uri: string; source: string }>("amdgpu-ls/showInputs");
export const needsNumpy = new NotificationType<object>("amdgpu-ls/needsNumpy");

/** The notifications above that the server sends only to a client that asks for them. */
export const experimental = {
  llvmStatus: true,
  showDiff: true,
  showGraph: true,
  showInputs: true,
  needsNumpy: true,
};
