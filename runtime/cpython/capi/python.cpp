#include "runtime/cpython/capi/python.hpp"

#include "runtime/cpython/capi/recursion.hpp"

namespace dapdbg::cpython {
namespace {

constexpr int kRecursionHeadroom = 200;

PyObject* load_module = nullptr;

std::string bytes_or_nothing(const Ref& bytes) {
  if (bytes) return bytes_in(bytes.get());
  PyErr_Clear();
  return {};
}

}  // namespace

SuppressTracing::SuppressTracing() {
#if PY_VERSION_HEX >= 0x030B0000
  PyThreadState_EnterTracing(state_);
#else
  ++state_->tracing;
  state_->cframe->use_tracing = 0;
#endif
  allow_more_recursion(state_, kRecursionHeadroom);
}

SuppressTracing::~SuppressTracing() {
  allow_more_recursion(state_, -kRecursionHeadroom);
#if PY_VERSION_HEX >= 0x030B0000
  PyThreadState_LeaveTracing(state_);
#else
  --state_->tracing;
  state_->cframe->use_tracing = state_->c_tracefunc != nullptr || state_->c_profilefunc != nullptr;
#endif
}

Ref take_error() {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (value != nullptr && traceback != nullptr) PyException_SetTraceback(value, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return Ref(value);
}

void raise_error(const Ref& exception) {
  PyObject* value = exception.get();
  PyErr_Restore(Py_NewRef(PyExceptionInstance_Class(value)), Py_NewRef(value),
                PyException_GetTraceback(value));
}

std::string describe_error(const Ref& exception) {
  if (!exception) return "unknown error";
  const Ref message(PyObject_Str(exception.get()));
  PyErr_Clear();
  const std::string type = Py_TYPE(exception.get())->tp_name;
  const std::string text = message ? to_text(message.get()) : "";
  return text.empty() ? type : type + ": " + text;
}

PyTypeObject blank_type(const char* name, Py_ssize_t size) {
  PyTypeObject type{};
  Py_SET_REFCNT(&type, 1);
  type.tp_name = name;
  type.tp_basicsize = size;
  return type;
}

std::string bytes_in(PyObject* bytes) {
  return {PyBytes_AS_STRING(bytes), static_cast<std::size_t>(PyBytes_GET_SIZE(bytes))};
}

std::string to_text(PyObject* string) {
  return bytes_or_nothing(Ref(PyUnicode_AsEncodedString(string, "utf-8", "backslashreplace")));
}

std::string to_path(PyObject* string) {
  return bytes_or_nothing(Ref(PyUnicode_EncodeFSDefault(string)));
}

Ref from_text(std::string_view text) {
  return Ref(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape"));
}

bool find_loader() {
  const Ref module(PyImport_ImportModule("dapdbg._loader"));
  load_module = module ? attribute(module.get(), "load").release() : nullptr;
  return load_module != nullptr;
}

Ref import_from(const char* module, const char* name) {
  const Ref found(PyObject_CallFunction(load_module, "s", module));
  return found ? attribute(found.get(), name) : Ref();
}

Ref attribute(PyObject* object, const char* name) {
  return Ref(PyObject_GetAttrString(object, name));
}

#if PY_VERSION_HEX >= 0x030B0000
int offset_of(PyFrameObject* frame) { return PyFrame_GetLasti(frame); }
Ref instructions_of(PyCodeObject* code) { return Ref(PyCode_GetCode(code)); }
std::string qualified_name_of(PyCodeObject* code) { return to_text(code->co_qualname); }
#else
int offset_of(PyFrameObject* frame) { return frame->f_lasti * 2; }
Ref instructions_of(PyCodeObject* code) { return Ref::borrow(code->co_code); }
std::string qualified_name_of(PyCodeObject* code) { return to_text(code->co_name); }
#endif

bool is_named(PyCodeObject* code, const char* name) {
  return PyUnicode_CompareWithASCIIString(code->co_name, name) == 0;
}

}  // namespace dapdbg::cpython
