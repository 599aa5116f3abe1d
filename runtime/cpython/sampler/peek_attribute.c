#define Py_BUILD_CORE_MODULE 1
#include <Python.h>
/* Python.h comes first. */
#include <string.h>
#if PY_VERSION_HEX >= 0x030B0000
#include <internal/pycore_dict.h>
#endif

#include "runtime/cpython/sampler/peek.h"
#include "runtime/os/memory.h"

/* Freed memory can hold any count. */
enum { kMostAttributes = 256, kLongestAttribute = 32 };

/* The entries of a dict, each of which ends with a key and a value. */
typedef struct {
  const char* first;
  size_t entry_size;
  Py_ssize_t count;
} Entries;

static const void* pointer_at(const void* address, Py_ssize_t words) {
  const void* pointer = NULL;
  return PEEK((const void* const*)address + words, pointer) ? pointer : NULL;
}

#if PY_VERSION_HEX >= 0x030B0000
static Entries entries_of(const void* address) {
  PyDictKeysObject keys;
  if (!PEEK(address, keys) || keys.dk_log2_index_bytes > 16) return (Entries){NULL, 0, 0};
  const size_t indices = (size_t)1 << keys.dk_log2_index_bytes;
  const bool has_hashes = keys.dk_kind == DICT_KEYS_GENERAL;
  return (Entries){MEMBER(address, PyDictKeysObject, dk_indices) + indices,
                   has_hashes ? sizeof(PyDictKeyEntry) : sizeof(PyDictUnicodeEntry),
                   keys.dk_nentries};
}

static const void* first_value(const void* values) { return MEMBER(values, PyDictValues, values); }
#else
static Entries entries_of(const void* address) {
  /* 3.10 installs no header for this. */
  struct {
    Py_ssize_t references, size;
    void* lookup;
    Py_ssize_t usable, count;
  } keys;
  if (!PEEK(address, keys)) return (Entries){NULL, 0, 0};
  const size_t indices = (size_t)keys.size * (keys.size <= 0xff ? 1 : 2);
  return (Entries){(const char*)address + sizeof keys + indices, 3 * sizeof(void*), keys.count};
}

static const void* first_value(const void* values) { return values; }
#endif

static bool is_text(const void* address, const char* wanted) {
  PeekedText text;
  char letters[kLongestAttribute];
  return dapdbg_peek_string(address, &text) && text.width == 1 && text.length == strlen(wanted) &&
         text.length <= sizeof letters && dapdbg_read_memory(text.data, letters, text.length) &&
         memcmp(letters, wanted, text.length) == 0;
}

/* `values` is NULL unless they are kept apart from the keys, which instances then share. */
static const void* look_up(const void* keys, const void* values, const char* name) {
  const Entries entries = entries_of(keys);
  for (Py_ssize_t index = 0; index < entries.count && index < kMostAttributes; ++index) {
    const char* end = entries.first + ((size_t)(index + 1) * entries.entry_size);
    if (!is_text(pointer_at(end, -2), name)) continue;
    return values != NULL ? pointer_at(first_value(values), index) : pointer_at(end, -1);
  }
  return NULL;
}

/* An instance has a dict, or from 3.11 on only values, until something asks for its dict. */
typedef struct {
  const void* dict;
  const void* values;
} Storage;

static Storage storage_of(const void* object, const PyTypeObject* type) {
#if PY_VERSION_HEX >= 0x030D0000
#ifdef Py_GIL_DISABLED
  const void* dict = pointer_at(object, -1);
#else
  const void* dict = pointer_at(object, -3);
#endif
  const bool is_inline = (type->tp_flags & Py_TPFLAGS_INLINE_VALUES) != 0;
  return (Storage){dict, is_inline ? (const char*)object + type->tp_basicsize : NULL};
#elif PY_VERSION_HEX >= 0x030C0000
  (void)type;
  const char* either = pointer_at(object, -3);
  return ((uintptr_t)either & 1) != 0 ? (Storage){NULL, either + 1} : (Storage){either, NULL};
#elif PY_VERSION_HEX >= 0x030B0000
  (void)type;
  return (Storage){pointer_at(object, -3), pointer_at(object, -4)};
#else
  return (Storage){pointer_at((const char*)object + type->tp_dictoffset, 0), NULL};
#endif
}

const void* dapdbg_peek_attribute(const void* object, const char* name) {
  PyObject head;
  PyHeapTypeObject type;
  if (!PEEK(object, head) || !PEEK(head.ob_type, type)) return NULL;
  const Storage storage = storage_of(object, &type.ht_type);
  PyDictObject dict;
  if (PEEK(storage.dict, dict)) return look_up(dict.ma_keys, dict.ma_values, name);
  return storage.values != NULL ? look_up(type.ht_cached_keys, storage.values, name) : NULL;
}
