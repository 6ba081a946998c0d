#include "core/catalog/config_file.h"

#include <inttypes.h>
#include <libconfig.h>
#include <stddef.h>

#include "base/expr/cast.h"
#include "base/os/file.h"

enum {
    MAX_FILE_BYTES = 4 << 20,
    MAX_KEYS = 16,
};

struct reader {
    const char *path, *folder;
    struct gvds_arena *arena;
    struct gvds_diag *diag;
};

struct key;
/* Reads one setting into `field`. */
typedef bool key_reader(struct reader *reader, const config_setting_t *setting,
                        const struct key *key, void *field);

struct key {
    const char *name; /* NULL ends a table */
    key_reader *read;
    size_t offset;
    int64_t least, most;
    const struct key *nested;
};

__attribute__((format(printf, 3, 4))) static bool
fail_at(struct reader *reader, const config_setting_t *setting, const char *format, ...)
{
    struct gvds_buffer message = {0};
    va_list args;
    va_start(args, format);
    gvds_buffer_vformat(&message, format, args);
    va_end(args);
    const char *included = config_setting_source_file(setting);
    if (gvds_buffer_string(&message))
        gvds_fail(reader->diag, GVDS_STATE_CANNOT_CONNECT, "%s, line %u: %s",
                  included ? included : reader->path, config_setting_source_line(setting),
                  message.bytes);
    gvds_buffer_free(&message);
    return false;
}

static bool read_text(struct reader *reader, const config_setting_t *setting, const struct key *key,
                      void *field)
{
    const char *text = config_setting_get_string(setting);
    if (!text)
        return fail_at(reader, setting, "%s must be text in double quotes", key->name);
    if (!gvds_utf8_is_valid(text, strlen(text)))
        return fail_at(reader, setting, "%s is not UTF-8; save the file as UTF-8", key->name);
    return (*(const char **)field = gvds_arena_string(reader->arena, text));
}

static bool read_collation(struct reader *reader, const config_setting_t *setting,
                           const struct key *key, void *field)
{
    const char **collation = field;
    return read_text(reader, setting, key, field) &&
           (gvds_name_equal(*collation, "source") || gvds_name_equal(*collation, "C") ||
            fail_at(reader, setting, "collation must be \"C\" or \"source\""));
}

static bool read_number(struct reader *reader, const config_setting_t *setting,
                        const struct key *key, void *field)
{
    int type = config_setting_type(setting);
    int64_t number = config_setting_get_int64(setting);
    if ((type != CONFIG_TYPE_INT && type != CONFIG_TYPE_INT64) || number < key->least ||
        number > key->most)
        return fail_at(reader, setting,
                       "%s must be a whole number from %" PRId64 " to %" PRId64 ", without quotes",
                       key->name, key->least, key->most);
    *(int64_t *)field = number;
    return true;
}

static bool fail_unknown(struct reader *reader, const config_setting_t *setting,
                         const struct key *keys)
{
    const char *names[MAX_KEYS], *name = config_setting_name(setting);
    size_t count = 0;
    for (; keys[count].name; count++)
        names[count] = keys[count].name;
    return fail_at(reader, setting, "unknown key \"%s\"; did you mean \"%s\"?", name,
                   gvds_name_nearest(name, names, count));
}

static bool read_group(struct reader *reader, const config_setting_t *group, const struct key *keys,
                       void *object)
{
    for (int i = 0; i < config_setting_length(group); i++) {
        const config_setting_t *setting = config_setting_get_elem(group, (unsigned)i);
        const struct key *key = keys;
        while (key->name && strcmp(key->name, config_setting_name(setting)) != 0)
            key++;
        if (!key->name)
            return fail_unknown(reader, setting, keys);
        if (!key->read(reader, setting, key, (char *)object + key->offset))
            return false;
    }
    return true;
}

#define SOURCE_KEY(key, ...)                                                                       \
    {                                                                                              \
#key, .offset = offsetof(struct gvds_source_config, key), __VA_ARGS__                      \
    }
static const struct key source_keys[] = {
    SOURCE_KEY(name, .read = read_text),
    SOURCE_KEY(url, .read = read_text),
    SOURCE_KEY(user, .read = read_text),
    SOURCE_KEY(password, .read = read_text),
    SOURCE_KEY(password_env, .read = read_text),
    SOURCE_KEY(collation, .read = read_collation),
    SOURCE_KEY(sample_size, .read = read_number, .least = 1, .most = 1000000),
    SOURCE_KEY(max_staleness_ms, .read = read_number, .least = 0, .most = INT32_MAX),
    {0},
};

static bool read_source(struct reader *reader, const config_setting_t *group,
                        struct gvds_config *config)
{
    struct gvds_source_config source = gvds_config_new_source(reader->folder);
    if (!config_setting_is_group(group))
        return fail_at(reader, group, "a source is a group: { name = \"...\"; url = \"...\"; }");
    if (!read_group(reader, group, source_keys, &source))
        return false;
    if (!source.name || !source.url)
        return fail_at(reader, group, "this source has no %s", source.name ? "url" : "name");
    if (source.password && source.password_env)
        return fail_at(reader, group, "give password or password_env, not both");
    GVDS_EACH(other, config->sources)
        if (gvds_name_equal(other->name, source.name))
            return fail_at(reader, group, "two sources are named \"%s\"", source.name);
    return GVDS_APPEND(reader->arena, config->sources, source);
}

static bool read_sources(struct reader *reader, const config_setting_t *list, const struct key *key,
                         void *config)
{
    if (!config_setting_is_list(list))
        return fail_at(reader, list, "%s must be a list: ( { ... }, { ... } )", key->name);
    for (int i = 0; i < config_setting_length(list); i++)
        if (!read_source(reader, config_setting_get_elem(list, (unsigned)i), config))
            return false;
    return true;
}

static bool refuse(struct reader *reader, const config_setting_t *setting, const struct key *key,
                   void *field)
{
    (void)field;
    return fail_at(reader, setting, "%s is not supported in this version", key->name);
}

static bool read_path(struct reader *reader, const config_setting_t *setting, const struct key *key,
                      void *field)
{
    const char **path = field;
    return read_text(reader, setting, key, field) &&
           (*path = gvds_path_resolve(reader->arena, reader->folder, *path));
}

static bool read_invalidation(struct reader *reader, const config_setting_t *setting,
                              const struct key *key, void *field)
{
    const char *word = "";
    if (!read_text(reader, setting, key, &word))
        return false;
    *(bool *)field = gvds_name_equal(word, "table");
    return *(bool *)field || gvds_name_equal(word, "narrow") ||
           fail_at(reader, setting, "invalidation must be \"narrow\" or \"table\"");
}

static bool read_nested(struct reader *reader, const config_setting_t *group, const struct key *key,
                        void *field)
{
    return config_setting_is_group(group)
               ? read_group(reader, group, key->nested, field)
               : fail_at(reader, group, "%s must be a group: { ... }", key->name);
}

static bool read_peers(struct reader *reader, const config_setting_t *group, const struct key *key,
                       void *field)
{
    const struct gvds_peer_settings *peers = field;
    return read_nested(reader, group, key, field) &&
           ((peers->key_file && (peers->group || peers->relay_url)) ||
            fail_at(reader, group,
                    "multicast needs key_file (see gvds cache keygen), and group or relay"));
}

#define PEER_FIELD(field) .offset = offsetof(struct gvds_peer_settings, field)
static const struct key peer_keys[] = {
    {"key_file", read_path, PEER_FIELD(key_file)},
    {"group", read_text, PEER_FIELD(group)},
    {"interface", read_text, PEER_FIELD(interface)},
    {"relay", read_text, PEER_FIELD(relay_url)},
    {"port", read_number, PEER_FIELD(port), .least = 1, .most = UINT16_MAX},
    {"ttl", read_number, PEER_FIELD(ttl), .least = 1, .most = UINT8_MAX},
    {"heartbeat_ms", read_number, PEER_FIELD(heartbeat_ms), .least = 10, .most = 60000},
    {0},
};

#define FIELD(field) .offset = offsetof(struct gvds_config, field)
static const struct key cache_keys[] = {
    {"name", read_text, FIELD(cache.name)},
    {"size_mb", read_number, FIELD(cache.size_mb), .least = 0, .most = 1 << 20},
    {"period_ms", read_number, FIELD(cache.period_ms), .least = 1, .most = INT32_MAX},
    {"invalidation", read_invalidation, FIELD(invalidates_tables)},
    {"multicast", read_peers, FIELD(cache.peers), .nested = peer_keys},
    {0},
};

#define TOP_KEY(key, ...)                                                                          \
    {                                                                                              \
#key, .offset = offsetof(struct gvds_config, key), __VA_ARGS__                             \
    }
static const struct key top_keys[] = {
    {"sources", .read = read_sources},
    {"cache", read_nested, .nested = cache_keys},
    {"sharded_tables", .read = refuse},
    TOP_KEY(default_source, .read = read_text),
    TOP_KEY(connect_timeout_ms, .read = read_number, .least = 1, .most = INT32_MAX),
    TOP_KEY(metadata_lease_ms, .read = read_number, .least = 0, .most = INT32_MAX),
    TOP_KEY(memory_limit_mb, .read = read_number, .least = 1, .most = 1 << 20),
    TOP_KEY(pending_writes_mb, .read = read_number, .least = 1, .most = 1 << 20),
    TOP_KEY(long_text_chars, .read = read_number, .least = 255, .most = 1 << 28),
    {0},
};

static bool read_contents(struct reader *reader, struct gvds_buffer *contents,
                          struct gvds_config *config)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (memchr(contents->bytes, '\0', contents->size))
        return gvds_fail(reader->diag, GVDS_STATE_CANNOT_CONNECT,
                         "%s is not UTF-8 text (perhaps UTF-16); save it as UTF-8", reader->path);
    gvds_buffer_add_char(contents, '\n'); /* libconfig needs one after a last comment */
    const char *text = gvds_buffer_string(contents);
    if (!text)
        return false;
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);

    config_t file;
    config_init(&file);
    config_set_include_dir(&file, reader->folder);
    bool ok = config_read_string(&file, text)
                  ? read_group(reader, config_root_setting(&file), top_keys, config)
                  : gvds_fail(reader->diag, GVDS_STATE_CANNOT_CONNECT,
                              "%s, line %d: %s; text takes straight double quotes, and a comma "
                              "stands only between two sources",
                              config_error_file(&file) ? config_error_file(&file) : reader->path,
                              config_error_line(&file), config_error_text(&file));
    config_destroy(&file);
    return ok;
}

bool gvds_config_read_file(struct gvds_config *config, const char *path, struct gvds_arena *arena,
                           struct gvds_diag *diag)
{
    struct reader reader = {gvds_path_resolve(arena, NULL, path), NULL, arena, diag};
    reader.folder = reader.path ? gvds_path_folder(arena, reader.path) : NULL;
    if (!reader.folder)
        return false;
    struct gvds_buffer contents = {0};
    bool ok =
        gvds_file_read_all(reader.path, MAX_FILE_BYTES, &contents)
            ? read_contents(&reader, &contents, config)
            : gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "cannot read the configuration %s: %s",
                        reader.path, gvds_file_error());
    gvds_buffer_free(&contents);
    return ok;
}
