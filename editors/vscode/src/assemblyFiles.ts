// Every target's assembly has the suffix `.s`, so a file is claimed only if its text is plainly AMDGPU's.
import * as vscode from "vscode";
import { PREVIEW_SCHEME } from "./protocol";

const ASSEMBLY = "amdgpu-asm";
const LINES_READ = 5000;
const PLAINLY_OURS =
  /^\s*(?:\.(?:amdgcn_target|amdhsa_|amdgpu_|amd_kernel_code_t|hsa_code_object)|(?:s_(?:endpgm|waitcnt|wait_|nop|mov_b|load_|setpc_)|v_(?:mov_b|add_|mfma_))\w*(?:\s|$))/m;
const LISTING = /:\s+file format elf64-amdgpu$/m;

/** Each file is claimed once, so that the user can give it back. */
export function claimAssembly(context: vscode.ExtensionContext): void {
  const claimed = new Set<string>();
  const consider = async (document: vscode.TextDocument) => {
    if (document.languageId === ASSEMBLY || claimed.has(`${document.uri}`) || !isOurs(document)) return;
    claimed.add(`${document.uri}`);
    await vscode.languages.setTextDocumentLanguage(document, ASSEMBLY);
  };
  const forget = ({ uri }: vscode.TextDocument) => {
    // A change of language also closes a document, and opens it again at once.
    setTimeout(() => {
      if (!vscode.workspace.textDocuments.some((each) => `${each.uri}` === `${uri}`))
        claimed.delete(`${uri}`);
    });
  };
  context.subscriptions.push(
    vscode.workspace.onDidOpenTextDocument(consider),
    vscode.workspace.onDidSaveTextDocument(consider),
    vscode.workspace.onDidCloseTextDocument(forget),
  );
  for (const document of vscode.workspace.textDocuments) void consider(document);
}

function isOurs(document: vscode.TextDocument): boolean {
  const isAssembly = /\.s$/i.test(document.uri.path);
  if (document.uri.scheme === PREVIEW_SCHEME) return isAssembly;
  const top = (lines: number) => document.getText(new vscode.Range(0, 0, lines, 0));
  if (isAssembly && PLAINLY_OURS.test(top(LINES_READ))) return true;
  return (isAssembly || document.languageId === "plaintext") && LISTING.test(top(5));
}
