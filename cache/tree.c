#include "cache/tree.h"

static bool is_below(struct gvds_position a, struct gvds_position b)
{
    return a.major != b.major ? a.major < b.major : a.minor < b.minor;
}

/* Twigs that start together are in order of their addresses. */
static int side_for(const struct gvds_twig *twig, const struct gvds_twig *parent)
{
    return is_below(parent->span.low, twig->span.low) ||
           (!is_below(twig->span.low, parent->span.low) && twig > parent);
}

static bool outranks(gvds_ref a, gvds_ref b)
{
    return gvds_scramble(a) > gvds_scramble(b);
}

static void measure(void *base, struct gvds_twig *twig)
{
    twig->highest = twig->span.high;
    for (int side = 0; side < 2; side++) {
        const struct gvds_twig *child = gvds_at(base, twig->sides[side]);
        if (twig->sides[side] && is_below(twig->highest, child->highest))
            twig->highest = child->highest;
    }
}

/* Puts the root's child on this side in its place. */
static void lift(void *base, gvds_ref *root, int side)
{
    struct gvds_twig *parent = gvds_at(base, *root), *child = gvds_at(base, parent->sides[side]);
    parent->sides[side] = child->sides[!side];
    child->sides[!side] = *root;
    *root = gvds_ref_of(base, child);
    child->highest = parent->highest;
    measure(base, parent);
}

void gvds_tree_add(void *base, gvds_ref *root, struct gvds_twig *twig)
{
    if (!*root) {
        twig->sides[0] = twig->sides[1] = 0;
        twig->highest = twig->span.high;
        *root = gvds_ref_of(base, twig);
        return;
    }
    struct gvds_twig *parent = gvds_at(base, *root);
    int side = side_for(twig, parent);
    if (is_below(parent->highest, twig->span.high))
        parent->highest = twig->span.high;
    gvds_tree_add(base, &parent->sides[side], twig);
    if (outranks(parent->sides[side], *root))
        lift(base, root, side);
}

void gvds_tree_remove(void *base, gvds_ref *root, struct gvds_twig *twig)
{
    if (gvds_at(base, *root) == twig) {
        if (!twig->sides[0] || !twig->sides[1]) {
            *root = twig->sides[0] | twig->sides[1];
            return;
        }
        lift(base, root, outranks(twig->sides[1], twig->sides[0]));
    }
    struct gvds_twig *parent = gvds_at(base, *root);
    gvds_tree_remove(base, &parent->sides[side_for(twig, parent)], twig);
    if (!is_below(twig->span.high, parent->highest))
        measure(base, parent);
}

struct gvds_twig *gvds_tree_find(void *base, gvds_ref root, struct gvds_position low)
{
    while (root) {
        struct gvds_twig *twig = gvds_at(base, root);
        if (twig->span.low.major == low.major && twig->span.low.minor == low.minor)
            return twig;
        root = twig->sides[is_below(twig->span.low, low)];
    }
    return NULL;
}

bool gvds_tree_search(void *base, gvds_ref root, const struct gvds_span *span,
                      gvds_twig_visitor *visit, void *context)
{
    while (root) {
        struct gvds_twig *twig = gvds_at(base, root);
        if (is_below(twig->highest, span->low))
            break;
        if (!gvds_tree_search(base, twig->sides[0], span, visit, context))
            return false;
        if (is_below(span->high, twig->span.low))
            break;
        if (!is_below(twig->span.high, span->low) && !visit(twig, context))
            return false;
        root = twig->sides[1];
    }
    return true;
}
