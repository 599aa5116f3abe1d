/**
 * Installs dapdbg into an interpreter that lacks it.
 *
 * The source is always a file or a URL. dapdbg is not published on PyPI, so installing it by name
 * would run whatever someone else has put there.
 */

import { existsSync, readdirSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

import { probe, type Interpreter } from "./probe";
import { chooseWheel } from "./wheels";

/** Returns false if the user declines. Throws if the installation fails. */
export async function offerInstall(
  interpreter: Interpreter,
  extensionUri: vscode.Uri,
): Promise<boolean> {
  const configured = vscode.workspace.getConfiguration("dapdbg").get<string>("installFrom", "");
  const known = configured || packedWheel(interpreter, extensionUri);
  const choice = await vscode.window.showWarningMessage(
    "dapdbg is not installed in this interpreter.",
    { modal: true, detail: interpreter.path + (known ? `\n\nInstall it from ${known}?` : "") },
    known ? "Install" : "Install from…",
  );
  const source = choice && (known ?? (await askForSource()));
  if (!source) return false;
  const problem = problemWith(source);
  if (problem) throw new Error(`Cannot install dapdbg from "${source}". ${problem}`);

  await runInTerminal(
    interpreter.hasPip
      ? new vscode.ProcessExecution(interpreter.path, ["-m", "pip", "install", source])
      : new vscode.ProcessExecution("uv", ["pip", "install", "--python", interpreter.path, source]),
  );
  if (!(await probe(interpreter.path, extensionUri.fsPath)).hasDapdbg) {
    throw new Error(`Installing dapdbg into ${interpreter.path} failed. The terminal says why.`);
  }
  return true;
}

function packedWheel(interpreter: Interpreter, extensionUri: vscode.Uri): string | undefined {
  const directory = path.join(extensionUri.fsPath, "out", "wheels");
  const names = existsSync(directory) ? readdirSync(directory) : [];
  const wheel = chooseWheel(names, interpreter);
  return wheel && path.join(directory, wheel);
}

function askForSource(): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title: "Install dapdbg from",
    prompt: "The path of a wheel or a checkout, or a git+ URL",
    ignoreFocusOut: true,
    validateInput: problemWith,
  });
}

function problemWith(source: string): string | undefined {
  if (/^[a-z+]+:\/\//.test(source)) return undefined;
  if (!path.isAbsolute(source)) return "Give an absolute path or a URL.";
  return existsSync(source) ? undefined : "There is no such file or folder.";
}

/** Runs a command where the user can read its output, and waits for its end. */
async function runInTerminal(execution: vscode.ProcessExecution): Promise<void> {
  const task = new vscode.Task(
    { type: "process" },
    vscode.TaskScope.Workspace,
    "install",
    "dapdbg",
    execution,
  );
  let listener: vscode.Disposable | undefined;
  const ended = new Promise<void>((resolve) => {
    listener = vscode.tasks.onDidEndTask(({ execution: { task: finished } }) => {
      if (finished.source === task.source && finished.name === task.name) resolve();
    });
  });
  try {
    await vscode.tasks.executeTask(task);
    await ended;
  } finally {
    listener?.dispose();
  }
}
