/* What an ODBC administrator calls to make, change and remove a DSN. There is no dialog. */
#include <odbcinstext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/name.h"
#include "odbcinst/keys.h"

/* The attributes are `key=value` strings, one after another, and then an empty one. */
static bool read_attributes(struct gvds_dsn *dsn, const char *text, struct gvds_diag *diag)
{
    for (; text && *text; text += strlen(text) + 1) {
        const char *equals = strchr(text, '=');
        if (!equals || strpbrk(text, "\r\n") || strlen(text) >= INI_MAX_LINE - 8 ||
            strchr("[#;= \t", *text))
            return gvds_fail(diag, GVDS_STATE_GENERAL,
                             "each attribute must be key=value, and fit on a line of odbc.ini");
        struct gvds_dsn_pair pair = {.key = gvds_arena_text(&dsn->arena, text, equals - text),
                                     .value = equals + 1};
        if (!pair.key || !gvds_dsn_add(dsn, pair.key, pair.value))
            return false;
    }
    return gvds_dsn_check(dsn, diag) && !diag->count;
}

/* An attribute with no value takes its key out of the DSN. */
static bool write_attributes(const char *name, const char *text)
{
    for (; *text; text += strlen(text) + 1) {
        char key[INI_MAX_LINE];
        const char *value = strchr(text, '=') + 1;
        snprintf(key, sizeof key, "%.*s", (int)(value - 1 - text), text);
        if (!gvds_name_equal(key, "DSN") && !gvds_name_equal(key, "Driver") &&
            !SQLWritePrivateProfileString(name, key, *value ? value : NULL, "odbc.ini"))
            return false;
    }
    return true;
}

static bool refuse(DWORD code, const char *message)
{
    SQLPostInstallerError(code, message);
    return false;
}

static bool configure(WORD request, const char *driver, const char *name, const char *attributes)
{
    if (!name || !SQLValidDSN(name))
        return refuse(ODBC_ERROR_INVALID_NAME, "the attributes must have a valid DSN=name");
    if (request == ODBC_ADD_DSN)
        return SQLRemoveDSNFromIni(name) && SQLWriteDSNToIni(name, driver) &&
               write_attributes(name, attributes);
    if (request != ODBC_CONFIG_DSN && request != ODBC_REMOVE_DSN)
        return refuse(ODBC_ERROR_INVALID_REQUEST_TYPE, "unknown request");
    char keys[INI_MAX_LINE] = "";
    SQLGetPrivateProfileString(name, NULL, "", keys, sizeof keys, "odbc.ini");
    if (!*keys)
        return refuse(ODBC_ERROR_INVALID_DSN, "there is no such DSN");
    return request == ODBC_REMOVE_DSN ? SQLRemoveDSNFromIni(name)
                                      : write_attributes(name, attributes);
}

BOOL INSTAPI ConfigDSN(HWND hwndParent, WORD fRequest, LPCSTR lpszDriver, LPCSTR lpszAttributes)
{
    (void)hwndParent;
    struct gvds_dsn dsn = {0};
    struct gvds_diag diag = {0};
    bool ok = read_attributes(&dsn, lpszAttributes, &diag);
    if (ok)
        ok = configure(fRequest, lpszDriver, gvds_dsn_find(&dsn, "DSN"), lpszAttributes);
    else if (diag.count)
        refuse(ODBC_ERROR_INVALID_KEYWORD_VALUE, diag.records[0].message);
    else
        refuse(ODBC_ERROR_OUT_OF_MEM, "out of memory");
    gvds_diag_clear(&diag);
    gvds_arena_free(&dsn.arena);
    return ok;
}

/* The caller frees each property, its help and its list of choices, but not the choices. */
int INSTAPI ODBCINSTGetProperties(HODBCINSTPROPERTY hFirstProperty)
{
    static const char *const switch_choices[] = {"on", "off", NULL};
    static const int prompts[] = {
        [GVDS_FORM_TEXT] = ODBCINST_PROMPTTYPE_TEXTEDIT,
        [GVDS_FORM_FILE] = ODBCINST_PROMPTTYPE_FILENAME,
        [GVDS_FORM_PASSWORD] = ODBCINST_PROMPTTYPE_TEXTEDIT_PASSWORD,
        [GVDS_FORM_URL] = ODBCINST_PROMPTTYPE_TEXTEDIT,
        [GVDS_FORM_SWITCH] = ODBCINST_PROMPTTYPE_LISTBOX,
        [GVDS_FORM_NUMBER] = ODBCINST_PROMPTTYPE_TEXTEDIT,
    };
    HODBCINSTPROPERTY last = hFirstProperty;
    for (size_t i = 0; i < GVDS_DSN_KEY_COUNT; i++) {
        const struct gvds_dsn_key *key = &gvds_dsn_keys[i];
        last = last->pNext = calloc(1, sizeof *last);
        if (!last)
            return 0;
        snprintf(last->szName, sizeof last->szName, "%s",
                 i == GVDS_DSN_SOURCE ? "Source.main" : key->name);
        snprintf(last->szValue, sizeof last->szValue, "%s", key->usual ? key->usual : "");
        last->nPromptType = prompts[key->form];
        last->pszHelp = strdup(key->help);
        if (key->form != GVDS_FORM_SWITCH)
            continue;
        last->aPromptData = malloc(sizeof switch_choices);
        if (!last->aPromptData)
            return 0;
        memcpy(last->aPromptData, switch_choices, sizeof switch_choices);
    }
    return 1;
}
