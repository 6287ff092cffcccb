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
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

void *__wrap_malloc(size_t size) { return fails() ? NULL : __real_malloc(size); }
void *__wrap_calloc(size_t count, size_t size) {
    return fails() ? NULL : __real_calloc(count, size);
}
void *__wrap_realloc(void *old, size_t size) { return fails() ? NULL : __real_realloc(old, size); }

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    if (fails()) return EAGAIN;
    threads_started++;
    return __real_pthread_create(thread, attributes, run, argument);
}
