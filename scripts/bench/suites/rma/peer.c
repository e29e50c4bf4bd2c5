#include "measure.h"

static MPI_Win window = MPI_WIN_NULL;
static double *local, *data;
static int length, total, old;

static void close_window(void) {
  if (window == MPI_WIN_NULL) return;
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

// MPI_Finalize deletes the attributes of MPI_COMM_SELF first.
static int close_at_finalize(MPI_Comm comm, int key, void* value, void* extra) {
  close_window();
  return MPI_SUCCESS;
}

static void replace_window(void) {
  if (window == MPI_WIN_NULL) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_at_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  }
  close_window();
}

static void open_window(int count) {
  replace_window();
  length = count;
  total = 0;
  MPI_Win_allocate((count + 8) / 8 * 64, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &local, &window);
  data = realloc(data, count * sizeof(double));
  for (int i = 0; i < count; i++) data[i] = 2.5, local[i] = 0;
  MPI_Win_lock_all(0, window);
}

static void one_double(void) { open_window(1); }
static void one_mebibyte(void) { open_window(1 << 17); }

static bool arrived(void) { return rank == 0 || local[length - 1] == 2.5; }
static bool counted(void) { return rank == 1 || old == total - 1; }

static void put(long count) {
  for (long i = 0; rank == 0 && i < count; i++) {
    MPI_Put(data, length, MPI_DOUBLE, 1, 0, length, MPI_DOUBLE, window);
    MPI_Win_flush(1, window);
  }
}

static void fetch_and_op(long count) {
  const int one = 1;
  for (long i = 0; rank == 0 && i < count; i++) {
    MPI_Fetch_and_op(&one, &old, MPI_INT, 1, 0, MPI_SUM, window);
    MPI_Win_flush(1, window);
  }
  total += count;
}

// MPI's quickest way to pass a value and say so.
static void ping_pong(long count) { bounce(count, data, local, 1, MPI_DOUBLE); }

// The floor for any signal: a store into the other rank's memory, and a spin on one's own.
static volatile int *own_flag, *other_flag;

static void share_flags(void) {
  replace_window();
  MPI_Win_allocate_shared(4096, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &own_flag, &window);
  MPI_Win_lock_all(0, window);
  MPI_Aint bytes;
  int unit;
  MPI_Win_shared_query(window, 1 - rank, &bytes, &unit, &other_flag);
  *own_flag = total = 0;
}

static void spin(long count) {
  for (long i = 0; i < count; i++) {
    total++;
    if (rank == 0) *other_flag = total;
    while (*own_flag != total) continue;
    if (rank == 1) *other_flag = total;
  }
}

static bool signalled(void) { return *own_flag == total; }

int main(int argc, char** argv) {
  const Row rows[] = {
      {"put-flush", one_double, put, arrived, 1},
      {"fetch-and-op", one_double, fetch_and_op, counted, 1},
      {"put-1MiB", one_mebibyte, put, arrived, 1},
      {"pgas-fetch-add", one_double, fetch_and_op, counted, 1},
      {"pgas-signal", one_double, ping_pong, arrived, 2},
      {"pgas-signal-vs-spin", share_flags, spin, signalled, 2},
      {"pgas-put-1MiB", one_mebibyte, put, arrived, 1},
      {0},
  };
  return measure(argc, argv, rows);
}
