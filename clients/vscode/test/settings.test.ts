import assert from "node:assert/strict";
import { test } from "node:test";

import { interpreterOf, normalize, type Settings } from "../src/settings";

function normalized(settings: Settings): Settings {
  normalize(settings);
  return settings;
}

test("numbers that a variable gave as text become numbers", () => {
  assert.deepEqual(normalized({ processId: "42" }), { processId: 42 });
  assert.deepEqual(normalized({ listen: { port: "0" } }), { listen: { port: 0 } });
});

test("a bare host and port mean connect", () => {
  const connect = { host: "node7", port: 5678 };
  assert.deepEqual(normalized({ ...connect }), { connect });
});

test("a bad number is refused by name", () => {
  assert.throws(() => normalized({ connect: {} }), /"connect.port" is missing/);
  assert.throws(() => normalized({ connect: { port: 70000 } }), /is 70000.* 1 to 65535/);
  assert.throws(() => normalized({ processId: "12x" }), /"processId" is "12x"/);
});

test("the interpreter is the first word of python", () => {
  assert.equal(interpreterOf({ python: ["pypy", "-O"] }), "pypy");
  assert.equal(interpreterOf({ python: "" }), undefined);
});
