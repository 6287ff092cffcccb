/* Threads that belong to one call. None outlives it, so fork() is safe between calls. */
#ifndef TNN_THREADS_H
#define TNN_THREADS_H

#include "platform/common.h"

enum { THREAD_WORK = 4000000 }; /* multiply-adds that justify starting a thread */

typedef struct Threads Threads;
/* `worker` is below the number of threads, and no two tasks have the same one at the same time. */
typedef void Task(void *context, size_t task, size_t worker);

/* Up to `count` workers, the caller included. NULL is valid, and means the caller alone. */
Threads *threads_start(size_t count);
void threads_stop(Threads *threads);
void threads_share(Threads *threads, size_t tasks, Task *run, void *context);

/* Runs tasks 0 to tasks - 1 and returns when all are done. */
INLINE void threads_run(Threads *threads, size_t tasks, Task *run, void *context) {
    if (threads && tasks > 1) threads_share(threads, tasks, run, context);
    else for (size_t task = 0; task < tasks; task++) run(context, task, 0);
}

#endif
