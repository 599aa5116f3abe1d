import { existsSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

/** The part of the Python extension's API that is used here. */
interface PythonExtension {
  environments: {
    getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
    resolveEnvironment(environment: {
      path: string;
    }): Promise<{ executable: { uri?: vscode.Uri } } | undefined>;
  };
}

/** The interpreter for a configuration that names none. */
export async function defaultInterpreter(folder?: vscode.WorkspaceFolder): Promise<string> {
  return (await selectedInPythonExtension(folder)) ?? virtualEnvironmentIn(folder) ?? "python3";
}

async function selectedInPythonExtension(folder?: vscode.WorkspaceFolder) {
  const extension = vscode.extensions.getExtension<PythonExtension>("ms-python.python");
  if (!extension) return undefined;
  const { environments } = await extension.activate();
  // The active path may be an environment's folder; only resolving it gives the executable.
  const active = environments.getActiveEnvironmentPath(folder?.uri);
  return (await environments.resolveEnvironment(active))?.executable.uri?.fsPath;
}

function virtualEnvironmentIn(folder?: vscode.WorkspaceFolder): string | undefined {
  if (!folder) return undefined;
  return [".venv", "venv"]
    .map((name) => path.join(folder.uri.fsPath, name, "bin", "python"))
    .find((python) => existsSync(python));
}
