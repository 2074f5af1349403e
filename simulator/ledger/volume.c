#include "ledger/volume.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "ledger/pages.h"

#define MIB 0x1p20
#define BLOCK_BYTES 512.0 /* Of st_blocks. */
/* A pod's rows take less than this in the file, and change less than that in the log. */
#define POD_FILE_BYTES 4096
#define POD_LOG_BYTES 8192

static double within(double value, double least, double most)
{
    return fmin(fmax(value, least), most);
}

/* What the file leaves for the write-ahead log. */
static double reserve_bytes(double capacity_bytes)
{
    return within(capacity_bytes / 16, 3 * MIB, 1024 * MIB);
}

static double spare_bytes(double file_bytes)
{
    return within(file_bytes / 64, MIB, 64 * MIB);
}

static double log_bytes(const char *path)
{
    char *log = must_format("%s-wal", path);
    struct stat status;
    double bytes = stat(log, &status) == 0 ? (double)status.st_size : 0;
    free(log);
    return bytes;
}

/* Infinite where the file system does not say. */
static double free_bytes(int fd)
{
    struct statvfs disk;
    bool known = fstatvfs(fd, &disk) == 0 && disk.f_blocks > 0;
    return known ? (double)disk.f_bavail * (double)disk.f_frsize : INFINITY;
}

static double held_bytes(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? (double)status.st_blocks * BLOCK_BYTES : 0;
}

void volume_hold_spare(int fd, double file_bytes)
{
    struct stat status;
    double spare = spare_bytes(file_bytes);
    if (fstat(fd, &status) == 0 && held_bytes(fd) < file_bytes + spare / 2)
        (void)!fallocate(fd, FALLOC_FL_KEEP_SIZE, status.st_size,
                         (off_t)(fmax(file_bytes - (double)status.st_size, 0) + spare));
}

void volume_release_spare(int fd)
{
    struct stat status;
    if (fstat(fd, &status) == 0)
        (void)!ftruncate(fd, status.st_size);
}

void volume_measure(volume *v, database *ledger, int fd)
{
    double page_bytes = v->page_bytes =
        database_number(ledger, database_select(ledger, "PRAGMA page_size"));
    v->file_bytes =
        page_bytes * database_number(ledger, database_select(ledger, "PRAGMA page_count"));
    v->used_bytes =
        v->file_bytes -
        page_bytes * database_number(ledger, database_select(ledger, "PRAGMA freelist_count"));
    double capacity = INFINITY, log_room = INFINITY;
    if (fd >= 0) {
        if (free_bytes(fd) > 2 * spare_bytes(v->file_bytes))
            volume_hold_spare(fd, v->file_bytes);
        double held = held_bytes(fd), others = log_bytes(ledger->path) + free_bytes(fd);
        capacity = fmin(v->stated_bytes, held + others);
        log_room = others - fmax(v->file_bytes - held, 0);
    }
    double reserve = reserve_bytes(capacity);
    v->log_room_bytes = within(log_room, 0, reserve * 2 / 3);
    v->batch_rows = (int)within(v->log_room_bytes / 4 / POD_LOG_BYTES, 16, 4000);
    /* A file that is too large only stops growing. Were it to shrink, whatever else goes on
     * filling the disk would cost its detail. */
    v->limit_bytes =
        fmax(capacity - reserve, v->file_bytes) - v->batch_rows * (double)POD_FILE_BYTES;
}

void volume_state_size(volume *v, double bytes)
{
    if (v->file_bytes <= bytes)
        v->stated_bytes = bytes;
    else
        fprintf(stderr,
                "sunward: the ledger has %.1f MB, more than the %.1f MB of --volume-size, so the "
                "disk's free space counts instead; state the volume's true size\n",
                v->file_bytes / 1e6, bytes / 1e6);
}

typedef struct {
    int fd;
    int64_t whole_bytes; /* Of the file's whole pages. */
    unsigned char *tail;
    size_t tail_bytes, tail_capacity;
} folding;

/* What goes into the file here is what a checkpoint would write. */
static bool fold_page(void *context, const unsigned char *page, size_t size, int64_t offset)
{
    folding *f = context;
    f->whole_bytes -= f->whole_bytes % (int64_t)size;
    if (offset < f->whole_bytes) {
        unsigned char present[PAGE_BYTES_MAX];
        return (pread(f->fd, present, size, offset) == (ssize_t)size &&
                memcmp(present, page, size) == 0) ||
               pwrite(f->fd, page, size, offset) == (ssize_t)size;
    }
    size_t at = (size_t)(offset - f->whole_bytes);
    f->tail = must_grow(f->tail, &f->tail_capacity, at + size, 1);
    memset(f->tail + f->tail_bytes, 0, at - f->tail_bytes);
    memcpy(f->tail + at, page, size);
    f->tail_bytes = at + size;
    return true;
}

/* From the log's truncation until the sync, the last pages are only in memory. */
static bool swap_log_for_tail(const char *path, const folding *f)
{
    sigset_t all, before;
    sigfillset(&all);
    char *log = must_format("%s-wal", path);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool ok = fsync(f->fd) == 0 && truncate(log, 0) == 0;
    /* A file system may take a moment to free the blocks. */
    for (int tries = 100;
         ok && pwrite(f->fd, f->tail, f->tail_bytes, f->whole_bytes) != (ssize_t)f->tail_bytes;
         usleep(100000))
        ok = --tries > 0;
    ok = ok && fsync(f->fd) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(log);
    return ok;
}

static bool is_stuck(const char *path)
{
    database db;
    database_open(&db, path, SQLITE_OPEN_READWRITE);
    database_script(&db, "PRAGMA wal_checkpoint");
    bool stuck = db.error == SQLITE_FULL;
    database_close(&db);
    return stuck;
}

bool volume_free_stuck_log(const char *path, int fd, failure *why)
{
    struct stat status;
    if (log_bytes(path) == 0 || !is_stuck(path) || fstat(fd, &status) != 0)
        return true;
    folding f = {fd, status.st_size};
    database db;
    database_open(&db, path, SQLITE_OPEN_READWRITE);
    sqlite3_db_config(db.handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    database_script(&db, "PRAGMA locking_mode = EXCLUSIVE; BEGIN; SELECT 1 FROM run");
    bool ok = database_ok(&db, why) &&
              ((pages_visit(&db, fold_page, &f) && swap_log_for_tail(path, &f)) ||
               fail_system(why, "%s: the disk is full, and the log cannot be emptied: %s", path,
                           strerror(errno)));
    database_close(&db);
    free(f.tail);
    return ok;
}
