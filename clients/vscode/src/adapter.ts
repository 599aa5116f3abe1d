import * as vscode from "vscode";

import { interpreterOf, type Settings } from "./settings";

/** Tells VS Code where the adapter is: behind the job's port, or in a process to start. */
export class AdapterFactory implements vscode.DebugAdapterDescriptorFactory {
  constructor(private readonly extensionUri: vscode.Uri) {}

  createDebugAdapterDescriptor(session: vscode.DebugSession): vscode.DebugAdapterDescriptor {
    const settings = session.configuration as Settings;
    if (settings.connect) {
      const { host = "127.0.0.1", port } = settings.connect;
      return new vscode.DebugAdapterServer(Number(port), host);
    }
    // `-m` puts the working directory on sys.path, where a project's own types.py or dapdbg/
    // would shadow the real one.
    return new vscode.DebugAdapterExecutable(
      interpreterOf(settings) ?? "python3",
      ["-m", "dapdbg", "--stdio"],
      { cwd: this.extensionUri.fsPath },
    );
  }
}
