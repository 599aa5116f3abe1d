import assert from "node:assert/strict";
import { test } from "node:test";

import { chooseWheel } from "../src/wheels";

const ARM = "dapdbg-0.1.0-cp312.cp314-cp312.cp314.cp314t-manylinux_2_28_aarch64.whl";
const INTEL = "dapdbg-0.1.0-cp312.cp314-cp312.cp314.cp314t-manylinux_2_28_x86_64.whl";
const LOCAL = "dapdbg-0.1.0-cp311-cp311-linux_x86_64.whl";

function choose(abi: string, processor: string, glibcMinor: number): string | undefined {
  return chooseWheel([ARM, INTEL, LOCAL], { abi, processor, glibcMinor });
}

test("a wheel is chosen by Python version and processor", () => {
  assert.equal(choose("cp312", "x86_64", 28), INTEL);
  assert.equal(choose("cp314t", "aarch64", 39), ARM);
  assert.equal(choose("cp311", "x86_64", 36), LOCAL);
});

test("none is offered that would not load", () => {
  assert.equal(choose("cp312t", "x86_64", 36), undefined);
  assert.equal(choose("cp311", "aarch64", 36), undefined);
  assert.equal(choose("cp312", "ppc64le", 36), undefined);
  assert.equal(choose("cp312", "x86_64", 27), undefined);
  assert.equal(choose("cp312", "x86_64", 0), undefined);
});
