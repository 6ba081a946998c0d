/*
 * Metadata in the shared cache, so that a new process need not fetch what another has. It is read
 * only by a process that holds nothing yet: one whose own copy has expired asks the source.
 */
#pragma once

#include "core/catalog/source.h"

void gvds_notes_put_listing(struct gvds_source *source, const struct gvds_listing *listing);
void gvds_notes_put_table(struct gvds_source *source, const struct gvds_known_table *known,
                          const struct gvds_table *table);
/* Each stores what it finds in the endpoint's metadata and returns a reference, or else NULL. */
struct gvds_listing *gvds_notes_take_listing(struct gvds_source *source);
struct gvds_known_table *gvds_notes_take_table(struct gvds_source *source,
                                               const struct gvds_entry *entry);
