/* The linker's --wrap sends the core's allocations and thread starts here. */
#include <errno.h>
#include <pthread.h>

#include "check.h"

static _Atomic long countdown;
_Atomic long threads_started;

void fail_at(long n) { countdown = n; }

bool failure_happened(void) {
    bool happened = countdown <= 0;
    countdown = 0;
    return happened;
}

static bool fails(void) { return countdown > 0 && --countdown == 0; }

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size) { return fails() ? NULL : __real_malloc(size); }
void *__wrap_calloc(size_t count, size_t size) {
    return fails() ? NULL : __real_calloc(count, size);
}
void *__wrap_realloc(void *old, size_t size) { return fails() ? NULL : __real_realloc(old, size); }

#ifdef _WIN32

/* A call into a DLL goes through a pointer named __imp_NAME, so that is what is wrapped. */
typedef uintptr_t BeginThread(void *, unsigned, unsigned (*)(void *), void *, unsigned, unsigned *);
extern BeginThread *__real___imp__beginthreadex;

static uintptr_t begin_thread(void *security, unsigned stack, unsigned (*run)(void *),
                              void *argument, unsigned flags, unsigned *id) {
    if (fails()) return 0;
    threads_started++;
    return __real___imp__beginthreadex(security, stack, run, argument, flags, id);
}

BeginThread *__wrap___imp__beginthreadex = begin_thread;

#else

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    if (fails()) return EAGAIN;
    threads_started++;
    return __real_pthread_create(thread, attributes, run, argument);
}

#endif
