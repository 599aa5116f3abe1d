/**
 * Debugs a program with the client that VS Code's makers publish for testing adapters, and
 * continues at each stop. Prints, as JSON, what each stop showed, and how many threads were ever
 * reported stopped at once: nvim-dap resumes a second one unseen.
 *
 * tests/editors runs it, as `node reference_client.js PORT PROGRAM LINE`.
 */

import { DebugClient } from "@vscode/debugadapter-testsupport";
import type { DebugProtocol } from "@vscode/debugprotocol";

const client = new DebugClient("", "", "dapdbg");
client.defaultTimeout = 120_000;

const stops: { line?: number; sample?: string }[] = [];
let stopped = 0;
let mostAtOnce = 0;

async function lookAndContinue({ body: { threadId = 0 } }: DebugProtocol.StoppedEvent) {
  mostAtOnce = Math.max(mostAtOnce, ++stopped);
  const [frame] = (await client.stackTraceRequest({ threadId })).body.stackFrames;
  const [locals] = (await client.scopesRequest({ frameId: frame?.id ?? 0 })).body.scopes;
  const variablesReference = locals?.variablesReference ?? 0;
  const { variables } = (await client.variablesRequest({ variablesReference })).body;
  stops.push({ line: frame?.line, sample: variables.find(({ name }) => name === "sample")?.value });
  stopped--;
  await client.continueRequest({ threadId });
}

async function configure(path: string, line: number) {
  await client.waitForEvent("initialized");
  await client.setBreakpointsRequest({ source: { path }, breakpoints: [{ line }] });
  await client.configurationDoneRequest();
}

async function main([port, program = "", line]: string[]) {
  await client.start(Number(port));
  client.on("stopped", (event: DebugProtocol.StoppedEvent) => void lookAndContinue(event));
  await Promise.all([
    client.waitForEvent("terminated"),
    configure(program, Number(line)),
    client.launch({ program }),
  ]);
  await client.stop();
  console.log(JSON.stringify({ stops, mostAtOnce }));
}

void main(process.argv.slice(2));
