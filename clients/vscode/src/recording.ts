import * as path from "node:path";
import * as vscode from "vscode";

import { DEBUG_TYPE } from "./settings";

const EXTENSION = "dapdbg";

/** From the Explorer's menu, which passes a file or a folder, or from the command palette. */
export async function openRecording(given?: vscode.Uri): Promise<void> {
  const uri = given ?? (await pickRecording());
  if (!uri) return;
  const folder = vscode.workspace.getWorkspaceFolder(uri) ?? vscode.workspace.workspaceFolders?.[0];
  await vscode.debug.startDebugging(folder, {
    name: path.basename(uri.fsPath),
    type: DEBUG_TYPE,
    request: "launch",
    recording: uri.fsPath,
    internalConsoleOptions: "openOnSessionStart",
  });
}

/** Offers the workspace's recordings, the newest first. They are often ignored by git. */
async function pickRecording(): Promise<vscode.Uri | undefined> {
  const found = await vscode.workspace.findFiles(`**/*.${EXTENSION}`, null);
  if (found.length === 0) return browse();
  const items = await Promise.all(found.map(describe));
  items.sort((one, other) => other.time - one.time);
  const other = { label: "Browse…", uri: undefined };
  const choice = await vscode.window.showQuickPick([...items, other], { title: "Open Recording" });
  return choice && (choice.uri ?? browse());
}

async function describe(uri: vscode.Uri) {
  const { mtime } = await vscode.workspace.fs.stat(uri);
  // `$(name)` in a file's name would be drawn as an icon.
  const label = vscode.workspace.asRelativePath(uri).replaceAll("$(", "\\$(");
  return { label, description: new Date(mtime).toLocaleString(), uri, time: mtime };
}

async function browse(): Promise<vscode.Uri | undefined> {
  const filters = { Recordings: [EXTENSION] };
  return (await vscode.window.showOpenDialog({ title: "Open Recording", filters }))?.[0];
}
