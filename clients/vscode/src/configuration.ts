import { statSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

import { offerInstall } from "./install";
import { defaultInterpreter } from "./interpreter";
import { probe } from "./probe";
import { DEBUG_TYPE, interpreterOf, normalize, type Settings } from "./settings";

function named(name: string, attributes: { request: string } & Record<string, unknown>) {
  return { name: `dapdbg: ${name}`, type: DEBUG_TYPE, ...attributes };
}

const currentFile = () => named("Current file", { request: "launch", program: "${file}" });

/** What a new launch.json holds. */
export const initialConfigurations: vscode.DebugConfigurationProvider = {
  provideDebugConfigurations: () => [currentFile()],
};

/** What the Run and Debug menu offers without a launch.json. */
export const readyConfigurations: vscode.DebugConfigurationProvider = {
  provideDebugConfigurations: () => [
    currentFile(),
    named("Attach to port 5678", { request: "attach", connect: { port: 5678 } }),
    named("Attach to process", { request: "attach", processId: "${command:pickProcess}" }),
  ],
};

/** Fills in what a configuration leaves out. VS Code shows a thrown error in a dialog. */
export class ConfigurationResolver implements vscode.DebugConfigurationProvider {
  constructor(private readonly extensionUri: vscode.Uri) {}

  resolveDebugConfiguration(
    folder: vscode.WorkspaceFolder | undefined,
    given: vscode.DebugConfiguration,
  ): vscode.DebugConfiguration {
    const configuration: vscode.DebugConfiguration & Settings = given.request
      ? given
      : withoutLaunchJson(given);
    // Here, so that VS Code fills in the setting's variables.
    if (configuration.request === "launch" && folder) {
      configuration.envFile ??= chosenEnvFile(folder);
    }
    return configuration;
  }

  /** Returns nothing, which cancels the start quietly, if the user declines to install. */
  async resolveDebugConfigurationWithSubstitutedVariables(
    folder: vscode.WorkspaceFolder | undefined,
    configuration: vscode.DebugConfiguration & Settings,
  ): Promise<vscode.DebugConfiguration | undefined> {
    normalize(configuration);
    const root = folder?.uri.fsPath ?? activeDirectory();
    // Behind `connect` the adapter runs elsewhere, and nothing here knows its machine.
    if (configuration.connect) return configuration;
    if (configuration.request === "launch") addLaunchDefaults(configuration, root);

    const python = interpreterOf(configuration) ?? (await defaultInterpreter(folder));
    const interpreter = await probe(python, root);
    if (!interpreter.hasDapdbg && !(await offerInstall(interpreter, this.extensionUri))) {
      return undefined;
    }
    const options = Array.isArray(configuration.python) ? configuration.python.slice(1) : [];
    configuration.python = options.length ? [interpreter.path, ...options] : interpreter.path;
    return configuration;
  }
}

/** What F5 alone starts. `given` may still hold `noDebug`. */
function withoutLaunchJson(given: vscode.DebugConfiguration): vscode.DebugConfiguration {
  const document = vscode.window.activeTextEditor?.document;
  if (document?.languageId !== "python" || document.isUntitled) {
    throw new Error("Open a saved Python file to debug, or add a launch.json.");
  }
  return { ...given, ...currentFile() };
}

/** The setting `python.envFile`, unless it is at its default, a file that need not exist. */
function chosenEnvFile(folder: vscode.WorkspaceFolder): string | undefined {
  const file = vscode.workspace.getConfiguration("python", folder).get<string>("envFile");
  return file === "${workspaceFolder}/.env" ? undefined : file;
}

/** The defaults of debugpy's extension, so that a launch.json means the same under both. */
function addLaunchDefaults(settings: Settings, root: string): void {
  settings.cwd = path.resolve(root, settings.cwd ?? ".");
  if (settings.recording) return;
  settings.console ??= "integratedTerminal";
  // Otherwise the Debug Console opens over the terminal that holds the program's output.
  if (settings.console === "integratedTerminal") settings.internalConsoleOptions ??= "neverOpen";
  settings.joinSearchPaths ??= true;
  if (settings.envFile === "") return;
  const envFile = path.resolve(root, settings.envFile ?? ".env");
  // Some projects keep a virtual environment in a folder named .env.
  const present = statSync(envFile, { throwIfNoEntry: false })?.isFile();
  if (present || settings.envFile !== undefined) settings.envFile = envFile;
}

function activeDirectory(): string {
  const uri = vscode.window.activeTextEditor?.document.uri;
  return uri?.scheme === "file" ? path.dirname(uri.fsPath) : process.cwd();
}
