/**
 * Finds the variables worth showing inline in Python source. It reads tokens and indentation
 * rather than parsing: a wrong guess costs one missing or extra hint.
 */

/** A token. Lines and columns count from 0. */
export interface Name {
  name: string;
  line: number;
  column: number;
}

interface Token extends Name {
  /** How many brackets are open around it. */
  depth: number;
}

/** A logical line: one or more physical lines. */
interface Statement {
  indent: number;
  firstLine: number;
  tokens: Token[];
}

const IDENTIFIER = /^[\p{XID_Start}_]\p{XID_Continue}*$/u;
const ASSIGNMENT = /^(?:[-+*/%@&|^]|\/\/|\*\*|<<|>>)?=$/;
const TOKEN = new RegExp(
  [
    /#.*/,
    /\\\r?\n/,
    /\n/,
    /[a-zA-Z]{0,2}(?<long>"""|''')(?:\\[^]|[^\\])*?(?:\k<long>|$)/,
    /[a-zA-Z]{0,2}(?<short>["'])(?:\\\r\n|\\[^]|[^\\\n])*?\k<short>/,
    /\p{XID_Continue}+/u,
    /(?:\/\/|\*\*|<<|>>|[-+*/%@&|^<>=!:])=/,
    /\S/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gu",
);

/**
 * The variables of the scope that holds `stoppedLine`: each where it was last bound above that
 * line, and again where the stopped statement reads it.
 */
export function namesToShow(source: string, stoppedLine: number): Name[] {
  const scope = scopeEndingAt(statementsOf(source).filter((s) => s.firstLine <= stoppedLine));
  const stopped = scope.pop();
  if (!stopped) return [];

  const bindings = new Map(scope.flatMap(boundBy).map((token) => [token.name, token]));
  bindings.delete("self");
  const reads = variablesIn(stopped.tokens).filter(({ name }) => bindings.has(name));
  const distinct = new Map(reads.map((token) => [token.name, token]));
  return [...bindings.values(), ...distinct.values()].map(({ name, line, column }) => ({
    name,
    line,
    column,
  }));
}

function statementsOf(source: string): Statement[] {
  const statements: Statement[] = [];
  let current: Statement | undefined;
  let [line, lineStart, depth] = [0, 0, 0];
  for (const { 0: name, index } of source.matchAll(TOKEN)) {
    if (name === "\n") {
      if (depth === 0) current = undefined;
    } else if (!/^[#\\]/.test(name)) {
      const column = index - lineStart;
      if (!current) statements.push((current = { indent: column, firstLine: line, tokens: [] }));
      if (")]}".includes(name)) depth = Math.max(0, depth - 1);
      current.tokens.push({ name, line, column, depth });
      if ("([{".includes(name)) depth++;
    }
    if (name.includes("\n")) {
      line += name.split("\n").length - 1;
      lineStart = index + name.lastIndexOf("\n") + 1;
    }
  }
  return statements;
}

/** The statements that run in the same frame as the last one, its `def` line included. */
function scopeEndingAt(statements: Statement[]): Statement[] {
  const module = { indent: -1, body: [] as Statement[] };
  let open = [module];
  let innermost = module;
  for (const statement of statements) {
    open = open.filter(({ indent }) => indent < statement.indent);
    innermost = open.at(-1) ?? module;
    const opensScope = ["def", "class"].includes(keywordOf(statement));
    // A nested `def` line runs out here, but its parameters belong to the scope within.
    innermost.body.push(opensScope ? { ...statement, tokens: [] } : statement);
    if (opensScope) open.push({ indent: statement.indent, body: [statement] });
  }
  return innermost.body;
}

function keywordOf({ tokens }: Statement): string {
  return tokens.find(({ name }) => name !== "async")?.name ?? "";
}

function boundBy(statement: Statement): Token[] {
  const { tokens } = statement;
  const after = (...names: string[]) =>
    variablesIn(tokens, (i) => names.includes(tokens[i - 1]?.name ?? ""));
  const outermost = (pattern: RegExp) => (token: Token) => !token.depth && pattern.test(token.name);
  // `a[i]` and `a.b` are stored into; they bind neither name.
  const targets = (end: number) =>
    variablesIn(tokens, (i) => i < end && !/^[.[]$/.test(tokens[i + 1]?.name ?? "")).filter(
      (token) => !isSubscript(tokens, token),
    );
  const walrus = variablesIn(tokens, (i) => tokens[i + 1]?.name === ":=");

  switch (keywordOf(statement)) {
    case "def":
      return tokens.filter(
        ({ name, depth }, i) =>
          depth === 1 && IDENTIFIER.test(name) && "(,*".includes(tokens[i - 1]?.name ?? " "),
      );
    case "for":
      return targets(tokens.findIndex(outermost(/^in$/)));
    case "with":
    case "except":
      return after("as");
    default: {
      const assignment = tokens.findLastIndex(outermost(ASSIGNMENT));
      const annotation = tokens.findIndex(outermost(/^:$/));
      return [
        ...targets(annotation < 0 ? assignment : Math.min(annotation, assignment)),
        ...walrus,
      ];
    }
  }
}

function isSubscript(tokens: Token[], token: Token): boolean {
  const before = tokens.slice(0, tokens.indexOf(token));
  return token.depth > 0 && before.findLast(({ depth }) => depth < token.depth)?.name === "[";
}

const KEYWORDS = new Set(["async", "elif", "else", "for", "if", "in", "lambda", "not", "while"]);

/** Identifiers, apart from attributes and the names of keyword arguments. */
function variablesIn(tokens: Token[], wanted: (index: number) => boolean = () => true): Token[] {
  return tokens.filter(
    ({ name, depth }, i) =>
      IDENTIFIER.test(name) &&
      !KEYWORDS.has(name) &&
      tokens[i - 1]?.name !== "." &&
      !(depth > 0 && tokens[i + 1]?.name === "=") &&
      wanted(i),
  );
}
