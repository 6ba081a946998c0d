/*
 * `gvds init`. It creates what is missing and changes nothing that is there. Sections are appended
 * to the driver manager's files, because its own writer drops the comments in them.
 */
#include <errno.h>
#include <fcntl.h>
#include <odbcinst.h>
#include <sqlext.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/module.h"
#include "tools/command.h"
#include "tools/report.h"

#define DRIVER_NAME "GvdsSQL"
#define DEFAULT_DSN "gvds"
#define EMBEDDED_SOURCE "local"

enum {
    INI_TEXT_BYTES = 1000 /* unixODBC's longest line */
};

/* unixODBC exports these, but declares them only beside headers that it does not install. */
BOOL _odbcinst_UserINI(char *path, BOOL must_exist);
char *odbcinst_system_file_path(char *buffer);
char *odbcinst_system_file_name(char *buffer);

static const char config_start[] =
    "# GvdsSQL's sources. After a change, run `gvds check`.\n"
    "# Relative paths start at this file's folder.\n"
    "\n"
    "sources = (\n"
    "  # { name = \"shop\";    url = \"mysql://app@db1:3306/shop\"; "
    "password_env = \"SHOP_PASSWORD\"; },\n"
    "  # { name = \"billing\"; url = \"postgresql://app@db2:5432/billing\"; "
    "password = \"...\"; },\n"
    "  # { name = \"events\";  url = \"mongodb://db3:27017/events\"; sample_size = 1000; },\n"
    "  # { name = \"kv\";      url = \"redis://db4:6379\"; },\n"
    "  # { name = \"search\";  url = \"elasticsearch+http://db5:9200\"; },\n"
    "  # Text compares as in the C collation. To use a source's own rules, and so its indexes\n"
    "  # for ORDER BY, give it: collation = \"source\";\n";

static const char config_end[] =
    "# connect_timeout_ms = 10000; # how long to wait for a source\n"
    "# metadata_lease_ms = 60000;  # how long to trust what is known of its tables\n"
    "# memory_limit_mb = 512;      # what a statement may hold before it uses the disk\n"
    "# pending_writes_mb = 256;    # what a transaction may hold for sources without their own\n"
    "# long_text_chars = 65535;    # the size reported for text with no declared length\n"
    "\n"
    "# Results are cached for all of your processes, and by default are never stale. To save the\n"
    "# round trip that checks a hit, give its source a lease: max_staleness_ms = 5000;\n"
    "cache = {\n"
    "  # size_mb = 256; # the most that it takes of shared memory; 0 turns it off\n"
    "  # Tells other hosts of writes. Make the key with `gvds cache keygen`, and copy it to each.\n"
    "  # multicast = { key_file = \"cache.key\"; group = \"239.255.71.68\"; };\n"
    "};\n";

static void add_quoted(struct gvds_buffer *out, const char *text)
{
    gvds_buffer_add_char(out, '"');
    for (; *text; text++) {
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
            gvds_buffer_format(out, "\\x%02x", (unsigned)*text);
        else
            gvds_buffer_add_char(out, *text);
    }
    gvds_buffer_add_char(out, '"');
}

static void compose_config(struct gvds_buffer *out, const struct gvds_arguments *arguments)
{
    gvds_buffer_add_string(out, config_start);
    GVDS_EACH(source, arguments->sources) {
        gvds_buffer_add_string(out, "  { name = ");
        add_quoted(out, source->name);
        gvds_buffer_add_string(out, "; url = ");
        add_quoted(out, source->url);
        gvds_buffer_add_string(out, "; },\n");
    }
    gvds_buffer_add_string(out, "  { name = \"" EMBEDDED_SOURCE
                                "\"; url = \"sqlite:local.db\"; }\n);\n\n"
                                "# Where names are looked up first, and where tables are created.\n"
                                "default_source = ");
    add_quoted(out, arguments->default_source ? arguments->default_source : EMBEDDED_SOURCE);
    gvds_buffer_format(out, ";\n\n%s", config_end);
}

/* `flags` is O_EXCL or O_APPEND. A new file is private unless it `is_shared`. Sets errno. */
static bool put_text(const char *path, int flags, bool is_shared, const char *text)
{
    int file = path && text ? open(path, O_WRONLY | O_CREAT | flags, is_shared ? 0644 : 0600) : -1;
    if (file < 0)
        return false;
    bool is_written = dprintf(file, "%s", text) >= 0;
    return close(file) == 0 && is_written;
}

void gvds_make_parents(struct gvds_arena *arena, const char *path)
{
    char *copy = gvds_arena_string(arena, path);
    for (char *slash = copy; slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(copy, 0700);
        *slash = '/';
    }
}

/* A file that would be refused is not left behind, since the next run would keep it. */
static bool keep_if_valid(const char *path)
{
    struct gvds_call call = {0};
    struct gvds_session *session = gvds_session_open(&(struct gvds_options){.config = path}, &call);
    if (session)
        gvds_session_close(session);
    else
        unlink(path);
    return gvds_report_diag(&call.diag, "", session);
}

static bool make_config(struct gvds_arguments *arguments, const char *path)
{
    struct gvds_arena *arena = &arguments->arena;
    if (gvds_path_exists(path)) {
        if (arguments->sources.count || arguments->default_source)
            return gvds_report("error: %s exists, and is never overwritten: edit it instead", path);
        printf("Kept the configuration %s\n", path);
        return true;
    }
    gvds_make_parents(arena, path);
    struct gvds_buffer text = {0};
    compose_config(&text, arguments);
    bool is_written = put_text(path, O_EXCL, false, gvds_buffer_string(&text)) ||
                      gvds_report("error: cannot write %s: %s", path, strerror(errno));
    gvds_buffer_free(&text);
    if (!is_written || !keep_if_valid(path))
        return false;
    printf("Wrote the configuration %s\n", path);
    const char *folder = gvds_path_folder(arena, path);
    return put_text(folder ? gvds_path_resolve(arena, folder, "local.db") : NULL, O_APPEND, false,
                    "") ||
           gvds_report("error: cannot create local.db beside %s: %s", path, strerror(errno));
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* How a DSN should name the driver: by its path, unless the name can be made to mean this build. */
static const char *register_driver(struct gvds_arena *arena, const char *library)
{
    char known[INI_TEXT_BYTES], folder[FILENAME_MAX + 1] = "", name[FILENAME_MAX + 1] = "";
    if (SQLGetPrivateProfileString(DRIVER_NAME, "Driver", "", known, sizeof known, "odbcinst.ini") >
        0)
        return is_same_file(known, library) ? DRIVER_NAME : library;
    const char *path = gvds_arena_format(arena, "%s/%s", odbcinst_system_file_path(folder),
                                         odbcinst_system_file_name(name));
    const char *section = gvds_arena_format(
        arena, "\n[" DRIVER_NAME "]\nDescription = Many databases as one\nDriver = %s\n", library);
    if (!put_text(path, O_APPEND, true, section))
        return library;
    printf("Registered the driver " DRIVER_NAME " in %s\n", path);
    return DRIVER_NAME;
}

static bool make_dsn(struct gvds_arguments *arguments, const char *dsn, const char *config)
{
    struct gvds_arena *arena = &arguments->arena;
    const char *home = gvds_module_home(arena);
    const char *library = home ? gvds_path_resolve(arena, home, "libgvdsodbc.so") : NULL;
    if (!library || !gvds_path_exists(library))
        return gvds_report("error: libgvdsodbc.so is not beside libgvds.so: build the driver too");
    char path[FILENAME_MAX + 1] = "";
    _odbcinst_UserINI(path, false);
    const char *driver = register_driver(arena, library);
    const char *section =
        gvds_arena_format(arena, "\n[%s]\nDriver = %s\nConfig = %s\n%s", dsn, driver, config,
                          arguments->read_only ? "ReadOnly = yes\n" : "");
    if (!put_text(path, O_APPEND, false, section))
        return gvds_report("error: cannot write %s: %s", path, strerror(errno));
    printf("Added the DSN %s to %s\n", dsn, path);
    return true;
}

bool gvds_command_init(struct gvds_arguments *arguments)
{
    struct gvds_arena *arena = &arguments->arena;
    const char *dsn = arguments->dsn ? arguments->dsn : DEFAULT_DSN;
    const char *config = arguments->config ? arguments->config : gvds_default_config(arena);
    if (!config || !(config = gvds_path_resolve(arena, NULL, config)))
        return gvds_report("error: cannot tell where the configuration goes: give --config FILE");
    if (!SQLValidDSN(dsn) || strpbrk(dsn, "\r\n"))
        return gvds_report("error: \"%s\" cannot name a DSN: use at most %d letters and digits",
                           dsn, SQL_MAX_DSN_LENGTH);
    if (strpbrk(config, "\r\n") || strlen(config) + sizeof "Config = \n" > INI_TEXT_BYTES)
        return gvds_report("error: a DSN cannot hold the path %s: choose a plainer one", config);

    char known[INI_TEXT_BYTES];
    bool has_dsn = SQLGetPrivateProfileString(dsn, NULL, "", known, sizeof known, "odbc.ini") > 0;
    SQLGetPrivateProfileString(dsn, "Config", "", known, sizeof known, "odbc.ini");
    if (has_dsn && strcmp(known, config) != 0 && !is_same_file(known, config))
        return gvds_report(
            "error: the DSN %s exists, and does not use %s: name a new one with --dsn", dsn,
            config);
    if (!make_config(arguments, config) || (!has_dsn && !make_dsn(arguments, dsn, config)))
        return false;
    if (has_dsn)
        printf("Kept the DSN %s\n", dsn);
    printf("Add your sources to the configuration, then try:\n"
           "  gvds check --dsn '%s'\n  gvds sql --dsn '%s'\n  isql -v '%s'\n",
           dsn, dsn, dsn);
    return true;
}
