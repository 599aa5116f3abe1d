import * as vscode from "vscode";

import type { StopEvents } from "../stops";
import { ImagePanel } from "./panel";

/** What VS Code passes from the menu of the Variables or Watch view. */
export interface VariableMenuItem {
  variable?: { name: string; evaluateName?: string };
}

export async function viewAsImage(
  extensionUri: vscode.Uri,
  stops: StopEvents,
  item?: VariableMenuItem,
) {
  const expression = item?.variable?.evaluateName ?? (await ask(item?.variable?.name));
  if (expression) ImagePanel.show(extensionUri, stops, expression);
}

function ask(suggestion?: string): Thenable<string | undefined> {
  const editor = vscode.window.activeTextEditor;
  return vscode.window.showInputBox({
    title: "View as Image",
    prompt: "An expression that gives an array, a tensor or a PIL image",
    // A panel takes the focus back a moment after the command palette closes.
    ignoreFocusOut: true,
    value: suggestion ?? editor?.document.getText(editor.selection),
  });
}
