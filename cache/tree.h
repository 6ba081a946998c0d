/* A set of intervals that finds those which overlap another: a treap, by offsets from `base`. */
#pragma once

#include <stdbool.h>

#include "cache/ref.h"

struct gvds_position {
    uint64_t major, minor;
};

/* Closed at both ends. */
struct gvds_span {
    struct gvds_position low, high;
};

struct gvds_twig {
    struct gvds_span span;
    struct gvds_position highest; /* of this twig and all below it */
    gvds_ref sides[2];
    gvds_ref holder, entry; /* the index's own */
};

void gvds_tree_add(void *base, gvds_ref *root, struct gvds_twig *twig);
void gvds_tree_remove(void *base, gvds_ref *root, struct gvds_twig *twig);
/* A twig that starts at this position, or NULL. */
struct gvds_twig *gvds_tree_find(void *base, gvds_ref root, struct gvds_position low);

/* Must not change the tree. Returns false to stop the search, which then returns false too. */
typedef bool gvds_twig_visitor(struct gvds_twig *twig, void *context);
bool gvds_tree_search(void *base, gvds_ref root, const struct gvds_span *span,
                      gvds_twig_visitor *visit, void *context);
