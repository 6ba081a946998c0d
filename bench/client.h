/*
 * What the clients share. Each takes TABLE_ROWS, WARM_UP and COUNT as its first arguments, does
 * WARM_UP untimed operations and then COUNT timed ones, and prints the seconds that those took and
 * a checksum of them. data.py holds the same formulas, to check the checksum. After the warm-up it
 * prints an empty line and waits for standard input to close, so that several can start together.
 */
#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct plan {
    int64_t table_rows, warm_up, count;
};

/* Does operation `number`, and returns its part of the checksum. */
typedef int64_t operation(void *state, const struct plan *plan, int64_t number);

static inline _Noreturn void die(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(EXIT_FAILURE);
}

static inline struct plan read_plan(char **argv)
{
    return (struct plan){strtoll(argv[1], NULL, 10), strtoll(argv[2], NULL, 10),
                         strtoll(argv[3], NULL, 10)};
}

/* Hops through the whole table before any key comes again. */
static inline int64_t scattered_key(const struct plan *plan, int64_t number)
{
    return number * 2147483647 % plan->table_rows;
}

static inline int64_t text_checksum(size_t length, int last_character)
{
    return (int64_t)length + last_character;
}

static inline double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline void measure(operation *operate, void *state, const struct plan *plan)
{
    for (int64_t number = 0; number < plan->warm_up; number++)
        operate(state, plan, number);
    putchar('\n');
    fflush(stdout);
    getchar();
    int64_t checksum = 0;
    double start_s = now_s();
    for (int64_t number = plan->warm_up; number < plan->warm_up + plan->count; number++)
        checksum += operate(state, plan, number);
    printf("%.9f %" PRId64 "\n", now_s() - start_s, checksum);
    fflush(stdout);
}
