/* What threads.c needs of the operating system, on Windows. system_posix.h offers the same.
 * It uses no C11 atomics, which MSVC lacks, so that every compiler builds the same code. */
#ifndef TNN_SYSTEM_WINDOWS_H
#define TNN_SYSTEM_WINDOWS_H

#include "platform/common.h"

#define WIN32_LEAN_AND_MEAN
#define NOGDI /* whose OPAQUE is not ours */
#include <process.h>
#include <windows.h>

/* A thread that reads a count also sees all that its writer did before. */
typedef volatile LONG64 Count;

/* An interlocked read would take the cache line away from the thread that is about to write it. */
static inline size_t count_read(Count *count) {
    LONG64 value = *count;
    MemoryBarrier();
    return (size_t)value;
}

static inline void count_set(Count *count, size_t value) {
    InterlockedExchange64(count, (LONG64)value);
}

static inline void count_down(Count *count) { InterlockedDecrement64(count); }

/* False, and no change, if another thread has changed it since `seen` was read. */
static inline bool count_down_from(Count *count, size_t seen) {
    return InterlockedCompareExchange64(count, (LONG64)seen - 1, (LONG64)seen) == (LONG64)seen;
}

typedef HANDLE SystemThread;
#define THREAD_ROUTINE(name) unsigned __stdcall name(void *argument)
typedef THREAD_ROUTINE(ThreadRoutine);

static inline bool thread_start(SystemThread *thread, ThreadRoutine *routine, void *argument) {
    *thread = (HANDLE)_beginthreadex(NULL, 0, routine, argument, 0, NULL);
    return *thread != NULL;
}

static inline void thread_join(SystemThread thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

/* Three ways to wait, from the shortest to the longest. */
static inline void thread_pause(void) { YieldProcessor(); }

static inline void thread_yield(void) { SwitchToThread(); }

/* Sleep(1) can take 16 ms, which is thousands of steps. Windows 10 has a finer timer. */
static inline void thread_sleep(int microseconds) {
    enum { HIGH_RESOLUTION = 2 }; /* CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, in newer headers */
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    LARGE_INTEGER due = {.QuadPart = -10LL * microseconds}; /* from now, in units of 100 ns */
    if (timer && SetWaitableTimer(timer, &due, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    else Sleep(1);
    if (timer) CloseHandle(timer);
}

#endif
