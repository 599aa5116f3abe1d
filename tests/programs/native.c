/* Calls Python from threads that C started, as a data pipeline's thread pool does. ctypes gives
 * each such call a new thread state. */
#include <pthread.h>
#include <stddef.h>

typedef void (*Callback)(int);

typedef struct {
  Callback callback;
  int first;
  int count;
} Calls;

static void* make_calls(void* argument) {
  const Calls* calls = argument;
  for (int index = 0; index < calls->count; ++index) calls->callback(calls->first + index);
  return NULL;
}

static void run_on_new_thread(Calls calls) {
  pthread_t thread = 0;
  if (pthread_create(&thread, NULL, make_calls, &calls) == 0) pthread_join(thread, NULL);
}

void call_on_one_thread(Callback callback, int count) {
  run_on_new_thread((Calls){callback, 0, count});
}

void call_on_new_threads(Callback callback, int count) {
  for (int index = 0; index < count; ++index) run_on_new_thread((Calls){callback, index, 1});
}
