#include "base/os/errand.h"

#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

#include "base/os/thread.h"

struct errand {
    gvds_errand_work *work;
    void (*discard)(void *data);
    void *data;
    struct gvds_call call;
    sem_t finished;
    atomic_int holders;
};

static void release(struct errand *errand)
{
    if (--errand->holders)
        return;
    if (errand->call.cancelled)
        errand->discard(errand->data);
    gvds_diag_clear(&errand->call.diag);
    sem_destroy(&errand->finished);
    free(errand);
}

static void *run(void *argument)
{
    struct errand *errand = argument;
    errand->work(errand->data, &errand->call);
    sem_post(&errand->finished);
    release(errand);
    return NULL;
}

static bool wait_one_slice(struct errand *errand)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += GVDS_WAIT_SLICE_MS * 1000000;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    return sem_clockwait(&errand->finished, CLOCK_MONOTONIC, &until) == 0;
}

bool gvds_errand_run(gvds_errand_work *work, void (*discard)(void *data), void *data,
                     struct gvds_call *call)
{
    struct errand *errand = malloc(sizeof *errand);
    if (errand) {
        *errand = (struct errand){.work = work, .discard = discard, .data = data, .holders = 2};
        sem_init(&errand->finished, 0, 0);
    }
    gvds_thread thread;
    if (!errand || !gvds_thread_start(&thread, run, errand)) {
        free(errand);
        discard(data);
        return false;
    }
    bool finished = false;
    while (!finished && gvds_call_check(call))
        finished = wait_one_slice(errand);
    if (finished)
        gvds_thread_join(thread);
    else
        pthread_detach(thread);
    errand->call.cancelled = !finished;
    release(errand);
    return finished;
}
