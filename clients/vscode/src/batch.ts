import * as vscode from "vscode";

import { isAmong, selectedFrame, type StopEvents } from "./stops";

/** The body of the adapter's answer to `dapdbg/batch`; see docs/editors.md. */
interface Batch {
  samples: string[];
  /** Where among `samples` the one in hand is. */
  current: number | null;
  canLeaveOut: boolean;
  canFetchAgain: boolean;
}

interface Offer {
  frame: vscode.DebugStackFrame;
  batch: Batch;
}

/**
 * What can be done about the DataLoader batch of the selected thread: as commands, as buttons in
 * the debug tool bar, and at a failure as links above the selected frame's line. At other stops
 * the links would shift the code with each step.
 */
export class BatchActions implements vscode.CodeLensProvider {
  private readonly changed = new vscode.EventEmitter<void>();
  private offer: Offer | undefined;
  private latestRequest = 0;

  readonly onDidChangeCodeLenses = this.changed.event;

  constructor(private readonly stops: StopEvents) {}

  register(): vscode.Disposable {
    const { commands, debug, languages } = vscode;
    return vscode.Disposable.from(
      commands.registerCommand("dapdbg.leaveOut", () => this.leaveOut()),
      commands.registerCommand("dapdbg.fetchAgain", () => this.carryOut("fetchAgain")),
      languages.registerCodeLensProvider({ language: "python" }, this),
      debug.onDidChangeActiveStackItem(() => this.refresh()),
      debug.onDidTerminateDebugSession(() => this.refresh()),
      this.stops.onDidResume((resumed) => {
        const frame = selectedFrame();
        if (frame && isAmong(frame, resumed)) this.show(undefined);
      }),
    );
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    if (!this.offer) return [];
    const { batch, frame } = this.offer;
    const place = this.stops.placeOfFailure(frame);
    if (place?.path !== document.uri.fsPath) return [];
    const line = new vscode.Range(place.line - 1, 0, place.line - 1, 0);
    const lens = (title: string, command: string) => new vscode.CodeLens(line, { title, command });
    const sample = batch.current === null ? "a sample…" : `sample ${label(batch, batch.current)}`;
    return [
      ...(batch.canLeaveOut ? [lens(`Leave out ${sample}`, "dapdbg.leaveOut")] : []),
      ...(batch.canFetchAgain ? [lens("Fetch the batch again", "dapdbg.fetchAgain")] : []),
    ];
  }

  private async refresh(): Promise<void> {
    this.show(undefined);
    const request = this.latestRequest;
    const frame = selectedFrame();
    // It fails for a thread that has run on, or is in native code. Neither has anything to offer.
    const offer = frame && (await offerAt(frame).catch(() => undefined));
    if (request === this.latestRequest) this.show(offer);
  }

  private show(offer: Offer | undefined): void {
    this.latestRequest++;
    this.offer = offer;
    for (const key of ["canLeaveOut", "canFetchAgain"] as const) {
      void vscode.commands.executeCommand("setContext", `dapdbg.${key}`, offer?.batch[key]);
    }
    this.changed.fire();
  }

  private async leaveOut(): Promise<void> {
    const offer = this.offer;
    const place = offer && (offer.batch.current ?? (await pickSample(offer.batch)));
    if (place !== undefined) await this.carryOut("leaveOut", { place }, offer);
  }

  /** VS Code shows a thrown error. */
  private async carryOut(name: string, more = {}, offer = this.offer): Promise<void> {
    if (!offer) throw new Error("Select a thread that is stopped in a DataLoader's batch.");
    const { session, threadId } = offer.frame;
    await session.customRequest(`dapdbg/${name}`, { threadId, ...more });
    await vscode.commands.executeCommand("workbench.action.debug.continue");
  }
}

async function offerAt(frame: vscode.DebugStackFrame): Promise<Offer> {
  const { session, threadId } = frame;
  return { frame, batch: (await session.customRequest("dapdbg/batch", { threadId })) as Batch };
}

/** `$(name)` in the program's text would be drawn as an icon. */
function label({ samples }: Batch, place: number): string {
  return (samples[place] ?? "").replaceAll("$(", "\\$(");
}

async function pickSample(batch: Batch): Promise<number | undefined> {
  const items = batch.samples.map((_, place) => ({ label: label(batch, place), place }));
  return (await vscode.window.showQuickPick(items, { title: "Sample to leave out" }))?.place;
}
