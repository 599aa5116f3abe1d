/** Chooses among the wheels that the extension carries, by the tags in their names. */

import type { Interpreter } from "./probe";

export type WheelTarget = Pick<Interpreter, "abi" | "processor" | "glibcMinor">;

export function chooseWheel(names: string[], target: WheelTarget): string | undefined {
  return names.find((name) => {
    const [, abis = "", platforms = ""] = /-([^-]+)-([^-]+)\.whl$/.exec(name) ?? [];
    return (
      abis.split(".").includes(target.abi) &&
      platforms.split(".").some((platform) => runsOn(platform, target))
    );
  });
}

function runsOn(platform: string, { processor, glibcMinor }: WheelTarget): boolean {
  const [, oldest = "0", builtFor] = /^(?:manylinux_2_(\d+)|linux)_(.+)$/.exec(platform) ?? [];
  return builtFor === processor && glibcMinor >= Number(oldest);
}
