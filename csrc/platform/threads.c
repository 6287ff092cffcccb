#define _POSIX_C_SOURCE 200809L

#include "platform/threads.h"

#include "platform/subnormals.h"

void tnn_stop(tnn_control *control) { SHARED_STORE(int, control->stop, 1); }

size_t tnn_done(const tnn_control *control) { return SHARED_LOAD(size_t, control->done); }

#if defined(_WIN32) || TNN_GNU

#ifdef _WIN32
#include "platform/system_windows.h"
#else
#include "platform/system_posix.h"
#endif

/* Each worker gets the same tasks every time, which keeps their data in its cache. Whoever
 * finishes takes over what others have not begun, so a thread without a core delays nobody. */
typedef struct {
    _Alignas(CACHE_LINE) Count waiting; /* tasks of its share that nobody has begun */
    Threads *threads;
    SystemThread thread;
} Worker;

struct Threads {
    size_t size, started, tasks;
    Task *run;
    void *context;
    Count closing; /* 1 once the workers must end */
    _Alignas(CACHE_LINE) Count unfinished;
    Worker workers[TNN_MAX_THREADS];
};

bool tnn_has_threads(void) { return true; }

/* A step takes microseconds, less than waking a thread does: spin first, sleep only if idle. */
static void wait_a_little(unsigned *waits) {
    enum { SPINS = 500, YIELDS = 5000, SLEEP_MICROSECONDS = 50 };
    if (*waits >= SPINS + YIELDS) thread_sleep(SLEEP_MICROSECONDS);
    else if (++*waits > SPINS) thread_yield();
    else thread_pause();
}

/* The job is read only after a claim: until that task ends, nobody can post the next job. */
static void work(Threads *threads, size_t worker) {
    for (size_t turn = 0; turn < threads->size; turn++) {
        size_t owner = (worker + turn) % threads->size;
        Count *waiting = &threads->workers[owner].waiting;
        for (size_t left; (left = count_read(waiting)) > 0;) {
            if (!count_down_from(waiting, left)) continue;
            threads->run(threads->context,
                         share_start(threads->tasks, threads->size, owner + 1, 1) - left, worker);
            count_down(&threads->unfinished);
        }
    }
}

static THREAD_ROUTINE(serve) {
    Worker *self = argument;
    Threads *threads = self->threads;
    flush_subnormals();
    for (unsigned waits = 0; !count_read(&threads->closing); wait_a_little(&waits)) {
        if (!count_read(&self->waiting)) continue;
        work(threads, (size_t)(self - threads->workers));
        waits = 0;
    }
    return 0;
}

Threads *threads_start(size_t count) {
    Threads *threads = count > 1 ? allocate(1, sizeof(Threads)) : NULL;
    if (!threads) return NULL;
    memset(threads, 0, sizeof(Threads));
    threads->size = smaller(count, TNN_MAX_THREADS);
    for (threads->started = 1; threads->started < threads->size; threads->started++) {
        Worker *worker = threads->workers + threads->started;
        worker->threads = threads;
        if (!thread_start(&worker->thread, serve, worker)) break; /* others cover for it */
    }
    return threads;
}

void threads_share(Threads *threads, size_t tasks, Task *run, void *context) {
    threads->tasks = tasks;
    threads->run = run;
    threads->context = context;
    count_set(&threads->unfinished, tasks);
    for (size_t i = 0; i < threads->size; i++) {
        size_t first = share_start(tasks, threads->size, i, 1);
        size_t share = share_start(tasks, threads->size, i + 1, 1) - first;
        count_set(&threads->workers[i].waiting, share);
    }
    work(threads, 0);
    for (unsigned waits = 0; count_read(&threads->unfinished);) wait_a_little(&waits);
}

void threads_stop(Threads *threads) {
    if (!threads) return;
    count_set(&threads->closing, 1);
    for (size_t i = 1; i < threads->started; i++) thread_join(threads->workers[i].thread);
    release(threads);
}

#else

bool tnn_has_threads(void) { return false; }

Threads *threads_start(size_t count) {
    (void)count;
    return NULL;
}

void threads_share(Threads *threads, size_t tasks, Task *run, void *context) {
    (void)threads;
    threads_run(NULL, tasks, run, context);
}

void threads_stop(Threads *threads) { (void)threads; }

#endif
