/* Key look-ups straight on each store's client library: the least that a driver could do. */
#include <curl/curl.h>
#include <hiredis.h>
#include <mongoc/mongoc.h>
#include <yajl_tree.h>

#include "bench/client.h"

static int64_t name_checksum(const char *name)
{
    if (!name || !*name)
        die("a look-up found no name");
    size_t length = strlen(name);
    return text_checksum(length, name[length - 1]);
}

static int64_t redis_look_up(void *redis, const struct plan *plan, int64_t number)
{
    redisReply *reply = redisCommand(redis, "GET %lld", (long long)scattered_key(plan, number));
    int64_t checksum =
        name_checksum(reply && reply->type == REDIS_REPLY_STRING ? reply->str : NULL);
    freeReplyObject(reply);
    return checksum;
}

static void run_redis(const struct plan *plan, const char *port, const char *password)
{
    redisContext *redis = redisConnect("127.0.0.1", (int)strtol(port, NULL, 10));
    if (!redis || redis->err)
        die("cannot reach Redis");
    freeReplyObject(redisCommand(redis, "AUTH %s", password));
    measure(redis_look_up, redis, plan);
    redisFree(redis);
}

struct mongodb {
    mongoc_collection_t *collection;
    bson_t *options;
};

static int64_t mongodb_look_up(void *state, const struct plan *plan, int64_t number)
{
    struct mongodb *mongodb = state;
    bson_t filter = BSON_INITIALIZER;
    BSON_APPEND_INT64(&filter, "_id", scattered_key(plan, number));
    mongoc_cursor_t *cursor =
        mongoc_collection_find_with_opts(mongodb->collection, &filter, mongodb->options, NULL);
    const bson_t *document;
    bson_iter_t name;
    bool is_found =
        mongoc_cursor_next(cursor, &document) && bson_iter_init_find(&name, document, "name");
    int64_t checksum = name_checksum(is_found ? bson_iter_utf8(&name, NULL) : NULL);
    mongoc_cursor_destroy(cursor);
    bson_destroy(&filter);
    return checksum;
}

static void run_mongodb(const struct plan *plan, const char *url, const char *collection)
{
    mongoc_init();
    mongoc_client_t *client = mongoc_client_new(url);
    if (!client)
        die("bad MongoDB URL");
    struct mongodb mongodb = {mongoc_client_get_collection(client, "bench", collection),
                              BCON_NEW("projection", "{", "name", BCON_INT32(1), "}")};
    measure(mongodb_look_up, &mongodb, plan);
    bson_destroy(mongodb.options);
    mongoc_collection_destroy(mongodb.collection);
    mongoc_client_destroy(client);
    mongoc_cleanup();
}

struct search {
    CURL *curl;
    const char *url, *index;
    char body[4096];
    size_t size;
};

static size_t receive(const char *bytes, size_t one, size_t size, void *state)
{
    struct search *search = state;
    if (one != 1 || size >= sizeof search->body - search->size)
        return 0;
    memcpy(search->body + search->size, bytes, size);
    search->size += size;
    return size;
}

static int64_t search_look_up(void *state, const struct plan *plan, int64_t number)
{
    struct search *search = state;
    char url[256];
    snprintf(url, sizeof url, "%s/%s/_doc/%" PRId64, search->url, search->index,
             scattered_key(plan, number));
    curl_easy_setopt(search->curl, CURLOPT_URL, url);
    search->size = 0;
    CURLcode code = curl_easy_perform(search->curl);
    if (code != CURLE_OK)
        die(curl_easy_strerror(code));
    search->body[search->size] = '\0';
    yajl_val reply = yajl_tree_parse(search->body, NULL, 0);
    yajl_val name = yajl_tree_get(reply, (const char *[]){"_source", "name", NULL}, yajl_t_string);
    int64_t checksum = name_checksum(YAJL_GET_STRING(name));
    yajl_tree_free(reply);
    return checksum;
}

static void run_search(const struct plan *plan, const char *url, const char *index)
{
    struct search search = {.curl = curl_easy_init(), .url = url, .index = index};
    curl_easy_setopt(search.curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(search.curl, CURLOPT_PROXY, "");
    curl_easy_setopt(search.curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(search.curl, CURLOPT_WRITEDATA, &search);
    measure(search_look_up, &search, plan);
    curl_easy_cleanup(search.curl);
}

int main(int argc, char **argv)
{
    if (argc != 7)
        die("Usage: bare_client TABLE_ROWS WARM_UP COUNT, then one of\n"
            "  redis PORT PASSWORD\n  mongodb URL COLLECTION\n  opensearch URL INDEX");
    struct plan plan = read_plan(argv);
    if (strcmp(argv[4], "redis") == 0)
        run_redis(&plan, argv[5], argv[6]);
    else if (strcmp(argv[4], "mongodb") == 0)
        run_mongodb(&plan, argv[5], argv[6]);
    else
        run_search(&plan, argv[5], argv[6]);
    return EXIT_SUCCESS;
}
