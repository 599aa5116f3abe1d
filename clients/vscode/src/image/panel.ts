import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

import { DEBUG_TYPE } from "../settings";
import { page } from "./page";
import type { FromViewer, Image, ToViewer } from "./protocol";

/** A panel that shows one expression and, like a watch, follows the selected frame. */
export class ImagePanel {
  private static readonly open = new Map<string, ImagePanel>();

  private readonly panel: vscode.WebviewPanel;
  private layout: string | undefined;
  private latestRequest = 0;

  static show(extensionUri: vscode.Uri, expression: string): void {
    const existing = ImagePanel.open.get(expression);
    if (existing) {
      existing.panel.reveal(undefined, true);
      void existing.refresh();
    } else {
      ImagePanel.open.set(expression, new ImagePanel(extensionUri, expression));
    }
  }

  private constructor(
    extensionUri: vscode.Uri,
    private readonly expression: string,
  ) {
    const assets = vscode.Uri.joinPath(extensionUri, "out");
    this.panel = vscode.window.createWebviewPanel(
      "dapdbg.image",
      expression,
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, enableForms: false, localResourceRoots: [assets] },
    );
    const { webview } = this.panel;
    const uriOf = (name: string) =>
      webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
    webview.html = page(uriOf("viewer.js"), uriOf("viewer.css"), randomUUID());

    const listeners = vscode.Disposable.from(
      webview.onDidReceiveMessage(({ layout }: FromViewer) => {
        this.layout = layout ?? this.layout;
        void this.refresh();
      }),
      // A hidden panel loses its page, and asks again when it comes back.
      vscode.debug.onDidChangeActiveStackItem(() => {
        if (this.panel.visible && selectedFrame()) void this.refresh();
      }),
    );
    this.panel.onDidDispose(() => {
      listeners.dispose();
      this.latestRequest++;
      ImagePanel.open.delete(expression);
    });
  }

  private async refresh(): Promise<void> {
    const request = ++this.latestRequest;
    const message = await this.fetch();
    // Quick stepping overlaps requests, and an older one may be answered last.
    if (request === this.latestRequest) await this.panel.webview.postMessage(message);
  }

  private async fetch(): Promise<ToViewer> {
    const { expression, layout } = this;
    const frame = selectedFrame();
    if (!frame) return { expression, error: "Select a frame of a stopped thread." };
    try {
      const request = { frameId: frame.frameId, expression, layout };
      const image = (await frame.session.customRequest("dapdbg/image", request)) as Image;
      return { expression, image };
    } catch (error) {
      return { expression, error: error instanceof Error ? error.message : String(error) };
    }
  }
}

function selectedFrame(): vscode.DebugStackFrame | undefined {
  const item = vscode.debug.activeStackItem;
  const isOurs = item instanceof vscode.DebugStackFrame && item.session.type === DEBUG_TYPE;
  return isOurs ? item : undefined;
}
