/** The `${command:…}` variables of a launch.json. Returning nothing cancels the start. */

import * as vscode from "vscode";

import { pythonProcesses } from "./processes";

export async function pickProcess(): Promise<string | undefined> {
  const items = (await pythonProcesses()).map(({ pid, commandLine }) => ({
    label: String(pid),
    description: commandLine.replaceAll("$(", "\\$("), // `$(name)` would draw an icon.
  }));
  if (items.length === 0) throw new Error("No Python process of yours is running.");
  const options = { title: "Attach to a Python process", matchOnDescription: true };
  return (await vscode.window.showQuickPick(items, options))?.label;
}

let lastArguments = "";

export async function pickArgs(): Promise<string | undefined> {
  const entered = await vscode.window.showInputBox({
    title: "The program's arguments",
    value: lastArguments,
  });
  lastArguments = entered ?? lastArguments;
  return entered;
}
