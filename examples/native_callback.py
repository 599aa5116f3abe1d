"""libc calls `decode` on threads that Python has never heard of. Put a breakpoint in it."""

import ctypes

libc = ctypes.CDLL(None)


@ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
def decode(size: int) -> None:
    padded = size + 1
    print("decoded", padded)


for size in (41, 42, 43):
    thread = ctypes.c_ulong()
    libc.pthread_create(ctypes.byref(thread), None, decode, ctypes.c_void_p(size))
    libc.pthread_join(thread, None)
