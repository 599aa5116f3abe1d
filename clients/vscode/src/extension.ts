import * as vscode from "vscode";

import { AdapterFactory } from "./adapter";
import { BatchActions } from "./batch";
import { ConfigurationResolver, initialConfigurations, readyConfigurations } from "./configuration";
import { viewAsImage, type VariableMenuItem } from "./image/command";
import { inlineValues } from "./inline_values";
import { pickArgs, pickProcess } from "./pickers";
import { showProfile } from "./profile";
import { openRecording } from "./recording";
import { DEBUG_TYPE } from "./settings";
import { StopEvents } from "./stops";

export function activate({ extensionUri, subscriptions }: vscode.ExtensionContext): void {
  const { commands, debug, languages } = vscode;
  const stops = new StopEvents();
  subscriptions.push(
    debug.registerDebugConfigurationProvider(DEBUG_TYPE, new ConfigurationResolver(extensionUri)),
    debug.registerDebugConfigurationProvider(DEBUG_TYPE, initialConfigurations),
    debug.registerDebugConfigurationProvider(
      DEBUG_TYPE,
      readyConfigurations,
      vscode.DebugConfigurationProviderTriggerKind.Dynamic,
    ),
    debug.registerDebugAdapterDescriptorFactory(DEBUG_TYPE, new AdapterFactory(extensionUri)),
    debug.registerDebugAdapterTrackerFactory(DEBUG_TYPE, stops),
    new BatchActions(stops).register(),
    languages.registerInlineValuesProvider({ language: "python" }, inlineValues),
    commands.registerCommand("dapdbg.pickProcess", pickProcess),
    commands.registerCommand("dapdbg.openRecording", openRecording),
    commands.registerCommand("dapdbg.pickArgs", pickArgs),
    commands.registerCommand("dapdbg.showProfile", showProfile),
    commands.registerCommand("dapdbg.viewAsImage", (item?: VariableMenuItem) =>
      viewAsImage(extensionUri, stops, item),
    ),
  );
}
