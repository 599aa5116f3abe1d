import * as vscode from "vscode";

import { namesToShow } from "./python_names";
import { DEBUG_TYPE } from "./settings";

/**
 * Names the variables to show beside the code. VS Code takes their values from the scopes that
 * it has already fetched, so nothing is evaluated for them.
 */
export const inlineValues: vscode.InlineValuesProvider = {
  provideInlineValues(document, _viewport, { stoppedLocation }) {
    if (vscode.debug.activeDebugSession?.type !== DEBUG_TYPE) return [];
    return namesToShow(document.getText(), stoppedLocation.start.line).map(
      ({ name, line, column }) =>
        new vscode.InlineValueVariableLookup(
          new vscode.Range(line, column, line, column + name.length),
          name,
        ),
    );
  },
};
