// Times rows in C, as measure.js does.
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARM_UP_SAMPLES = 5 };

typedef struct {
  const char* name;
  void (*set_up)(void);
  void (*run)(long count);
  bool (*check)(void);
  int operations;
} Row;

static int rank, size;

static inline void bounce(long count, const void* sent, void* received, int length, MPI_Datatype type) {
  for (long i = 0; i < count; i++) {
    if (rank == 0) MPI_Send(sent, length, type, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(received, length, type, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(sent, length, type, 0, 0, MPI_COMM_WORLD);
  }
}

static double time_batch(const Row* row, long count) {
  MPI_Barrier(MPI_COMM_WORLD);
  double started = MPI_Wtime();
  row->run(count);
  double elapsed = MPI_Wtime() - started;
  MPI_Allreduce(MPI_IN_PLACE, &elapsed, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return elapsed;
}

static long batch_size(const Row* row, double seconds) {
  long count = 1;
  for (double spent = 0; spent < seconds * WARM_UP_SAMPLES;) {
    double elapsed = time_batch(row, count);
    spent += elapsed;
    if (elapsed < seconds / 2) count *= 2;
  }
  return count;
}

static bool next_turn(FILE* turns, double value) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) printf("value %f\n", value);
  fflush(stdout);
  return fgetc(turns) == 's';
}

static void fail(const char* subject, const char* problem) {
  fprintf(stderr, "%s %s\n", subject, problem);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

// The whole of main(). `rows` ends with a row that has no name.
static int measure(int argc, char** argv, const Row* rows) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  char path[4096];
  snprintf(path, sizeof path, "%s/%d", argv[1], rank);
  FILE* turns = fopen(path, "r");
  if (!turns) fail(path, "cannot be opened");
  for (int i = 3; i < argc; i++) {
    const Row* row = rows;
    while (row->name && strcmp(row->name, argv[i]) != 0) row++;
    if (!row->name) fail(argv[i], "is not a row of the C peer");
    next_turn(turns, 0);
    row->set_up();
    long count = batch_size(row, atof(argv[2]));
    for (double value = 0; next_turn(turns, value);) {
      value = time_batch(row, count) * 1e9 / ((double)count * row->operations);
    }
    if (!row->check()) fail(row->name, "gave a wrong result");
  }
  next_turn(turns, 0);
  return MPI_Finalize();
}
