import * as vscode from "vscode";

import { AdapterFactory } from "./adapter";
import { ConfigurationResolver, initialConfigurations, readyConfigurations } from "./configuration";
import { viewAsImage, type VariableMenuItem } from "./image/command";
import { inlineValues } from "./inline_values";
import { pickArgs, pickProcess } from "./pickers";
import { DEBUG_TYPE } from "./settings";

export function activate({ extensionUri, subscriptions }: vscode.ExtensionContext): void {
  const { commands, debug, languages } = vscode;
  subscriptions.push(
    debug.registerDebugConfigurationProvider(DEBUG_TYPE, new ConfigurationResolver(extensionUri)),
    debug.registerDebugConfigurationProvider(DEBUG_TYPE, initialConfigurations),
    debug.registerDebugConfigurationProvider(
      DEBUG_TYPE,
      readyConfigurations,
      vscode.DebugConfigurationProviderTriggerKind.Dynamic,
    ),
    debug.registerDebugAdapterDescriptorFactory(DEBUG_TYPE, new AdapterFactory(extensionUri)),
    languages.registerInlineValuesProvider({ language: "python" }, inlineValues),
    commands.registerCommand("dapdbg.pickProcess", pickProcess),
    commands.registerCommand("dapdbg.pickArgs", pickArgs),
    commands.registerCommand("dapdbg.viewAsImage", (item?: VariableMenuItem) =>
      viewAsImage(extensionUri, item),
    ),
  );
}
