/* The keys of a DSN or a connection string, and how both are read. */
#pragma once

#include "base/diag.h"
#include "base/options.h"

enum gvds_dsn_key_id {
    GVDS_DSN_CONFIG,
    GVDS_DSN_SOURCE,
    GVDS_DSN_DEFAULT_SOURCE,
    GVDS_DSN_READ_ONLY,
    GVDS_DSN_UID,
    GVDS_DSN_PWD,
    GVDS_DSN_PUSHDOWN,
    GVDS_DSN_CACHE,
    GVDS_DSN_MAX_STALENESS,
    GVDS_DSN_KEY_COUNT,
};

enum gvds_dsn_form {
    GVDS_FORM_TEXT,
    GVDS_FORM_FILE,
    GVDS_FORM_PASSWORD,
    GVDS_FORM_URL, /* may hold a password */
    GVDS_FORM_SWITCH,
    GVDS_FORM_NUMBER,
};

struct gvds_dsn_key {
    const char *name;
    enum gvds_dsn_form form;
    const char *usual; /* what an absent key means, or NULL */
    const char *help;
};
extern const struct gvds_dsn_key gvds_dsn_keys[GVDS_DSN_KEY_COUNT];

struct gvds_dsn_pair {
    const char *key, *value;
    /* A password with a semicolon and no braces spills into the next keys: never show those. */
    bool may_be_secret;
};

/* All zeros is empty. Of two pairs with one key, the first counts. */
struct gvds_dsn {
    struct GVDS_LIST(struct gvds_dsn_pair) pairs;
    struct gvds_arena arena;
};

/* Copies both strings. An empty value means that the key is absent. */
bool gvds_dsn_add(struct gvds_dsn *dsn, const char *key, const char *value);
/* Adds the pairs of `key=value;key={value}`. */
bool gvds_dsn_parse(struct gvds_dsn *dsn, const char *text, struct gvds_diag *diag);
/* Adds the pairs that odbc.ini has for `name`. */
bool gvds_dsn_load(struct gvds_dsn *dsn, const char *name, struct gvds_diag *diag);
/* Fails on a bad value, and warns of an unknown key. */
bool gvds_dsn_check(const struct gvds_dsn *dsn, struct gvds_diag *diag);

/* The value of any key, or NULL. */
const char *gvds_dsn_find(const struct gvds_dsn *dsn, const char *key);
const char *gvds_dsn_value(const struct gvds_dsn *dsn, enum gvds_dsn_key_id id);
bool gvds_dsn_is_on(const struct gvds_dsn *dsn, enum gvds_dsn_key_id id);
/* What the checked keys say. The options borrow from them. */
bool gvds_dsn_options(struct gvds_dsn *dsn, struct gvds_options *options);
/* The name in a key of the form Source.<name>, or NULL for any other key. */
const char *gvds_dsn_source_name(const char *key);
