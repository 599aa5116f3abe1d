/** Asks an interpreter about itself. */

import { execFile } from "node:child_process";
import * as path from "node:path";
import { promisify } from "node:util";

export interface Interpreter {
  /** Absolute, so that it names the same interpreter from any directory. */
  path: string;
  /** As in a wheel's name: `cp312`, `cp314t`. */
  abi: string;
  /** As in a wheel's name: `x86_64`, `aarch64`. */
  processor: string;
  /** 28 for glibc 2.28, and 0 for another C library. */
  glibcMinor: number;
  hasDapdbg: boolean;
  hasPip: boolean;
}

const TIME_LIMIT_MS = 60_000;

// The working directory leaves sys.path first, so that no file of the project is imported.
// A sitecustomize may print, hence the marker.
const MARKER = "dapdbg-probe:";
const SCRIPT = `
import sys
sys.path[:] = filter(None, sys.path)
import importlib.util, json, platform
library, version = platform.libc_ver()
print("\\n${MARKER}" + json.dumps({
    "path": sys.executable,
    "abi": "cp%d%d" % sys.version_info[:2] + getattr(sys, "abiflags", ""),
    "processor": platform.machine(),
    "glibcMinor": int(version.split(".")[1]) if library == "glibc" else 0,
    "hasDapdbg": importlib.util.find_spec("dapdbg") is not None,
    "hasPip": importlib.util.find_spec("pip") is not None,
}))
`;

/** `python` is a path, absolute or relative to `directory`, or a name on PATH. */
export async function probe(python: string, directory: string): Promise<Interpreter> {
  const isPath = python.includes(path.sep);
  const command = isPath ? path.resolve(directory, python) : python;
  const fail = (reason: string) =>
    new Error(`Cannot run ${command}: ${reason}. Select an interpreter, or set "python".`);

  const { stdout } = await promisify(execFile)(command, ["-c", SCRIPT], {
    cwd: directory, // Shims such as pyenv's choose by directory.
    timeout: TIME_LIMIT_MS,
  }).catch((error: unknown) => {
    throw fail(explain(error as Failure));
  });
  const answer = stdout.split("\n").find((line) => line.startsWith(MARKER));
  if (answer === undefined) throw fail("it is not a Python interpreter");

  const interpreter = JSON.parse(answer.slice(MARKER.length)) as Interpreter;
  // A path may be a wrapper that sets the environment up, which sys.executable would skip.
  return isPath ? { ...interpreter, path: command } : interpreter;
}

interface Failure {
  code?: string | number;
  killed?: boolean;
  stderr?: string;
}

function explain({ code, killed, stderr }: Failure): string {
  if (code === "ENOENT") return "it does not exist";
  if (code === "EACCES") return "it is not executable";
  if (killed) return `it gave no answer in ${TIME_LIMIT_MS / 1000} seconds`;
  const lastLine = stderr?.trim().split("\n").at(-1);
  return `it failed with status ${code ?? "unknown"}${lastLine ? ` (${lastLine})` : ""}`;
}
