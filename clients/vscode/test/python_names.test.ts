import assert from "node:assert/strict";
import { test } from "node:test";

import { namesToShow } from "../src/python_names";

/** `LINE:name` for each name shown when stopped on the line marked `# here`. */
function shown(lines: string[], newline = "\n"): string {
  const stopped = lines.findIndex((line) => line.includes("# here"));
  const names = namesToShow(lines.join(newline), stopped);
  for (const { name, line, column } of names) {
    assert.equal(lines[line]?.slice(column, column + name.length), name);
  }
  return names.map(({ name, line }) => `${line}:${name}`).join(" ");
}

test("shows parameters and earlier bindings, then what the stopped line reads", () => {
  const lines = [
    "import torch",
    "scale = 2",
    "def fetch(self, index: int, *rest, flip=False, **options):",
    "    image, (label, größe) = load(index, mode=scale)",
    "    return torch.flip(image, dims=image.shape, label=1)  # here",
    "    later = 1",
  ];
  const expected = "2:index 2:rest 2:flip 2:options 3:image 3:label 3:größe 4:image";
  assert.equal(shown(lines), expected);
  assert.equal(shown(lines, "\r\n"), expected);
});

test("knows each way to bind a name, and shows only the last binding", () => {
  const lines = [
    "total: Count = 0",
    "for i, row in enumerate(rows):",
    "    with open(row) as file, lock:",
    "        if (size := file.tell()) >= 2:",
    "            total += size",
    "            table[key] = holder.field = 0",
    "            pass  # here",
  ];
  assert.equal(shown(lines), "4:total 1:i 1:row 2:file 3:size");
});

test("skips other scopes", () => {
  const lines = [
    "outer = 1",
    "async def helper(argument):",
    "    inner = 2",
    "class Loader:",
    "    field = 3",
    "print(outer, inner, argument)  # here",
  ];
  assert.equal(shown(lines), "0:outer 5:outer");
});

test("skips strings and comments, and follows statements over lines", () => {
  const lines = [
    "def f(",
    "    first,  # (not = this",
    "):",
    '    text = """',
    "fake = 1",
    '""" + "it\'s = \\" (" \\',
    "  + 'x'",
    "    use(  # here",
    '        "first", text)',
  ];
  assert.equal(shown(lines), "1:first 3:text 8:text");
});

test("survives source that is not Python", () => {
  assert.deepEqual(namesToShow("", 0), []);
  assert.equal(shown([")) = ]", "a = 1", "b = ''' # here"]), "1:a");
});
