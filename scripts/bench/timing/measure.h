// Times rows in C, as measure.js does.
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 7 };

typedef struct {
  const char* name;
  void (*set_up)(void);
  void (*run)(long count);
  bool (*check)(void);
  int operations;
} Row;

static int rank, size;

static double time_batch(const Row* row, long count) {
  MPI_Barrier(MPI_COMM_WORLD);
  double started = MPI_Wtime();
  row->run(count);
  double elapsed = MPI_Wtime() - started;
  MPI_Allreduce(MPI_IN_PLACE, &elapsed, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return elapsed;
}

static int ascending(const void* a, const void* b) {
  double x = *(const double*)a, y = *(const double*)b;
  return (x > y) - (x < y);
}

static double nanoseconds(const Row* row, double seconds) {
  long count = 1;
  for (double spent = 0; spent < seconds / 3;) {
    double elapsed = time_batch(row, count);
    spent += elapsed;
    if (elapsed < seconds / SAMPLES / 2) count *= 2;
  }
  double samples[SAMPLES];
  for (int i = 0; i < SAMPLES; i++) samples[i] = time_batch(row, count);
  qsort(samples, SAMPLES, sizeof(double), ascending);
  return samples[SAMPLES / 2] * 1e9 / ((double)count * row->operations);
}

// The whole of main(). `rows` ends with a row that has no name.
static int measure(int argc, char** argv, const Row* rows) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int i = 2; i < argc; i++) {
    for (const Row* row = rows; row->name; row++) {
      if (strcmp(row->name, argv[i]) != 0) continue;
      row->set_up();
      double value = nanoseconds(row, atof(argv[1]));
      if (!row->check()) {
        fprintf(stderr, "%s gave a wrong result\n", row->name);
        MPI_Abort(MPI_COMM_WORLD, 1);
      }
      if (rank == 0) printf("%s %f\n", row->name, value);
    }
  }
  return MPI_Finalize();
}
