#include "core/session/freshness.h"

#include <inttypes.h>

#include "base/os/clock.h"

#define LEASE_ADVICE "; max_staleness_ms above 0 would cache it"

static bool server_has_token(const struct gvds_source *source)
{
    return gvds_source_backend(source)->check && !source->facts.why_no_token[0];
}

bool gvds_has_token(const struct gvds_plan *plan, const struct gvds_source *source)
{
    GVDS_EACH(read, plan->reads.tables)
        if (read->relation->source == source &&
            !(read->relation->table->flags & GVDS_TABLE_TOKENED))
            return false;
    return server_has_token(source);
}

static enum gvds_cache_use judge_table(const struct gvds_session *session,
                                       const struct gvds_plan *plan,
                                       const struct gvds_relation *relation)
{
    const struct gvds_source *source = relation->source;
    if (source->transaction != GVDS_SOURCE_IDLE || source == session->written)
        return GVDS_USE_IN_TRANSACTION;
    if (source->is_link_personal)
        return GVDS_USE_PERSONAL_LINK;
    if (!source->server)
        return GVDS_USE_NO_SERVER_TOKEN;
    if (source->config->max_staleness_ms)
        return GVDS_USE_LEASED;
    return !server_has_token(source)                        ? GVDS_USE_NO_SERVER_TOKEN
           : !(relation->table->flags & GVDS_TABLE_TOKENED) ? GVDS_USE_NO_TABLE_TOKEN
           : plan->reads.is_look_up                         ? GVDS_USE_LOOK_UP
                                                            : GVDS_USE_VERIFIED;
}

struct gvds_cache_verdict gvds_cache_judge(const struct gvds_session *session,
                                           const struct gvds_plan *plan)
{
    struct gvds_cache_verdict verdict = {GVDS_USE_LEASED, NULL};
    if (!session->catalog.cache || !session->catalog.config.reads_cache)
        return (struct gvds_cache_verdict){GVDS_USE_OFF, NULL};
    if (plan->reads.uncached)
        return (struct gvds_cache_verdict){GVDS_USE_NEVER, NULL};
    GVDS_EACH(read, plan->reads.tables) {
        enum gvds_cache_use use = judge_table(session, plan, read->relation);
        if (!verdict.cause || use > verdict.use)
            verdict = (struct gvds_cache_verdict){use, read->relation};
    }
    return verdict;
}

static void explain_off(struct gvds_buffer *out, const struct gvds_catalog *catalog)
{
    if (catalog->cache_problem)
        gvds_buffer_format(out, "not cached: %s", catalog->cache_problem);
    else
        gvds_buffer_format(out, "not cached: %s",
                           catalog->cache ? "the DSN has Cache = off"
                                          : "the configuration has size_mb = 0");
}

static void explain_never(struct gvds_buffer *out, const struct gvds_plan *plan)
{
    static const char *const reasons[] = {
        [GVDS_UNCACHED_NO_TABLE] = "it reads no table",
        [GVDS_UNCACHED_VOLATILE] = "it calls a volatile function, such as now() or random()",
        [GVDS_UNCACHED_PASSED_THROUGH] = "it passes native text or an unknown function to a source",
        [GVDS_UNCACHED_LOCKING] = "it locks rows",
        [GVDS_UNCACHED_UNSTEADY] = "it reads a table that is private or can change without a write",
        [GVDS_UNCACHED_TOO_MANY_SCANS] = "it sends too many requests",
    };
    gvds_buffer_format(out, "never cached: %s", reasons[plan->reads.uncached]);
    GVDS_EACH(read, plan->reads.tables)
        if (plan->reads.uncached == GVDS_UNCACHED_UNSTEADY &&
            !(read->relation->table->flags & GVDS_TABLE_STEADY))
            gvds_buffer_format(out, " (%s)", read->relation->table->name);
}

void gvds_cache_advise(struct gvds_buffer *out, const struct gvds_session *session,
                       const struct gvds_source *source)
{
    if (!session->catalog.cache || !session->catalog.config.reads_cache)
        explain_off(out, &session->catalog);
    else if (!source->server || !source->endpoint->key)
        gvds_buffer_add_string(out, "never cached: no other connection can see its data");
    else if (source->config->max_staleness_ms)
        gvds_buffer_format(
            out, "cached, leased: a hit costs no round trip for %" PRId64 " ms (max_staleness_ms)",
            source->config->max_staleness_ms);
    else if (server_has_token(source))
        gvds_buffer_add_string(out, "cached, verified: each hit checks the source's change token");
    else
        gvds_buffer_format(out,
                           "not cached: source \"%s\" has no sound change token (%s)" LEASE_ADVICE,
                           source->name, source->facts.why_no_token);
}

void gvds_cache_explain(struct gvds_buffer *out, const struct gvds_session *session,
                        const struct gvds_plan *plan)
{
    struct gvds_cache_verdict verdict = gvds_cache_judge(session, plan);
    if (!verdict.cause) {
        if (verdict.use == GVDS_USE_OFF)
            explain_off(out, &session->catalog);
        else
            explain_never(out, plan);
        return;
    }
    const char *source = verdict.cause->source->name;
    if (verdict.use == GVDS_USE_IN_TRANSACTION)
        gvds_buffer_format(out, "not cached now: source \"%s\" is in this connection's transaction",
                           source);
    else if (verdict.use == GVDS_USE_PERSONAL_LINK)
        gvds_buffer_format(out,
                           "not cached on this connection: native text may have changed its "
                           "settings at source \"%s\"",
                           source);
    else if (verdict.use == GVDS_USE_NO_TABLE_TOKEN)
        gvds_buffer_format(
            out, "not cached: the change token of source \"%s\" does not cover \"%s\"" LEASE_ADVICE,
            source, verdict.cause->table->name);
    else if (verdict.use == GVDS_USE_LOOK_UP)
        gvds_buffer_add_string(
            out, "not cached: a look-up by key costs no more than checking it" LEASE_ADVICE);
    else
        gvds_cache_advise(out, session, verdict.cause->source);
}

static bool is_zero(const uint64_t words[2])
{
    return !words[0] && !words[1];
}

struct gvds_digest gvds_token_digest(const struct gvds_source *source,
                                     struct gvds_change_token token)
{
    const uint64_t words[] = {source->server, token.words[0], token.words[1],
                              source->digest.words[0], source->digest.words[1]};
    return is_zero(token.words) ? (struct gvds_digest){0}
                                : gvds_cache_digest(source->cache, words, sizeof words);
}

struct token_question {
    const struct gvds_program *program;
    struct gvds_change_token token;
};

static bool ask_token(const struct gvds_backend *backend, struct gvds_link *link, void *context,
                      struct gvds_call *call)
{
    struct token_question *question = context;
    return backend->check(link, question->program, &question->token, call);
}

static bool same_token(struct gvds_digest a, struct gvds_digest b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static bool check_token(const struct gvds_node *scan, struct gvds_digest stamped,
                        enum gvds_freshness *freshness, struct gvds_call *call)
{
    struct token_question question = {.program = scan->program};
    int64_t asked_ms = gvds_clock_ms();
    if (!gvds_source_ask(scan->source, ask_token, &question, call))
        return false;
    if (!same_token(gvds_token_digest(scan->source, question.token), stamped))
        *freshness = GVDS_OUTDATED;
    else
        gvds_cache_renew(scan->source->cache, stamped, asked_ms);
    return true;
}

/*
 * The write that moved the token may have redefined a view, so that it now reads the clock. A
 * description read between the fill and an unchanged token is the one that the fill ran with.
 */
static bool check_views(struct gvds_plan *plan, const struct gvds_hit *hit,
                        enum gvds_freshness *freshness, struct gvds_call *call)
{
    struct gvds_digest token = {0};
    for (size_t i = 0; i < hit->stamp_count; i++)
        token.words[i % 2] += hit->stamps[i].token.words[0];
    if (same_token(token, plan->record.views_token))
        return true;
    GVDS_EACH(use, plan->uses) {
        struct gvds_known_table *known;
        if (!use->known->table->is_view || use->source->config->max_staleness_ms)
            continue;
        if (!gvds_catalog_table(use->source, &use->known->entry, GVDS_AGE_FRESH, &known, call))
            return false;
        if (known != use->known)
            *freshness = GVDS_OUTDATED;
        gvds_known_table_release(known);
    }
    if (*freshness == GVDS_FRESH)
        plan->record.views_token = token;
    return true;
}

bool gvds_check_freshness(struct gvds_plan *plan, const struct gvds_hit *hit,
                          enum gvds_freshness *freshness, struct gvds_call *call)
{
    int64_t now_ms = gvds_clock_ms();
    size_t due[GVDS_MAX_STAMPS], due_count = 0;
    *freshness = hit->stamp_count == plan->scans.count ? GVDS_FRESH : GVDS_UNPROVEN;
    for (size_t i = 0; *freshness == GVDS_FRESH && i < hit->stamp_count; i++) {
        const struct gvds_stamp *stamp = &hit->stamps[i];
        const struct gvds_source *source = plan->scans.items[i]->source;
        int64_t lease_ms = source->config->max_staleness_ms;
        bool is_settled = stamp->known_ms == GVDS_NEVER_READ ||
                          (lease_ms && stamp->known_ms && now_ms - stamp->known_ms < lease_ms);
        for (size_t j = 0; j < due_count; j++)
            is_settled = is_settled || same_token(hit->stamps[due[j]].token, stamp->token);
        if (is_settled)
            continue;
        if (is_zero(stamp->token.words) || !gvds_has_token(plan, source))
            *freshness = GVDS_UNPROVEN;
        due[due_count++] = i;
    }
    if (*freshness == GVDS_FRESH && due_count && !check_views(plan, hit, freshness, call))
        return false;
    for (size_t j = 0; *freshness == GVDS_FRESH && j < due_count; j++)
        if (!check_token(plan->scans.items[due[j]], hit->stamps[due[j]].token, freshness, call))
            return false;
    return true;
}
