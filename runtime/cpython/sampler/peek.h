#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Copies CPython's private structures while their owners run. No function needs the GIL or can
 * fault. What they return may be stale or torn, so a pointer is only ever fit for another peek. */
#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  const void* first_thread;
  const void* gil_holder; /* NULL if the GIL is free, or there is none. */
  const void* gil;        /* A thread that waits for it sleeps on an address inside it. */
  size_t gil_size;
} PeekedInterpreter;

typedef struct {
  const void* next;
  const void* frame;
  unsigned long pthread;
} PeekedThread;

typedef struct {
  const void* caller;
  bool is_python; /* Otherwise it only marks an entry from C, and what follows is unset. */
  const void* name;
  const void* filename;
  const void* line_table;
  int first_line;
  int instruction;
  const void* first_variable;
  const void* code;
  const void* globals;
  const void* variables;      /* Where the first is. Each may have flags in its two lowest bits. */
  const void* variable_names; /* A tuple. */
} PeekedFrame;

/* The contents of a `str` or a `bytes`. */
typedef struct {
  const void* data;
  size_t length;
  size_t width; /* Of one character. */
} PeekedText;

typedef struct {
  const void* key;
  const void* value;
} PeekedItem;

/* Only this one cannot fail. What it cannot find is NULL. */
void dapdbg_peek_interpreter(PeekedInterpreter* peeked);
bool dapdbg_peek_thread(const void* address, PeekedThread* peeked);
bool dapdbg_peek_frame(const void* address, PeekedFrame* peeked);
/* If this frame is the last that one call of the interpreter's loop runs, an address in that call's
 * part of the C stack. `inner_entry` is what was last found for this thread, further in. */
const void* dapdbg_peek_entry(const void* address, const void* thread, const void* inner_entry);
bool dapdbg_peek_string(const void* address, PeekedText* peeked);
bool dapdbg_peek_bytes(const void* address, PeekedText* peeked);
/* What an instance of a Python class has under this name in its `__dict__`, or NULL. */
const void* dapdbg_peek_attribute(const void* object, const char* name);
/* These two fill in the first items of a dict, or of an instance's, and return how many. */
size_t dapdbg_peek_items(const void* dict, PeekedItem* items, size_t most);
size_t dapdbg_peek_attributes(const void* object, PeekedItem* items, size_t most);

#ifdef __cplusplus
}
#else
#define PEEK(address, copy) dapdbg_read_memory((address), &(copy), sizeof(copy))
#define MEMBER(address, Type, member) ((const char*)(address) + offsetof(Type, member))
#endif
