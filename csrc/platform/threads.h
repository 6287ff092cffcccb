/* Threads that belong to one call. None outlives it, so fork() is safe between calls. */
#ifndef TNN_POOL_H
#define TNN_POOL_H

#include "platform/common.h"

enum { THREAD_WORK = 4000000 }; /* multiply-adds that repay starting a thread */

typedef struct Pool Pool;
/* `worker` is below the pool's size, and no two tasks have the same one at the same time. */
typedef void Task(void *context, size_t task, size_t worker);

/* Up to `threads` workers, counting the caller. NULL is a valid pool: the caller alone. */
Pool *pool_create(size_t threads);
void pool_destroy(Pool *pool);
void pool_share(Pool *pool, size_t tasks, Task *run, void *context);

/* Runs tasks 0 to tasks - 1 and returns when all are done. */
INLINE void pool_run(Pool *pool, size_t tasks, Task *run, void *context) {
    if (pool && tasks > 1) pool_share(pool, tasks, run, context);
    else for (size_t task = 0; task < tasks; task++) run(context, task, 0);
}

#endif
