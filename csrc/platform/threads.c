#define _POSIX_C_SOURCE 200809L

#include "platform/threads.h"

#include "platform/subnormals.h"

void tnn_stop(tnn_control *control) { SHARED_STORE(int, control->stop, 1); }

size_t tnn_done(const tnn_control *control) { return SHARED_LOAD(size_t, control->done); }

#if TNN_GNU && !defined(_WIN32)

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>

/* Each worker is dealt the same tasks every time, which keeps their data in its cache. Whoever
 * finishes takes over what others have not begun, so a thread without a core delays nobody. */
typedef struct {
    _Alignas(CACHE_LINE) atomic_size_t waiting; /* tasks of its share that nobody has begun */
    Pool *pool;
    pthread_t thread;
} Worker;

struct Pool {
    size_t size, started, tasks;
    Task *run;
    void *context;
    atomic_bool closing;
    _Alignas(CACHE_LINE) atomic_size_t unfinished;
    Worker workers[TNN_MAX_THREADS];
};

bool tnn_has_threads(void) { return true; }

/* A step takes microseconds, less than waking a thread does: spin first, sleep only if idle. */
static void wait_a_little(unsigned *waits) {
    enum { SPINS = 500, YIELDS = 5000 };
    if (*waits >= SPINS + YIELDS) {
        nanosleep(&(struct timespec){0, 50000}, NULL);
    } else if (++*waits > SPINS) {
        sched_yield();
    } else {
#if defined(TNN_X86)
        _mm_pause();
#elif defined(TNN_ARM)
        __asm__ volatile("isb");
#endif
    }
}

/* The job is read only after a claim: until that task ends, nobody can post the next job. */
static void work(Pool *pool, size_t worker) {
    for (size_t turn = 0; turn < pool->size; turn++) {
        size_t owner = (worker + turn) % pool->size;
        atomic_size_t *waiting = &pool->workers[owner].waiting;
        for (size_t left; (left = atomic_load(waiting)) > 0;) {
            if (!atomic_compare_exchange_weak(waiting, &left, left - 1)) continue;
            pool->run(pool->context, share_start(pool->tasks, pool->size, owner + 1, 1) - left,
                      worker);
            atomic_fetch_sub(&pool->unfinished, 1);
        }
    }
}

static void *serve(void *argument) {
    Worker *self = argument;
    Pool *pool = self->pool;
    flush_subnormals();
    for (unsigned waits = 0; !atomic_load(&pool->closing); wait_a_little(&waits)) {
        if (!atomic_load(&self->waiting)) continue;
        work(pool, (size_t)(self - pool->workers));
        waits = 0;
    }
    return NULL;
}

Pool *pool_create(size_t threads) {
    Pool *pool = threads > 1 ? allocate(1, sizeof(Pool)) : NULL;
    if (!pool) return NULL;
    memset(pool, 0, sizeof(Pool));
    pool->size = smaller(threads, TNN_MAX_THREADS);
    for (pool->started = 1; pool->started < pool->size; pool->started++) {
        Worker *worker = pool->workers + pool->started;
        worker->pool = pool;
        if (pthread_create(&worker->thread, NULL, serve, worker)) break; /* others cover for it */
    }
    return pool;
}

void pool_share(Pool *pool, size_t tasks, Task *run, void *context) {
    pool->tasks = tasks;
    pool->run = run;
    pool->context = context;
    atomic_store(&pool->unfinished, tasks);
    for (size_t i = 0; i < pool->size; i++) {
        size_t first = share_start(tasks, pool->size, i, 1);
        size_t share = share_start(tasks, pool->size, i + 1, 1) - first;
        atomic_store_explicit(&pool->workers[i].waiting, share, memory_order_release);
    }
    work(pool, 0);
    for (unsigned waits = 0; atomic_load(&pool->unfinished);) wait_a_little(&waits);
}

void pool_destroy(Pool *pool) {
    if (!pool) return;
    atomic_store(&pool->closing, true);
    for (size_t i = 1; i < pool->started; i++) pthread_join(pool->workers[i].thread, NULL);
    release(pool);
}

#else

bool tnn_has_threads(void) { return false; }

Pool *pool_create(size_t threads) {
    (void)threads;
    return NULL;
}

void pool_share(Pool *pool, size_t tasks, Task *run, void *context) {
    (void)pool;
    pool_run(NULL, tasks, run, context);
}

void pool_destroy(Pool *pool) { (void)pool; }

#endif
