import { posix } from "node:path";
import * as vscode from "vscode";

const SIGNATURE = '<meta name="generator" content="dapdbg profile">';

/** Shows a page that `dapdbg profile --html` wrote, which a remote window has no browser for. */
export async function showProfile(given?: vscode.Uri): Promise<void> {
  const file = given ?? (await pickPage());
  if (!file) return;
  const name = posix.basename(file.path);
  const html = new TextDecoder().decode(await vscode.workspace.fs.readFile(file));
  if (!html.includes(SIGNATURE)) {
    void vscode.window.showErrorMessage(
      "That file is not a profile. Make one with: dapdbg profile --html profile.html PROGRAM",
    );
    return;
  }
  const panel = vscode.window.createWebviewPanel("dapdbg.profile", name, vscode.ViewColumn.Active, {
    enableScripts: true,
    enableForms: false,
    localResourceRoots: [],
  });
  panel.webview.html = html;
}

async function pickPage(): Promise<vscode.Uri | undefined> {
  const picked = await vscode.window.showOpenDialog({
    title: "Show Profile",
    defaultUri: vscode.workspace.workspaceFolders?.[0]?.uri,
    filters: { Profiles: ["html"] },
  });
  return picked?.[0];
}
