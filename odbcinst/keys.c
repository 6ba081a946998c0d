#include "odbcinst/keys.h"

#include <inttypes.h>
#include <odbcinstext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/name.h"
#include "base/os/clock.h"

const struct gvds_dsn_key gvds_dsn_keys[GVDS_DSN_KEY_COUNT] = {
    [GVDS_DSN_CONFIG] = {"Config", GVDS_FORM_FILE, NULL, "The file that lists the sources"},
    [GVDS_DSN_SOURCE] = {"Source.<name>", GVDS_FORM_URL, NULL, "The URL of one source"},
    [GVDS_DSN_DEFAULT_SOURCE] = {"DefaultSource", GVDS_FORM_TEXT, NULL,
                                 "The source that wins when a name is in several"},
    [GVDS_DSN_READ_ONLY] = {"ReadOnly", GVDS_FORM_SWITCH, "off", "Refuse every write"},
    [GVDS_DSN_UID] = {"UID", GVDS_FORM_TEXT, NULL, "The user of the default source"},
    [GVDS_DSN_PWD] = {"PWD", GVDS_FORM_PASSWORD, NULL, "The password of the default source"},
    [GVDS_DSN_PUSHDOWN] = {"Pushdown", GVDS_FORM_SWITCH, "on",
                           "Let the sources filter, join, group and sort"},
    [GVDS_DSN_CACHE] = {"Cache", GVDS_FORM_SWITCH, "on", "Allow results to be cached"},
    [GVDS_DSN_MAX_STALENESS] = {"MaxStalenessMs", GVDS_FORM_NUMBER, "0",
                                "How old a cached result may be, in milliseconds"},
};

/* The driver manager's own keys, which reach the driver too. */
static const char *const manager_keys[] = {
    "DSN",       "Driver",    "Description", "FileDSN",    "SaveFile",   "Trace",
    "TraceFile", "Threading", "DMEnvAttr",   "DMConnAttr", "DMStmtAttr",
};
static const char *const on_words[] = {"on", "yes", "true", "1"};
static const char *const off_words[] = {"off", "no", "false", "0"};
static const char spaces[] = " \t\r\n";

static bool is_among(const char *word, const char *const *words, size_t count)
{
    while (count && !gvds_name_equal(word, words[count - 1]))
        count--;
    return count;
}

const char *gvds_dsn_source_name(const char *key)
{
    char prefix[sizeof "Source."];
    snprintf(prefix, sizeof prefix, "%.*s", (int)sizeof prefix - 1, key);
    return gvds_name_equal(prefix, "Source.") ? key + strlen(prefix) : NULL;
}

static const struct gvds_dsn_key *find_key(const char *name)
{
    if (gvds_dsn_source_name(name))
        return &gvds_dsn_keys[GVDS_DSN_SOURCE];
    for (size_t i = 0; i < GVDS_DSN_KEY_COUNT; i++)
        if (gvds_name_equal(name, gvds_dsn_keys[i].name))
            return &gvds_dsn_keys[i];
    return NULL;
}

const char *gvds_dsn_find(const struct gvds_dsn *dsn, const char *key)
{
    GVDS_EACH(pair, dsn->pairs)
        if (gvds_name_equal(pair->key, key))
            return pair->value;
    return NULL;
}

const char *gvds_dsn_value(const struct gvds_dsn *dsn, enum gvds_dsn_key_id id)
{
    const char *value = gvds_dsn_find(dsn, gvds_dsn_keys[id].name);
    return value ? value : gvds_dsn_keys[id].usual;
}

bool gvds_dsn_is_on(const struct gvds_dsn *dsn, enum gvds_dsn_key_id id)
{
    return is_among(gvds_dsn_value(dsn, id), on_words, GVDS_COUNT(on_words));
}

static bool add_pair(struct gvds_dsn *dsn, struct gvds_dsn_pair pair)
{
    return pair.key && pair.value &&
           (!*pair.value || gvds_dsn_find(dsn, pair.key) ||
            GVDS_APPEND(&dsn->arena, dsn->pairs, pair));
}

bool gvds_dsn_add(struct gvds_dsn *dsn, const char *key, const char *value)
{
    return add_pair(dsn, (struct gvds_dsn_pair){.key = gvds_arena_string(&dsn->arena, key),
                                                .value = gvds_arena_string(&dsn->arena, value)});
}

/* Connection strings */

/* Copies the text before any of `stops`, without its trailing spaces. */
static const char *take_plain(struct gvds_dsn *dsn, const char **text, const char *stops)
{
    const char *start = *text;
    size_t size = strcspn(start, stops);
    *text += size;
    while (size && strchr(spaces, start[size - 1]))
        size--;
    return gvds_arena_text(&dsn->arena, start, size);
}

static const char *take_braced(struct gvds_dsn *dsn, const char **text, struct gvds_diag *diag)
{
    const char *start = *text + 1, *close = strchr(start, '}');
    while (close && close[1] == '}')
        close = strchr(close + 2, '}');
    if (close)
        *text = close + 1 + strspn(close + 1, spaces);
    if (!close || (**text && **text != ';')) {
        gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                  "in the connection string, a value that starts with { must end with }, "
                  "and a } inside it must be doubled");
        return NULL;
    }
    char *value = gvds_arena_alloc(&dsn->arena, (size_t)(close - start) + 1);
    for (char *out = value; out && start < close; start += *start == '}' ? 2 : 1)
        *out++ = *start;
    return value;
}

bool gvds_dsn_parse(struct gvds_dsn *dsn, const char *text, struct gvds_diag *diag)
{
    bool may_be_secret = false;
    while (*(text += strspn(text, "; \t\r\n"))) {
        const char *name = take_plain(dsn, &text, "=;");
        if (!name)
            return false;
        if (*text != '=')
            return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                             "the connection string has a part that is not key=value; "
                             "a value with a semicolon must be put in {braces}");
        text += 1 + strspn(text + 1, spaces);
        bool is_braced = *text == '{';
        const char *value = is_braced ? take_braced(dsn, &text, diag) : take_plain(dsn, &text, ";");
        if (!add_pair(dsn, (struct gvds_dsn_pair){name, value, may_be_secret}))
            return false;
        const struct gvds_dsn_key *key = find_key(name);
        if (key) {
            const char *host = strstr(value, "://");
            bool ends_in_login =
                key->form == GVDS_FORM_URL && host && !strchr(host, '@') && strchr(text, '@');
            may_be_secret = !is_braced && (key->form == GVDS_FORM_PASSWORD || ends_in_login);
        }
    }
    return true;
}

/* odbc.ini */

static bool load_value(struct gvds_dsn *dsn, const char *name, const char *key,
                       struct gvds_diag *diag)
{
    /*
     * unixODBC repeats an answer for 20 seconds, even if the file has changed or ODBCINI names
     * another. The fallback is part of the question, so a new one has the file read again.
     */
    char fallback[32], value[INI_MAX_PROPERTY_VALUE + 1] = "";
    snprintf(fallback, sizeof fallback, "\n%" PRId64, gvds_clock_us());
    SQLGetPrivateProfileString(name, key, fallback, value, sizeof value, "odbc.ini");
    /* It also cuts a long line silently, and drops the spaces round the equals sign. */
    if (strlen(key) + strlen(" = ") + strlen(value) >= INI_MAX_LINE - 1)
        return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                         "a line of DSN %s is longer than the %d bytes that odbc.ini allows; "
                         "put the source in a Config file",
                         name, INI_MAX_LINE - 5);
    return strcmp(value, fallback) == 0 || gvds_dsn_add(dsn, key, value);
}

bool gvds_dsn_load(struct gvds_dsn *dsn, const char *name, struct gvds_diag *diag)
{
    /* The list stops without a sign at a key that does not fit, so room must be left over. */
    char *keys;
    int size = 4 * INI_MAX_PROPERTY_NAME;
    do {
        size *= 2;
        keys = gvds_arena_alloc(&dsn->arena, (size_t)size + 1);
        if (!keys)
            return false;
    } while (SQLGetPrivateProfileString(name, NULL, "", keys, size, "odbc.ini") > size / 2);
    for (const char *key = keys; *key; key += strlen(key) + 1)
        if (!load_value(dsn, name, key, diag))
            return false;
    return true;
}

/* Checking */

static void warn_of_unknown(const struct gvds_dsn_pair *pair, struct gvds_diag *diag)
{
    const char *names[GVDS_DSN_KEY_COUNT];
    for (size_t i = 0; i < GVDS_DSN_KEY_COUNT; i++)
        names[i] = gvds_dsn_keys[i].name;
    gvds_warn(diag, "01S00", "unknown key %s is ignored; did you mean %s?",
              pair->may_be_secret ? "after a password" : pair->key,
              gvds_name_nearest(pair->key, names, GVDS_DSN_KEY_COUNT));
}

/* What the value should have been, or NULL if it is good. */
static const char *expectation(const struct gvds_dsn_key *key, const struct gvds_dsn_pair *pair)
{
    const char *value = pair->value;
    if (key->form == GVDS_FORM_SWITCH && !is_among(value, on_words, GVDS_COUNT(on_words)) &&
        !is_among(value, off_words, GVDS_COUNT(off_words)))
        return "be on or off";
    if (key->form == GVDS_FORM_NUMBER && (value[strspn(value, "0123456789")] || strlen(value) > 15))
        return "be a whole number, 0 or more";
    if (key->form == GVDS_FORM_URL && !*gvds_dsn_source_name(pair->key))
        return "have a name after the dot";
    return NULL;
}

bool gvds_dsn_check(const struct gvds_dsn *dsn, struct gvds_diag *diag)
{
    GVDS_EACH(pair, dsn->pairs) {
        const struct gvds_dsn_key *key = find_key(pair->key);
        const char *expected = key ? expectation(key, pair) : NULL;
        if (expected)
            return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "%s must %s", key->name, expected);
        if (!key && !is_among(pair->key, manager_keys, GVDS_COUNT(manager_keys)))
            warn_of_unknown(pair, diag);
    }
    return true;
}

bool gvds_dsn_options(struct gvds_dsn *dsn, struct gvds_options *options)
{
    const char *staleness = gvds_dsn_find(dsn, gvds_dsn_keys[GVDS_DSN_MAX_STALENESS].name);
    *options = (struct gvds_options){
        .config = gvds_dsn_value(dsn, GVDS_DSN_CONFIG),
        .default_source = gvds_dsn_value(dsn, GVDS_DSN_DEFAULT_SOURCE),
        .user = gvds_dsn_value(dsn, GVDS_DSN_UID),
        .password = gvds_dsn_value(dsn, GVDS_DSN_PWD),
        .read_only = gvds_dsn_is_on(dsn, GVDS_DSN_READ_ONLY),
        .no_cache = !gvds_dsn_is_on(dsn, GVDS_DSN_CACHE),
        .has_max_staleness = staleness,
        .max_staleness_ms = staleness ? strtoll(staleness, NULL, 10) : 0,
        .no_pushdown = !gvds_dsn_is_on(dsn, GVDS_DSN_PUSHDOWN),
    };
    GVDS_EACH(pair, dsn->pairs) {
        struct gvds_named_url source = {gvds_dsn_source_name(pair->key), pair->value};
        if (source.name && !GVDS_APPEND(&dsn->arena, options->sources, source))
            return false;
    }
    return true;
}
