"""The report for a terminal. It fits one screen, so each part shows only its largest rows."""

from __future__ import annotations

import dataclasses
import os
import shlex
import textwrap
from collections.abc import Iterator

from dapdbg.client.screen import Style, Styled, escape, one_line

from . import model
from .advice import where
from .units import duration, size

Row = list[str | Styled]

_MOST_LOADERS = 4
_MOST_STEPS = 6
_MOST_SAMPLES = 3
_MOST_WORKERS = 4
_MOST_FINDINGS = 3
_MOST_THREADS = 6
_LEAST_SHARE = 0.005
_NAME_WIDTH = 32
_SPLIT_HEADINGS = " CPU  I/O  GIL  No core"


def render(report: model.Report, columns: int = 100) -> str:
    """With no colour, and with the program's control characters spelt out."""
    plain = (
        "".join(it if isinstance(it, str) else it.text for it in row)
        for row in lines(report, columns)
    )
    return "".join(f"{escape(line)}\n" for line in plain)


def lines(report: model.Report, columns: int = 100) -> list[Row]:
    """Each is for `Screen.line(*row)`."""
    page = _Page(columns)
    if report.loaders:
        # The details are of the loader that the first finding is about, or else the most awaited.
        wanted = [(each.loader, each.rank) for each in report.findings[:1]]
        loader = next(
            (it for it in report.loaders if (it.name, it.rank) in wanted), report.loaders[0]
        )
        page.verdicts(report)
        page.steps(loader, is_one_of_several=len(report.loaders) > 1)
        page.samples(loader)
        page.memory(loader)
        page.findings(report)
    else:
        page.threads(report)
    for note in report.notes:
        page.paragraph(note, style=Style.DIM, indent="")
    return page.rows


def _title(loader: model.Loader) -> str:
    return loader.name if loader.rank is None else f"rank {loader.rank} · {loader.name}"


def _count(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def _fit(text: str, width: int) -> str:
    """Names are cut at the front: the end of a path, or of a chain of places, says the most."""
    text = one_line(text)
    return text if len(text) <= width else "…" + text[len(text) - width + 1 :]


def _quoted(word: str) -> str:
    """For a shell. A condition often has single quotes, which read better inside double ones."""
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)


def _shares(split: model.Split) -> str:
    cpu, io, gil, no_core = (part / (split.total or 1) for part in vars(split).values())
    return f"{cpu:4.0%} {io:4.0%} {gil:4.0%} {no_core:8.0%}"


class _Page:
    def __init__(self, columns: int) -> None:
        self.rows: list[Row] = []
        self._columns = max(columns, 80)

    def paragraph(
        self, text: str, style: Style | None = None, indent: str = "  ", first: str = ""
    ) -> None:
        wrapped = textwrap.wrap(
            one_line(text),
            self._columns,
            initial_indent=first or indent,
            subsequent_indent=indent,
            break_on_hyphens=False,
        )
        self.rows += [[style(line) if style else line] for line in wrapped]

    def _heading(self, text: str) -> None:
        self.rows += [[], [Style.BOLD(one_line(text))]]

    def verdicts(self, report: model.Report) -> None:
        self._heading(f"Verdict, over {duration(report.seconds)}")
        for loader in report.loaders[:_MOST_LOADERS]:
            self.paragraph(f"{_title(loader)}: {loader.verdict}", indent="    ", first="  ")
            if loader.epochs and loader is report.loaders[0]:
                self.paragraph(
                    f"{_count(loader.batches, 'batch', 'batches')} in "
                    f"{_count(loader.epochs, 'epoch')}. Apart from that share: start-up "
                    f"{duration(loader.startup_seconds)}, first batches "
                    f"{duration(loader.first_batch_seconds)}.",
                    Style.DIM,
                    "    ",
                )
        if rest := report.loaders[_MOST_LOADERS:]:
            shares = [each.wait_share for each in rest if each.wait_share is not None]
            waits = f", which wait {min(shares):.0%} to {max(shares):.0%}" if shares else ""
            self.paragraph(f"And {len(rest)} more{waits}.", Style.DIM)
        if any(each.wait_share for each in report.loaders):
            self.paragraph(
                "These are waits on the host. A GPU may have had queued work.", Style.DIM, "    "
            )

    def steps(self, loader: model.Loader, *, is_one_of_several: bool) -> None:
        if not loader.steps:
            return
        self._heading("Where a sample's time goes" + f", in {_title(loader)}" * is_one_of_several)
        shown = [it for it in loader.steps[:_MOST_STEPS] if it.share >= _LEAST_SHARE]
        shown = shown or loader.steps[:1]
        width = min(max(len(step.name) for step in shown), _NAME_WIDTH + self._columns - 100)
        self.rows.append([Style.DIM(f"  {'':{width}}  Share     Each {_SPLIT_HEADINGS}  Hottest")])
        for step in shown:
            each = duration(step.seconds_per_sample) if step.seconds_per_sample else ""
            name = f"{_fit(step.name, width):{width}}"
            row = f"  {name}  {step.share:5.0%} {each:>8} {_shares(step.split)}  "
            hottest = where(step.hottest) if step.hottest else ""
            self.rows.append([row, Style.CYAN(_fit(hottest, max(self._columns - len(row), 16)))])
        rest = loader.steps[len(shown) :]
        if (share := sum(step.share for step in rest)) >= _LEAST_SHARE:
            self.rows.append([Style.DIM(f"  {f'{len(rest)} more':{width}}  {share:5.0%}")])

    def samples(self, loader: model.Loader) -> None:
        if not loader.slowest_samples:
            return
        mean = loader.mean_sample_seconds
        self._heading("Slowest samples" + (f", against a mean of {duration(mean)}" if mean else ""))
        shown = loader.slowest_samples[:_MOST_SAMPLES]
        for each in shown:
            name = each.sample if each.sample in ("task", "item") else f"sample {each.sample}"
            row = f"  {duration(each.seconds):>8}  {_fit(str(name), 30)}  "
            source = _fit(each.source or each.worker, self._columns - len(row))
            self.rows.append([row, Style.CYAN(source) if each.source else Style.DIM(source)])
        if stop := next((each.breakpoint for each in shown if each.breakpoint), None):
            stop = stop.removeprefix(os.path.join(os.getcwd(), ""))
            # On one line, however long, so that it can be copied.
            self.rows.append([f"  To stop on one: dapdbg -b {one_line(_quoted(stop))} …"])
        if hold := loader.hold_up:
            who = hold.worker if hold.worker_share > 0.8 else "One worker's slow batch"
            self.paragraph(
                f"{who} holds up batches that are ready, in {hold.share:.0%} of the wait."
            )

    def memory(self, loader: model.Loader) -> None:
        by_process: dict[tuple[str, int], model.Worker] = {}
        for each in loader.workers:
            if by_process.setdefault((each.host, each.pid), each) is not each:  # They are threads.
                name = each.name.rpartition(" · ")[0] or f"pid {each.pid}"
                by_process[each.host, each.pid] = dataclasses.replace(each, name=name)
        workers = list(by_process.values())
        if not workers:
            return
        self._heading("Memory")
        if len(workers) > _MOST_WORKERS:
            workers.sort(key=lambda each: (-each.memory.bytes_per_second, -each.memory.bytes))
        shown = workers[: _MOST_WORKERS - (len(workers) > _MOST_WORKERS)]
        width = min(max(len(each.name) for each in shown), _NAME_WIDTH)
        for each in shown:
            name = f"  {_fit(each.name, width):{width}}  {size(each.memory.bytes):>8}"
            self.rows.append([name, *_growth(each.memory)])
        if rest := workers[len(shown) :]:
            most = size(max(each.memory.bytes for each in rest))
            self.paragraph(f"And {len(rest)} more, of up to {most}.", Style.DIM)

    def findings(self, report: model.Report) -> None:
        self._heading("What to change")
        for number, finding in enumerate(report.findings[:_MOST_FINDINGS], 1):
            is_elsewhere = finding.loader != report.findings[0].loader
            gain = _gain(finding)
            text = (
                f"{f'{finding.loader}: ' * is_elsewhere}{finding.evidence} {finding.advice}{gain}"
            )
            self.paragraph(text, indent="     ", first=f"  {number}. ")
        if not report.findings:
            shares = [each.wait_share for each in report.loaders if each.wait_share is not None]
            is_healthy = shares and report.loaders[0].verdict.endswith("not the limit.")
            self.paragraph(
                "Nothing: the loader is not the limit."
                if is_healthy
                else "The measurements point to no one change."
            )

    def threads(self, report: model.Report) -> None:
        if not report.threads:
            return
        self._heading(f"Threads, over {duration(report.seconds)}")
        self.rows.append([Style.DIM(f"  {'':{_NAME_WIDTH}}     Time {_SPLIT_HEADINGS}")])
        for each in report.threads[:_MOST_THREADS]:
            name = f"{_fit(each.name, _NAME_WIDTH):{_NAME_WIDTH}}"
            self.rows.append([f"  {name} {duration(each.split.total):>8} {_shares(each.split)}"])
            for line in (it for it in each.hottest[:3] if it.share >= 0.05):
                text = _fit(f"{line.frame.function}  {where(line)}", self._columns - 12)
                self.rows.append([Style.DIM(f"    {line.share:4.0%}  "), Style.CYAN(text)])
        self.rows.append([])


def _growth(memory: model.Memory) -> Iterator[str | Styled]:
    if memory.private_bytes is not None:
        yield f", {size(memory.private_bytes)} of it private"
    rate = f"{size(60 * memory.bytes_per_second)} a minute"
    if memory.growth == "leak":
        yield Style.RED(f", grows by {rate}")
    elif memory.growth == "copies":
        yield Style.YELLOW(f", copies {rate} from its parent")
    else:
        yield ", steady"


def _gain(finding: model.Finding) -> str:
    """With no setting to give, the gain is that of removing the cost altogether."""
    if finding.gain is None or finding.gain < 1.05:
        return ""
    if finding.gain > 10:
        return " Predicted: up to 10x as fast, or more."
    limit = "" if finding.settings else "up to "
    return f" Predicted: {limit}{finding.gain:.1f}x as fast."
