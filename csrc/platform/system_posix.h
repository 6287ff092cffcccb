/* What threads.c needs of the operating system, on Linux, macOS and their kin.
 * system_windows.h offers the same. */
#ifndef TNN_SYSTEM_POSIX_H
#define TNN_SYSTEM_POSIX_H

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>

#include "platform/common.h"

/* A thread that reads a count also sees all that its writer did before. */
typedef atomic_size_t Count;

static inline size_t count_read(Count *count) { return atomic_load(count); }

static inline void count_set(Count *count, size_t value) {
    atomic_store_explicit(count, value, memory_order_release);
}

static inline void count_down(Count *count) { atomic_fetch_sub(count, 1); }

/* False, and no change, if another thread has changed it since `seen` was read. */
static inline bool count_down_from(Count *count, size_t seen) {
    return atomic_compare_exchange_weak(count, &seen, seen - 1);
}

typedef pthread_t SystemThread;
#define THREAD_ROUTINE(name) void *name(void *argument)
typedef THREAD_ROUTINE(ThreadRoutine);

static inline bool thread_start(SystemThread *thread, ThreadRoutine *routine, void *argument) {
    return pthread_create(thread, NULL, routine, argument) == 0;
}

static inline void thread_join(SystemThread thread) { pthread_join(thread, NULL); }

/* Three ways to wait, from the shortest to the longest. */
static inline void thread_pause(void) {
#if defined(TNN_X86)
    _mm_pause();
#elif defined(TNN_ARM)
    __asm__ volatile("isb");
#endif
}

static inline void thread_yield(void) { sched_yield(); }

static inline void thread_sleep(int microseconds) {
    nanosleep(&(struct timespec){0, 1000L * microseconds}, NULL);
}

#endif
