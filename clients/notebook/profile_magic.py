"""`%%dapdbg_profile`."""

from __future__ import annotations

import argparse
import ast
import html
import linecache
import os
import shlex
from collections.abc import Callable
from typing import Any

from dapdbg.client.dap import DapError
from dapdbg.profiler import collect, command, model, page, text
from IPython import get_ipython
from IPython.core.error import UsageError
from IPython.core.magic_arguments import MagicArgumentParser
from IPython.display import display

from . import hosting

_PAGE_HEIGHT = 720


def profile_cell(line: str, cell: str) -> object:
    options = _parse(line)
    run = _compile(get_ipython(), cell)
    try:
        client = hosting.connect()
        client.initialize()
        profile = collect.Profile(client)
        profile.start()
    except DapError as error:
        raise UsageError(f"cannot profile: {error}") from None
    try:
        return run()
    finally:
        hidden = hosting.own_thread_names()
        report = profile.stop()
        client.close()
        report.threads = [each for each in report.threads if each.name not in hidden]
        report.threads.sort(key=lambda each: each.name != "main thread")
        for loader in report.loaders:
            for sample in loader.slowest_samples:
                sample.breakpoint = None  # It is for a command line.
        command.save(report, options)
        _show(report, options.page)


def _parse(line: str) -> argparse.Namespace:
    parser = MagicArgumentParser("%%dapdbg_profile")
    parser.add_argument("--page", action="store_true")
    command.add_outputs(parser)
    try:
        options: argparse.Namespace = parser.parse_args(shlex.split(line))
    except ValueError as error:
        raise UsageError(f"cannot read `{line}`: {error}") from None
    return options


def _compile(shell: Any, cell: str) -> Callable[[], object]:
    """As IPython would, with the editor's line numbers. The last expression is the result."""
    blank = next((at for at, line in enumerate(cell.splitlines()) if line.strip()), 0)
    source = "\n" * (1 + blank) + shell.transform_cell(cell)
    path = shell.compile.cache(source, len(shell.history_manager.input_hist_raw) - 1)
    tree = shell.transform_ast(shell.compile.ast_parse(source, path))
    parts = []
    if tree.body and isinstance(tree.body[-1], ast.Expr):
        parts.append(shell.compile(ast.Expression(tree.body.pop().value), path, "eval"))
    parts.insert(0, shell.compile(tree, path, "exec"))
    return lambda: [eval(each, shell.user_global_ns, shell.user_ns) for each in parts][-1]


def _show(report: model.Report, with_page: bool) -> None:
    bundle = {"text/plain": _naming_cells(text.render(report)).strip("\n")}
    if with_page:
        document = html.escape(_naming_cells(page.render(report)))
        # The frame has an origin of its own, and so cannot reach the notebook's server.
        bundle["text/html"] = (
            f'<iframe sandbox="allow-scripts" srcdoc="{document}" '
            f'style="width: 100%; height: {_PAGE_HEIGHT}px; border: 0"></iframe>'
        )
    display(bundle, raw=True)


def _naming_cells(report: str) -> str:
    """Puts `In[3]` for the name of that cell's file, which is a hash."""
    for path in list(linecache.cache):
        if cell := get_ipython().compile.format_code_name(path):
            report = report.replace(path, cell[1]).replace(os.path.basename(path), cell[1])
    return report
