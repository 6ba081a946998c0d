/* Paths, whole files, and scratch files. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/buffer.h"

/* Why the last call below failed, in the system's words. */
const char *gvds_file_error(void);

/* `path` itself if it is absolute, or else under `folder`; NULL stands for the current folder. */
const char *gvds_path_resolve(struct gvds_arena *arena, const char *folder, const char *path);
bool gvds_path_exists(const char *path);
/* The folder of an absolute path. */
const char *gvds_path_folder(struct gvds_arena *arena, const char *path);

/* Appends the file's bytes. Fails if there are more than `max_bytes`. */
bool gvds_file_read_all(const char *path, size_t max_bytes, struct gvds_buffer *contents);

/* A file with no name, which only this process can read and which goes when it is closed. */
typedef int gvds_scratch;
bool gvds_scratch_open(gvds_scratch *file);
bool gvds_scratch_write(gvds_scratch file, uint64_t offset, const char *bytes, size_t size);
bool gvds_scratch_read(gvds_scratch file, uint64_t offset, char *bytes, size_t size);
void gvds_scratch_close(gvds_scratch file);
