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
static size_t read_items(const void* keys, const void* values, PeekedItem* items, size_t most) {
  const Entries entries = entries_of(keys);
  size_t count = 0;
  for (; (Py_ssize_t)count < entries.count && count < most; ++count) {
    const char* end = entries.first + ((count + 1) * entries.entry_size);
    if (!PEEK(end - sizeof(PeekedItem), items[count])) break;
    if (values != NULL) items[count].value = pointer_at(first_value(values), (Py_ssize_t)count);
  }
  return count;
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

size_t dapdbg_peek_items(const void* dict, PeekedItem* items, size_t most) {
  PyDictObject copy;
  return PEEK(dict, copy) ? read_items(copy.ma_keys, copy.ma_values, items, most) : 0;
}

size_t dapdbg_peek_attributes(const void* object, PeekedItem* items, size_t most) {
  PyObject head;
  PyHeapTypeObject type;
  if (!PEEK(object, head) || !PEEK(head.ob_type, type)) return 0;
  const Storage storage = storage_of(object, &type.ht_type);
  if (storage.dict != NULL) return dapdbg_peek_items(storage.dict, items, most);
  return storage.values != NULL ? read_items(type.ht_cached_keys, storage.values, items, most) : 0;
}

const void* dapdbg_peek_attribute(const void* object, const char* name) {
  PeekedItem items[kMostAttributes];
  const size_t count = dapdbg_peek_attributes(object, items, kMostAttributes);
  for (size_t index = 0; index < count; ++index) {
    if (is_text(items[index].key, name)) return items[index].value;
  }
  return NULL;
}
