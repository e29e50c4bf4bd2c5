// The vector rows in C.
#include <math.h>

#include "measure.h"

enum { LENGTH = 12000000, BINS = 1000 };

static long share;
static double *a, *b, *c, result;
static long counts[BINS];

static void set_up(void) {
  if (a) return;
  share = LENGTH / size;
  srand48(rank);
  double** arrays[] = {&a, &b, &c};
  for (int k = 0; k < 3; k++) {
    *arrays[k] = malloc(share * sizeof(double));
    for (long i = 0; i < share; i++) (*arrays[k])[i] = drand48();
  }
}

static double sum_over_ranks(double value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return value;
}

// Sums `term`, an expression of i, in eight partial sums that the compiler can keep in vector registers.
#define SUM(into, term)                                             \
  do {                                                              \
    double sums[8] = {0};                                           \
    for (long block = 0; block < share; block += 8) {               \
      for (long i = block; i < block + 8; i++) sums[i - block] += (term); \
    }                                                               \
    into = 0;                                                       \
    for (int lane = 0; lane < 8; lane++) into += sums[lane];        \
  } while (0)

// The operands are uniform in [0, 1), so each result is near its expected value.
static bool near(double actual, double expected) { return fabs(actual / expected - 1) < 0.05; }

static void triad(long count) {
  while (count--) {
    for (long i = 0; i < share; i++) a[i] = b[i] + 3 * c[i];
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

static bool check_triad(void) { return near(a[share - 1], b[share - 1] + 3 * c[share - 1]); }

static void dot(long count) {
  while (count--) {
    double mine;
    SUM(mine, b[i] * c[i]);
    result = sum_over_ranks(mine);
  }
}

static bool check_dot(void) { return near(result, LENGTH / 4.0); }

static void map_sum(long count) {
  while (count--) {
    double mine;
    SUM(mine, 0.5 * (b[i] * b[i] + c[i] * c[i]) + 2 * b[i] * c[i]);
    result = sum_over_ranks(mine);
  }
}

static bool check_map_sum(void) { return near(result, LENGTH * 5 / 6.0); }

static void scan(long count) {
  while (count--) {
    double mine, total = 0;
    SUM(mine, b[i]);
    MPI_Exscan(&mine, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) total = 0;
    // A local copy, since a variable whose address MPI has seen is written to memory at each step.
    double running = total;
    for (long i = 0; i < share; i++) a[i] = running += b[i];
  }
}

static bool check_scan(void) { return near(a[share - 1], (rank + 1) * share / 2.0); }

static void histogram(long count) {
  while (count--) {
    memset(counts, 0, sizeof counts);
    for (long i = 0; i < share; i++) {
      if (b[i] >= 0 && b[i] <= 1) counts[b[i] < 1 ? (int)(b[i] * BINS) : BINS - 1]++;
    }
    MPI_Allreduce(MPI_IN_PLACE, counts, BINS, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  }
}

static bool check_histogram(void) { return near(counts[0], (double)LENGTH / BINS); }

int main(int argc, char** argv) {
  const Row rows[] = {{"triad", set_up, triad, check_triad, 1},
                      {"dot", set_up, dot, check_dot, 1},
                      {"map-sum", set_up, map_sum, check_map_sum, 1},
                      {"scan", set_up, scan, check_scan, 1},
                      {"histogram", set_up, histogram, check_histogram, 1},
                      {0}};
  return measure(argc, argv, rows);
}
