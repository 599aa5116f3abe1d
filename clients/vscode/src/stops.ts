import * as vscode from "vscode";

import { DEBUG_TYPE } from "./settings";

/** The selected frame, if it is in one of our sessions. */
export function selectedFrame(): vscode.DebugStackFrame | undefined {
  const item = vscode.debug.activeStackItem;
  const isOurs = item instanceof vscode.DebugStackFrame && item.session.type === DEBUG_TYPE;
  return isOurs ? item : undefined;
}

export interface Resumed {
  session: vscode.DebugSession;
  /** Absent if all threads were. */
  threadId?: number;
}

interface StackFrame {
  id: number;
  line: number;
  source?: { path?: string };
}

export interface Place {
  path: string | undefined;
  line: number;
}

interface Message {
  type: string;
  seq: number;
  command?: string;
  event?: string;
  request_seq?: number;
  success?: boolean;
  arguments?: { threadId?: number; context?: string };
  body?: {
    reason?: string;
    threadId?: number;
    allThreadsContinued?: boolean;
    stackFrames?: StackFrame[];
  };
}

const RESUMING = new Set(["continue", "next", "stepIn", "stepOut"]);
const ASSIGNING = new Set(["setVariable", "setExpression"]);

/** What happens at a stop that VS Code has no event for, read from the protocol's messages. */
export class StopEvents implements vscode.DebugAdapterTrackerFactory {
  private readonly resumed = new vscode.EventEmitter<Resumed>();
  private readonly changed = new vscode.EventEmitter<void>();
  /** By session and then by frame, of the last stop if that was for a failure. */
  private readonly places = new Map<string, Map<number, Place>>();

  readonly onDidResume = this.resumed.event;
  /** After Set Value, or a line in the Debug Console. */
  readonly onDidChangeValues = this.changed.event;

  /** Nothing unless the frame's thread is stopped for a failure. */
  placeOfFailure({ session, frameId }: vscode.DebugStackFrame): Place | undefined {
    return this.places.get(session.id)?.get(frameId);
  }

  createDebugAdapterTracker(session: vscode.DebugSession): vscode.DebugAdapterTracker {
    const requests = new Map<number | undefined, Message>();
    const places = new Map<number, Place>();
    let failedThread: number | undefined;
    this.places.set(session.id, places);
    return {
      onWillStopSession: () => this.places.delete(session.id),
      onWillReceiveMessage: (message: Message) => {
        if (message.type === "request") requests.set(message.seq, message);
      },
      onDidSendMessage: ({ event, body, request_seq, success }: Message) => {
        const { command = "", arguments: given } = requests.get(request_seq) ?? {};
        requests.delete(request_seq);
        if (event === "stopped") {
          places.clear();
          failedThread = body?.reason === "exception" ? body.threadId : undefined;
        }
        for (const { id, line, source } of body?.stackFrames ?? []) {
          if (given?.threadId === failedThread) places.set(id, { path: source?.path, line });
        }
        if (event === "continued" || (success && RESUMING.has(command))) {
          const threadId = body?.threadId ?? given?.threadId;
          this.resumed.fire({
            session,
            threadId: body?.allThreadsContinued ? undefined : threadId,
          });
        } else if (
          ASSIGNING.has(command) ||
          (command === "evaluate" && given?.context === "repl")
        ) {
          this.changed.fire();
        }
      },
    };
  }
}

export function isAmong(frame: vscode.DebugStackFrame, { session, threadId }: Resumed): boolean {
  return frame.session.id === session.id && (threadId ?? frame.threadId) === frame.threadId;
}
