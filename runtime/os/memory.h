#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Copies memory of this process that another thread may be freeing. Where a load would fault, this
 * returns false. It installs no signal handler. */
bool dapdbg_read_memory(const void* address, void* copy, size_t size);

#ifdef __cplusplus
}
#endif
