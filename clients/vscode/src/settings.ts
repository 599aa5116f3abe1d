/** The attributes of a debug configuration that the extension itself reads. */

export const DEBUG_TYPE = "dapdbg";

export interface Address {
  host?: string;
  port?: number | string;
}

export interface Settings {
  request?: string;
  python?: string | string[];
  recording?: string;
  cwd?: string;
  envFile?: string;
  joinSearchPaths?: boolean;
  console?: string;
  internalConsoleOptions?: string;
  connect?: Address;
  listen?: Address;
  processId?: number | string;
  /** debugpy's older spelling of `connect`. */
  host?: string;
  port?: number | string;
}

/**
 * Brings attributes to the form that the adapter takes. `${input:…}` and `${command:…}` always
 * give text, so numbers may arrive as text. Throws if one is not a number.
 */
export function normalize(settings: Settings): void {
  if (settings.port !== undefined) {
    settings.connect ??= { host: settings.host, port: settings.port };
    delete settings.host;
    delete settings.port;
  }
  if (settings.connect) {
    settings.connect.port = integer("connect.port", settings.connect.port, 1, 65535);
  }
  if (settings.listen) {
    settings.listen.port = integer("listen.port", settings.listen.port, 0, 65535);
  }
  if (settings.processId !== undefined) {
    settings.processId = integer("processId", settings.processId, 1, 2 ** 31 - 1);
  }
}

function integer(name: string, value: unknown, lowest: number, highest: number): number {
  const parsed = typeof value === "string" && /^\s*\d+\s*$/.test(value) ? Number(value) : value;
  if (typeof parsed === "number" && Number.isInteger(parsed)) {
    if (parsed >= lowest && parsed <= highest) return parsed;
  }
  const found = value === undefined ? "is missing" : `is ${JSON.stringify(value)}`;
  throw new Error(`"${name}" ${found}. Give a whole number from ${lowest} to ${highest}.`);
}

/** The interpreter that `python` names, without its options. */
export function interpreterOf({ python }: Settings): string | undefined {
  const interpreter = Array.isArray(python) ? python[0] : python;
  return interpreter === "" ? undefined : interpreter;
}
