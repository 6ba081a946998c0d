/*
 * A read's path is its server, its table, its columns in rising order, and a group for the set of
 * columns that its region bounds. A group has an axis for each of those, and every read of the
 * group has a twig on every axis for each of its ranges there. So any one axis finds all that a
 * write can meet. An id of 0 stands for any server, table or column.
 */
#include "cache/index.h"

#include "cache/flat.h"
#include "cache/heap.h"

enum level {
    SERVER,
    TABLE,
    COLUMN,
    GROUP,
    AXIS, /* plus the family */
};

enum {
    MAX_PATH_COLUMNS = 24, /* a read of more is filed under "any column" */
    FIRST_PATIENCE = 8,
};

/* Its twig lies in its parent's tree, at the position of its id and its level. */
struct node {
    struct gvds_block block;
    struct gvds_twig twig;
    gvds_ref children;
};

static const struct gvds_span everywhere = {{0, 0}, {UINT64_MAX, UINT64_MAX}};

static struct node *node_of(struct gvds_twig *twig)
{
    return GVDS_CONTAINER(twig, struct node, twig);
}

/* A NULL node is the root. */
static gvds_ref *children_of(struct gvds_segment *segment, struct node *node)
{
    return node ? &node->children : &segment->contents.servers;
}

static void attach(struct gvds_segment *segment, struct node *holder, struct gvds_twig *twig)
{
    twig->holder = holder ? gvds_ref_of(segment, holder) : 0;
    gvds_tree_add(segment, children_of(segment, holder), twig);
}

/* Returns the node that held it. */
static struct node *detach(struct gvds_segment *segment, struct gvds_twig *twig)
{
    struct node *holder = twig->holder ? gvds_at(segment, twig->holder) : NULL;
    gvds_tree_remove(segment, children_of(segment, holder), twig);
    return holder;
}

static void prune(struct gvds_cache *cache, struct node *node)
{
    while (node && !node->children) {
        struct node *parent = detach(cache->segment, &node->twig);
        gvds_heap_free(cache, &node->block);
        node = parent;
    }
}

/* Steps to a child, making it if need be. On failure, prunes the path that led here. */
static bool descend(struct gvds_cache *cache, struct node **node, uint64_t id, uint64_t level)
{
    struct gvds_segment *segment = cache->segment;
    struct gvds_position position = {id, level};
    struct gvds_twig *twig = gvds_tree_find(segment, *children_of(segment, *node), position);
    if (twig) {
        *node = node_of(twig);
        return true;
    }
    unsigned order = gvds_heap_order(sizeof(struct node));
    struct node *child = (struct node *)gvds_heap_take(cache, order, order);
    if (!child) {
        prune(cache, *node);
        return false;
    }
    child->children = 0;
    child->twig.span = (struct gvds_span){position, position};
    attach(segment, *node, &child->twig);
    *node = child;
    return true;
}

/* Values that tie, such as texts that begin alike, are kept apart by their hashes. */
static struct gvds_span span_of(const struct gvds_range *range)
{
    return (struct gvds_span){{range->low, range->point},
                              {range->high, range->point ? range->point : UINT64_MAX}};
}

/* A region that bounds nothing has one axis, and an axis with no range has one twig. */
static struct gvds_region axes_of(const struct gvds_footprint *read)
{
    static struct gvds_column_ranges unbounded;
    return read->region.count ? read->region : (struct gvds_region){&unbounded, 1, 0};
}

static size_t twigs_on(const struct gvds_column_ranges *axis)
{
    return axis->ranges.count ? axis->ranges.count : 1;
}

size_t gvds_index_twig_count(const uint64_t *words, size_t word_count)
{
    struct gvds_flat_reader reader;
    size_t count = 0;
    gvds_flat_start(&reader, words, word_count);
    while (gvds_flat_next(&reader)) {
        struct gvds_region axes = axes_of(&reader.footprint);
        GVDS_EACH(axis, axes)
            count += twigs_on(axis);
    }
    return count;
}

static struct node *group_for(struct gvds_cache *cache, const struct gvds_footprint *read)
{
    struct node *node = NULL;
    bool has_any_column = read->has_all_columns || read->columns.count > MAX_PATH_COLUMNS;
    bool ok = descend(cache, &node, read->server, SERVER) &&
              descend(cache, &node, read->table, TABLE) &&
              (!has_any_column || descend(cache, &node, 0, COLUMN));
    for (size_t i = 0; ok && !has_any_column && i < read->columns.count; i++)
        ok = descend(cache, &node, read->columns.items[i], COLUMN);
    uint64_t id = 0;
    GVDS_EACH(axis, read->region)
        id += gvds_scramble(gvds_scramble(axis->column) + axis->family + 1);
    return ok && descend(cache, &node, id, GROUP) ? node : NULL;
}

/* Moves `twig` past those that it attaches. */
static bool add_read(struct gvds_cache *cache, const struct gvds_footprint *read, gvds_ref entry,
                     struct gvds_twig **twig)
{
    struct node *group = group_for(cache, read);
    struct gvds_region axes = axes_of(read);
    GVDS_EACH(axis, axes) {
        struct node *node = group;
        if (!group || !descend(cache, &node, axis->column, (uint64_t)AXIS + axis->family))
            return false;
        for (size_t i = 0; i < twigs_on(axis); i++, ++*twig) {
            (*twig)->span = axis->ranges.count ? span_of(&axis->ranges.items[i]) : everywhere;
            (*twig)->entry = entry;
            attach(cache->segment, node, *twig);
        }
    }
    return true;
}

void gvds_index_visit(struct gvds_cache *cache, const uint64_t *words, size_t word_count)
{
    struct gvds_flat_reader reader;
    gvds_flat_start(&reader, words, word_count);
    while (gvds_flat_next(&reader)) {
        const struct gvds_column_ranges *axis = reader.footprint.region.items;
        bool is_bounded = reader.footprint.region.count && axis->ranges.count;
        struct node *node = is_bounded ? group_for(cache, &reader.footprint) : NULL;
        if (!node || !descend(cache, &node, axis->column, (uint64_t)AXIS + axis->family))
            continue;
        /* Volatile, since the walk matters and its result does not. */
        struct gvds_twig *volatile found =
            gvds_tree_find(cache->segment, node->children, span_of(axis->ranges.items).low);
        (void)found;
        prune(cache, node);
    }
}

static void remove_twigs(struct gvds_cache *cache, struct gvds_twig *twig, struct gvds_twig *end)
{
    for (; twig < end; twig++)
        prune(cache, detach(cache->segment, twig));
}

bool gvds_index_add(struct gvds_cache *cache, struct gvds_cached *entry)
{
    struct gvds_twig *twig = gvds_cached_twigs(entry);
    struct gvds_flat_reader reader;
    gvds_flat_start(&reader, gvds_cached_words(entry), entry->word_count);
    while (gvds_flat_next(&reader))
        if (!add_read(cache, &reader.footprint, gvds_ref_of(cache->segment, entry), &twig)) {
            remove_twigs(cache, gvds_cached_twigs(entry), twig);
            return false;
        }
    return true;
}

void gvds_index_remove(struct gvds_cache *cache, struct gvds_cached *entry)
{
    remove_twigs(cache, gvds_cached_twigs(entry), gvds_cached_twigs(entry) + entry->twig_count);
}

struct search {
    struct gvds_segment *segment;
    struct gvds_footprint write;
    bool has_met_column; /* on the path so far */
    size_t patience;     /* with entries that turn out not to be met */
    gvds_ref doomed;
};

static bool visit_entry(struct gvds_twig *twig, void *context)
{
    struct search *search = context;
    struct gvds_cached *entry = gvds_at(search->segment, twig->entry);
    if (entry->is_doomed)
        return true;
    if (!gvds_flat_meets(gvds_cached_words(entry), entry->word_count,
                         (struct gvds_footprints){&search->write, 1, 0}))
        return --search->patience;
    entry->is_doomed = true;
    entry->next_doomed = search->doomed;
    search->doomed = twig->entry;
    return true;
}

static bool search_axis(struct search *search, struct node *axis,
                        const struct gvds_column_ranges *bounds)
{
    GVDS_EACH(range, bounds->ranges) {
        struct gvds_span span = span_of(range);
        if (!gvds_tree_search(search->segment, axis->children, &span, visit_entry, search))
            return false;
    }
    return true;
}

/*
 * With `tenant = 1 and id = 2`, one axis is far better than the other, and nothing says which. So
 * they take turns, with more patience each round, until one gets to its end.
 */
static void search_group(struct search *search, struct node *group)
{
    bool shares_axis = true;
    for (size_t patience = FIRST_PATIENCE; shares_axis; patience *= 4) {
        shares_axis = false;
        GVDS_EACH(bounds, search->write.region) {
            struct gvds_position position = {bounds->column, (uint64_t)AXIS + bounds->family};
            struct gvds_twig *axis = gvds_tree_find(search->segment, group->children, position);
            search->patience = patience;
            if (axis && search_axis(search, node_of(axis), bounds))
                return;
            shares_axis = shares_axis || axis;
        }
    }
    struct node *any_axis = node_of(gvds_at(search->segment, group->children));
    search->patience = SIZE_MAX;
    gvds_tree_search(search->segment, any_axis->children, &everywhere, visit_entry, search);
}

static bool writes_column(const struct gvds_footprint *write, uint64_t id)
{
    GVDS_EACH(column, write->columns)
        if (*column >= id)
            return *column == id;
    return false;
}

static gvds_twig_visitor visit_node;

/* Visits the children with this id and those for any, or all if `id` is 0. */
static void visit_children(struct search *search, gvds_ref children, uint64_t id)
{
    struct gvds_span named = {{id, 0}, {id, UINT64_MAX}}, any = {{0, 0}, {0, UINT64_MAX}};
    gvds_tree_search(search->segment, children, id ? &named : &everywhere, visit_node, search);
    if (id)
        gvds_tree_search(search->segment, children, &any, visit_node, search);
}

static bool visit_node(struct gvds_twig *twig, void *context)
{
    struct search *search = context;
    uint64_t id = twig->span.low.major, level = twig->span.low.minor;
    bool had_met_column = search->has_met_column;
    if (level == COLUMN && (!id || writes_column(&search->write, id)))
        search->has_met_column = true;
    if (level != GROUP)
        visit_children(search, node_of(twig)->children, level == SERVER ? search->write.table : 0);
    else if (search->has_met_column)
        search_group(search, node_of(twig));
    search->has_met_column = had_met_column;
    return true;
}

gvds_ref gvds_index_doom(struct gvds_cache *cache, const struct gvds_footprint *write)
{
    struct search search = {cache->segment, *write,
                            .has_met_column = write->has_all_columns || !write->table};
    if (!write->table)
        search.write.region.count = 0;
    visit_children(&search, cache->segment->contents.servers, write->server);
    return search.doomed;
}
