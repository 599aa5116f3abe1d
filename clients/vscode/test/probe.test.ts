import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { machine, tmpdir } from "node:os";
import * as path from "node:path";
import { after, test } from "node:test";

import { probe } from "../src/probe";
import { pythonProcesses } from "../src/processes";

const directory = mkdtempSync(path.join(tmpdir(), "dapdbg é "));
after(() => {
  rmSync(directory, { recursive: true });
});

function script(name: string, body: string, mode = 0o755): string {
  writeFileSync(path.join(directory, name), `#!/bin/sh\n${body}\n`, { mode });
  return `./${name}`;
}

test("a name on PATH becomes a path", async () => {
  const interpreter = await probe("python3", directory);
  assert.ok(path.isAbsolute(interpreter.path));
  assert.match(interpreter.abi, /^cp3\d+t?$/);
  assert.equal(interpreter.processor, machine());
  assert.ok(interpreter.glibcMinor >= 28);
});

test("a wrapper is kept, and the project's own files are not imported", async () => {
  mkdirSync(path.join(directory, "dapdbg"));
  writeFileSync(path.join(directory, "json.py"), "raise SystemExit(9)");
  const wrapper = script("wrapper", 'printf banner; exec python3 -E -S "$@"');
  const interpreter = await probe(wrapper, directory);
  assert.equal(interpreter.path, path.join(directory, "wrapper"));
  assert.equal(interpreter.hasDapdbg, false);
});

test("what is not an interpreter is refused with the cause", async () => {
  await assert.rejects(probe("./absent", directory), /absent: it does not exist/);
  await assert.rejects(probe(script("plain", "", 0o644), directory), /not executable/);
  await assert.rejects(probe(script("quiet", ""), directory), /not a Python interpreter/);
  const broken = script("broken", "echo no encodings >&2; exit 3");
  await assert.rejects(probe(broken, directory), /status 3 \(no encodings\)/);
});

test("lists Python processes and no others", async (t) => {
  const child = spawn((await probe("python3", directory)).path, ["-c", "input('up')"]);
  t.after(() => child.kill());
  await once(child.stdout, "data");
  const listed = await pythonProcesses();
  assert.match(listed.find(({ pid }) => pid === child.pid)?.commandLine ?? "", /-c input\('up'\)$/);
  assert.ok(!listed.some(({ pid }) => pid === process.pid));
});
