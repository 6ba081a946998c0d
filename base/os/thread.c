#include "base/os/thread.h"

#include <signal.h>

static gvds_mutex process_mutex = GVDS_MUTEX_INIT;
static unsigned generation;

void gvds_mutex_init(gvds_mutex *mutex)
{
    pthread_mutex_init(mutex, NULL);
}

void gvds_mutex_free(gvds_mutex *mutex)
{
    pthread_mutex_destroy(mutex);
}

void gvds_process_lock(void)
{
    gvds_mutex_lock(&process_mutex);
}

void gvds_process_unlock(void)
{
    gvds_mutex_unlock(&process_mutex);
}

static void enter_child(void)
{
    generation++;
    gvds_process_unlock();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(gvds_process_lock, gvds_process_unlock, enter_child);
}

unsigned gvds_process_generation(void)
{
    return generation;
}

void gvds_run_once(gvds_once *once, void (*function)(void))
{
    pthread_once(once, function);
}

bool gvds_thread_start(gvds_thread *thread, void *(*function)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, function, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void gvds_thread_join(gvds_thread thread)
{
    pthread_join(thread, NULL);
}
