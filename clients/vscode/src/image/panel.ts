import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

import { isAmong, selectedFrame, type StopEvents } from "../stops";
import { page } from "./page";
import type { FromViewer, Image, ToViewer } from "./protocol";

/** A panel that shows one expression and, like a watch, follows the selected frame. */
export class ImagePanel {
  private static readonly open = new Map<string, ImagePanel>();

  private readonly panel: vscode.WebviewPanel;
  private view: FromViewer = {};
  /** The last good image, and where it came from. A hidden panel loses its page. */
  private last: { image: Image; frame: vscode.DebugStackFrame } | undefined;
  private hasEnded = false;
  private latestRequest = 0;

  static show(extensionUri: vscode.Uri, stops: StopEvents, expression: string): void {
    const existing = ImagePanel.open.get(expression);
    if (existing) {
      existing.panel.reveal(undefined, true);
      void existing.refresh();
    } else {
      ImagePanel.open.set(expression, new ImagePanel(extensionUri, stops, expression));
    }
  }

  private constructor(
    extensionUri: vscode.Uri,
    stops: StopEvents,
    private readonly expression: string,
  ) {
    const assets = vscode.Uri.joinPath(extensionUri, "out");
    const [sibling] = ImagePanel.open.values();
    this.panel = vscode.window.createWebviewPanel(
      "dapdbg.image",
      expression,
      { viewColumn: sibling?.panel.viewColumn ?? vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, enableForms: false, localResourceRoots: [assets] },
    );
    const { webview } = this.panel;
    const uriOf = (name: string) =>
      webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
    webview.html = page(uriOf("viewer.js"), uriOf("viewer.css"), randomUUID());

    const listeners = vscode.Disposable.from(
      webview.onDidReceiveMessage((change: FromViewer) => {
        this.view = { ...this.view, ...change };
        void this.refresh();
      }),
      // A hidden panel asks again when it comes back.
      vscode.debug.onDidChangeActiveStackItem(() => {
        if (this.panel.visible && selectedFrame()) void this.refresh();
      }),
      stops.onDidChangeValues(() => {
        if (this.panel.visible) void this.refresh();
      }),
      stops.onDidResume((resumed) => {
        if (this.last && isAmong(this.last.frame, resumed)) this.showAsStale();
      }),
      vscode.debug.onDidTerminateDebugSession(({ id }) => {
        if (id !== this.last?.frame.session.id) return;
        this.hasEnded = true;
        this.showAsStale();
      }),
    );
    this.panel.onDidDispose(() => {
      listeners.dispose();
      this.latestRequest++;
      ImagePanel.open.delete(expression);
    });
  }

  private async refresh(): Promise<void> {
    const frame = selectedFrame();
    if (!frame) {
      this.showAsStale();
      return;
    }
    // Quick stepping overlaps requests, and an older one may be answered last.
    const request = ++this.latestRequest;
    try {
      const wanted = { frameId: frame.frameId, expression: this.expression, ...this.view };
      const image = (await frame.session.customRequest("dapdbg/image", wanted)) as Image;
      if (request !== this.latestRequest) return;
      this.last = { image, frame };
      this.hasEnded = false;
      this.post({});
    } catch (error) {
      if (request !== this.latestRequest) return;
      this.post({
        error: error instanceof Error ? error.message : String(error),
        stale: this.last && "This picture is from an earlier stop.",
      });
    }
  }

  private showAsStale(): void {
    this.latestRequest++;
    const cause = this.hasEnded ? "The session has ended" : "The thread has run on";
    this.post(
      this.last
        ? { stale: `${cause}. This picture is from its last stop.` }
        : { error: "Select a frame of a stopped thread." },
    );
  }

  private post(state: Pick<ToViewer, "error" | "stale">): void {
    const message: ToViewer = { expression: this.expression, image: this.last?.image, ...state };
    void this.panel.webview.postMessage(message);
  }
}
