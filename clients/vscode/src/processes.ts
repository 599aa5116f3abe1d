/** Lists the Python processes that the user could attach to. Linux only, like dapdbg. */

import { readdir, readFile, readlink } from "node:fs/promises";
import * as path from "node:path";

export interface PythonProcess {
  pid: number;
  parent: number;
  commandLine: string;
}

/** Newest first, and a job's main process before any worker. */
export async function pythonProcesses(): Promise<PythonProcess[]> {
  const pids = (await readdir("/proc")).filter((name) => /^\d+$/.test(name)).map(Number);
  const found = (await Promise.all(pids.map(describe))).filter((entry) => entry !== undefined);
  const pythons = new Set(found.map(({ pid }) => pid));
  const depth = ({ parent }: PythonProcess) => Number(pythons.has(parent));
  return found.sort((a, b) => depth(a) - depth(b) || b.pid - a.pid);
}

async function describe(pid: number): Promise<PythonProcess | undefined> {
  try {
    // The executable, not the title: Ray and others rename their processes.
    if (!path.basename(await readlink(`/proc/${pid}/exe`)).startsWith("python")) return undefined;
    const status = await readFile(`/proc/${pid}/status`, "utf8");
    const words = await readFile(`/proc/${pid}/cmdline`, "utf8");
    return {
      pid,
      parent: Number(/^PPid:\s*(\d+)/m.exec(status)?.[1]),
      commandLine: words.replace(/[\0\s]+/g, " ").trim(),
    };
  } catch {
    return undefined; // It has exited, or is another user's.
  }
}
