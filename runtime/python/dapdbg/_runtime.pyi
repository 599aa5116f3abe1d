"""The native half of the runtime."""

from collections.abc import Callable, Iterable
from types import CodeType, FrameType
from typing import Any, Literal, TypedDict, final, overload
from weakref import ref

from typing_extensions import Self

class Filter(TypedDict):
    name: str
    condition: str

class Option(TypedDict):
    name: str
    value: str

class StoppedProcess(TypedDict):
    pid: int
    host: str

class Config(TypedDict):
    """The part of protocol/link/config.hpp that Python code reads."""

    client: bool
    pausing: bool
    just_my_code: bool
    breakpoints: list[dict[str, Any]]
    filters: list[Filter]
    options: list[Option]
    stopped: list[StoppedProcess]
    skipped: list[str]
    failure_log: str
    recording: bool
    profiling: bool

Arguments = tuple[Any, ...]
Keywords = dict[str, Any] | None

@final
class Intercept:
    """A function with hooks around it, which add no frame to any traceback.

    The hooks are invisible to tracers and breakpoints, and `sys._getframe(1)` in one is the
    function's caller. An `Exception` from a hook goes to `on_error`, and no further. The leading
    `parameters` reach the hooks by position, also when they were passed by keyword.

    The hooks run in the order below, and None from one changes nothing.

    - `prepare` may return other arguments.
    - `instead` returns the call's result, or NotImplemented to let the function run.
    - `repeat` may return the arguments to call again with.
    - `convert` may return another result.
    - `recover` runs after `failed`, and returns a result to go on with, or NotImplemented.
    - `retry` runs when a replay (stops/replay.hpp) reaches this call, and returns the arguments to
      call again with, or None to pass the replay outwards.

    With a `meter`, or a hook that returns one, each call is entered in the journal. `around` is
    outside all of this. A call that succeeds runs no Python code of ours, unless there is one of
    the first six hooks.
    """

    __wrapped__: Callable[..., Any]
    def __new__(
        cls,
        function: Callable[..., Any],
        on_error: Callable[[Exception], object],
        parameters: tuple[str, ...] = ...,
        *,
        prepare: Callable[[Arguments, Keywords], Arguments | None] | None = None,
        before: Callable[[Arguments, Keywords], object] | None = None,
        instead: Callable[[Arguments, Keywords], object] | None = None,
        repeat: Callable[[Arguments, Keywords, Any], Arguments | None] | None = None,
        after: Callable[[Arguments, Keywords, Any], object] | None = None,
        convert: Callable[[Arguments, Keywords, Any], object] | None = None,
        failed: Callable[[Arguments, Keywords, BaseException], object] | None = None,
        recover: Callable[[Arguments, Keywords, BaseException], object] | None = None,
        retry: Callable[[Arguments, Keywords, Any], Arguments | None] | None = None,
        meter: Meter | Callable[[Arguments, Keywords], Meter | None] | None = None,
        around: NativeHook = ...,
    ) -> Intercept: ...
    def __call__(self, *arguments: Any, **keywords: Any) -> Any: ...

def install(intercept: Intercept, /) -> None:
    """Gives every call of the function itself these hooks. See intercepts/patches.hpp."""

def uninstall(intercept: Intercept, /) -> None: ...
def call(function: Callable[..., Any], /, *arguments: Any) -> Any:
    """`operator.call`, which 3.10 lacks."""

def with_function(model: Intercept, function: Callable[..., Any], /) -> Intercept:
    """The same hooks around another function."""

@final
class NativeHook: ...

def unless_zero(field: str, /) -> NativeHook:
    """Passes over the hooks while that attribute of the first argument is 0."""

# The journal. protocol/link/journal.hpp describes it.

Kind = Literal[
    "sample", "item", "samples", "collate", "task", "send", "pin", "batch", "wait", "start"
]

@final
class Meter:
    """What the journal calls a stage. `argument` is the place of the one that numbers a call."""

    def __new__(
        cls, kind: Kind, name: str, loader: int = 0, epoch: int = -1, argument: int = -1
    ) -> Meter: ...
    def become(self, other: Meter, /) -> None: ...

class Work(TypedDict):
    kind: Kind
    name: str
    epoch: int
    batch: int | None
    number: int | None
    indices: list[int | None]

class JournalThread(TypedDict):
    thread: int
    open: list[Work]

class JournalStage(TypedDict):
    kind: Kind
    name: str
    calls: int
    failures: int

class Journal(TypedDict):
    threads: list[JournalThread]
    recent: list[Work]
    stages: list[JournalStage]

def read_journal(descriptor: int = ..., /) -> Journal | None:
    """This process's, or else one from `create_journal`."""

def create_journal() -> int:
    """A descriptor, or -1. A child that has no journal yet takes it with `adopt_journal`."""

def adopt_journal(path: str, inode: int, /) -> None: ...
def identify_journal(name: str, worker: int, rank: int, /) -> None:
    """Says whose it is. -1 stands for none."""

def sample_field(name: str, /) -> Any:
    """`pipeline.NAME` for the caller, or `NotImplemented` if its frames must be read."""

def settle_sample_fields(position: object, codes: tuple[CodeType, ...], /) -> None:
    """Gives the caller's position, and code that has no reader. See state/sample_fields.hpp."""

# A DataLoader's batches. `table` is a `SideTable`'s entries, and `add` puts a record in it.

@final
class Bound:
    """Passes `real` to an `Intercept`, and then the key of `[key]` or the arguments of a call.

    `next` passes it alone.
    """

    real: Any
    def __new__(cls, intercept: Intercept, real: object, /) -> Bound: ...
    def __call__(self, *arguments: Any) -> Any: ...

def getitem(dataset: Any, index: Any, /) -> Any: ...
def getitems(dataset: Any, indices: Any, /) -> Any:
    """As `operator.getitem`, for `__getitems__`."""

@final
class FetcherRecord:
    #: How many samples it was asked for before the batch in hand, and with that batch.
    before: int
    taken: int
    meter: Meter | None
    on_batch: Callable[[Any, int | None], object] | None
    wrapping: Any
    def __new__(cls, is_batched: bool, is_stream: bool, /) -> FetcherRecord: ...
    @overload
    def settle(self) -> None:
        """Later batches run on the fetcher itself."""

    @overload
    def settle(
        self,
        stand_in: object,
        source: Bound,
        collate: Bound,
        subsets: tuple[Any, ...],
        worker_loop: CodeType | None,
        slot_of_batch_number: int,
        /,
    ) -> None:
        """They run on this stand-in while they are quick, and nothing is replaced."""

def fetching(
    table: dict[int, Any],
    add: Callable[[Any], FetcherRecord],
    prepare: Callable[[Any, Any, bool], tuple[object, Any, int | None] | None],
    /,
) -> NativeHook:
    """For `fetch`. Unless the fetcher is settled, `prepare` gets it, the indices, and whether its
    samples are slow. It returns a stand-in, the indices to use, and a worker's batch number."""

def unsettle_fetchers() -> None: ...
def indices_of_batch(number: int, /) -> Iterable[Any]:
    """In a worker: what the sampler gave for one of its latest batches. Empty for any other."""

class EpochRecord:
    is_stream: bool
    is_over: bool
    def __new__(cls, has_workers: bool, is_stream: bool, meter: Meter, /) -> Self: ...

def drawing(table: dict[int, Any], add: Callable[[Any], EpochRecord], /) -> NativeHook:
    """For an iterator's `_next_index`."""

def delivering(table: dict[int, Any], add: Callable[[Any], EpochRecord], /) -> NativeHook:
    """For its `__next__`."""

def take_deliveries() -> list[tuple[Any, int, Any, int, list[ref[Any]]]]:
    """The last batches since it was last called: epoch, number, indices, thread and marks."""

def follow_deliveries(listener: Callable[[], object] | None, /) -> None:
    """Has it called after each batch."""

def marks_of(batch: object, /) -> list[ref[Any]]:
    """Weak references to its first few tensors."""

# The session.

def set_layout(package: str, libraries: list[str], runs_command: bool, /) -> None: ...
def join(
    address: str,
    token: str,
    host: str,
    program: str,
    folder: str,
    on_config: Callable[[Config], None],
    /,
) -> None:
    """Returns once the breakpoints are armed. Raises ConnectionError."""

def adopts_orphans() -> bool:
    """Whether this is process 1 or a subreaper."""

def spawn_under_keeper(command: list[str], variables: list[str], descriptors: list[int], /) -> None:
    """Starts a command whose orphans this process does not inherit. See runtime/os/keeper.hpp."""

def is_joined() -> bool: ...
def has_client() -> bool: ...
def is_observed() -> bool:
    """Whether a client is attached, or the job is being recorded or profiled."""

def set_post_mortems(are_wanted: bool, /) -> None:
    """Has this process and its forks count as observed, and the `worker` filter as matching."""

def wait_for_client(is_entry: bool, /) -> None: ...
def cancel_waits() -> None: ...
def output(category: str, text: str, once: str, /) -> None:
    """Shows text in the client. Of the outputs in a job with the same `once`, only the first."""

def warn(text: str, key: str, /) -> None:
    """Shows text once to each client, also to one that attaches later. `key` is as `once`."""

def note_alteration(skipped: str, failure_log: str, /) -> None: ...
def alterations() -> int:
    """How many the job's processes have noted. See _state/alterations.py."""

def notify(name: str, json_object: str, /) -> None:
    """Sends the client the event `dapdbg/<name>`."""

def refuse_breakpoint(id: int, reason: str, /) -> None:
    """Marks one of the config's breakpoints as unable to fire, until it does fire in some process.

    `reason` follows "cannot fire: ". The client hears each reason once, however often it is given.
    """

def request_disconnect() -> None:
    """Asks the client to leave the job, which PyCharm's session does."""

def before_fork() -> None: ...
def after_fork_in_parent() -> None: ...
def after_fork_in_child(follow_parent: bool, /) -> None: ...
def announce_exit(status: int, waits: bool, /) -> None:
    """For an end that skips the C library's `exit`. See `link::MayExit`."""

def finish_profile() -> None:
    """Sends the last of this process's profile, before an end that skips `finish`."""

def finish() -> None: ...

# Stopping. With no client and no recorder, these return at once.

def stop_here(frame: FrameType | None, /) -> None: ...
def stop_on_exception(
    filter_name: str,
    exception: BaseException,
    caller: FrameType | None,
    text: str,
    advice: str,
    identity: str,
    original: str,
    for_client: bool,
    facts: str,
    /,
) -> None:
    """Shows the exception's traceback on top of `caller`'s stack. See `link::Stopped`."""

def stop_soon(native_id: int, filter_name: str, text: str, /) -> bool:
    """Has a running thread stop at its next line of the user's code. False if it is stepping."""

def step_into_next_call() -> None:
    """Has the calling thread stop at its next line of the user's code, as a step would."""

def end_stop() -> None:
    """In an evaluation: has the thread leave its stop, unasked, once it has answered."""

def cancel_stop_soon() -> bool:
    """For the calling thread. False if it has already stopped."""

def end_step() -> None:
    """Gives up the calling thread's step, if it has one. The client hears that it runs."""

def stop_count() -> int:
    """How many stops this process has begun, or -1 during one."""

def filter_matches(filter_name: str, exception: BaseException, /) -> bool:
    """Whether the client or the recorder wants a stop for it."""

def client_filter_matches(filter_name: str, exception: BaseException, /) -> bool: ...
def is_secret_name(name: str, /) -> bool:
    """Whether a recording masks what has this name. See protocol/framing/secrets.hpp."""

# Threads.

def threads() -> list[tuple[int, int]]:
    """The native id and Python identifier of each of the program's threads that has a frame."""

def frames(native_id: int, /) -> list[FrameType]:
    """Innermost first."""

def start_thread(function: Callable[[], object], *, runs_program_code: bool = False) -> None:
    """Calls `function` on a daemon thread that takes no signal, and that no client or hook sees.

    Its stack is 2 MB, or 8 MB for the program's code. An `Exception` from `function` is reported to
    the client. Raises RuntimeError if no thread can be started.
    """

def limit_recursion(calls: int, /) -> None:
    """Leaves the calling thread at most that many more calls, whatever the program's limit."""

def expect_greenlets() -> None:
    """Before 3.12, makes the hooks ready for threads that switch between stacks."""

def add_signal_stack() -> None:
    """While crashes are watched for, readies the calling thread for an overflow of its C stack."""

def reinstall_crash_handlers() -> None:
    """After a library has replaced them with its own, which must be ones that end the process."""

def mute_thread(change: int, /) -> None:
    """While the calling thread's count is above zero, nothing stops it."""

def trace_this_thread(is_wanted: bool, /) -> None:
    """Adds one to that count, or takes it back. Saying the same again changes nothing."""

def interrupt_thread(identifier: int, exception: type[BaseException], /) -> None: ...

# Code.

def read_file(path: str, /) -> bytes:
    """Works with no free descriptor, and raises no audit event. Raises OSError."""

def source_path(code_or_filename: CodeType | str, /) -> str:
    """Its file name, made absolute if it is relative. For a copy of a user's file, that file's."""

def owner_of(filename: str, /) -> Literal["user", "library", "debugger"]: ...
def spare_code(prefixes: list[str], /) -> None:
    """No thread stops in a file whose name starts so, nor in the libraries that it calls."""

def map_source(generated: str, origins: dict[int, tuple[str, int, bool]], /) -> None:
    """Gives lines of a generated file their original file and line, and says which can stop."""

def move_lines(codes: list[tuple[CodeType, dict[int, int]]], /) -> None:
    """For code that is older than its file: from a breakpoint's line to the code's own."""

def bytes_of(instance: object, /) -> bytes:
    """The fields of an object of a fixed size, as they lie in memory."""

def read_slot(frame: FrameType, index: int, unbound: object, /) -> Any:
    """Before 3.13 only. Raises IndexError for a frame that was cleared."""

def write_slot(frame: FrameType, index: int, value: object, /) -> None:
    """Before 3.13 only."""

def read_memory(address: int, size: int, /) -> bytes:
    """Raises OSError where a load would fault."""

@final
class Bookmarker:
    """Keeps a bookmark for each call of it. See intercepts/bookmarks.hpp.

    The last `kept` remain. With 0, it is one for each thread, among all such bookmarkers.

    `survey` is called before the first, and ever more rarely after that. It returns None, or the
    description and the pieces of the state. A piece is an owner, which is kept alive, an address
    and a size. In place of an address it may have the name of an attribute that is a float or None.
    """

    def __new__(
        cls,
        survey: Callable[[], tuple[bytes, list[tuple[object, int | str, int]]] | None],
        kept: int,
        most_input_bytes: int,
        /,
    ) -> Bookmarker: ...
    def __call__(self, *given: object) -> None:
        """Two arguments are a batch's indices and its number. Any others are ignored."""

def bookmarking(bookmarker: Bookmarker, /) -> NativeHook:
    """Has it mark each call, with the call's arguments as the input."""
