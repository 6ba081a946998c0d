/* Threads, locks, and what a fork does to them. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

typedef pthread_mutex_t gvds_mutex;
#define GVDS_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER

void gvds_mutex_init(gvds_mutex *mutex);
void gvds_mutex_free(gvds_mutex *mutex);

/* Inline, since every ODBC call takes a lock. */
static inline void gvds_mutex_lock(gvds_mutex *mutex)
{
    pthread_mutex_lock(mutex);
}

static inline void gvds_mutex_unlock(gvds_mutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

/* One lock for short work on process-wide state. A fork never leaves it held. */
void gvds_process_lock(void);
void gvds_process_unlock(void);
/* Differs between a process and its forked child, which must leave inherited sockets alone. */
unsigned gvds_process_generation(void);

typedef pthread_once_t gvds_once;
#define GVDS_ONCE_INIT PTHREAD_ONCE_INIT
void gvds_run_once(gvds_once *once, void (*function)(void));

/* The thread starts with every signal blocked, so it takes none of the host's. */
typedef pthread_t gvds_thread;
bool gvds_thread_start(gvds_thread *thread, void *(*function)(void *), void *argument);
void gvds_thread_join(gvds_thread thread);
