// The two-dimensional stencil rows in C: slabs with one ghost row on each side.
#include <math.h>

#include "measure.h"

enum { N = 1500, STEPS = 10 };

typedef double Line[N];
static Line *a, *b;
static int rows;

static void fill(bool squares) {
  for (int i = 0; i < rows + 2; i++) {
    const int index = rank * rows + i - 1;
    for (int j = 0; j < N; j++) a[i][j] = b[i][j] = squares ? (index - N / 2) * (index - N / 2) : index % 7;
  }
}

static void set_up(void) {
  rows = N / size;
  if (!a) a = malloc((rows + 2) * sizeof *a);
  if (!b) b = malloc((rows + 2) * sizeof *b);
  fill(false);
}

static void step(Line* restrict from, Line* restrict to, bool has_corners) {
  const int below = rank > 0 ? rank - 1 : MPI_PROC_NULL, above = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
  MPI_Sendrecv(from[rows], N, MPI_DOUBLE, above, 0, from[0], N, MPI_DOUBLE, below, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(from[1], N, MPI_DOUBLE, below, 0, from[rows + 1], N, MPI_DOUBLE, above, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  for (int i = 1 + (rank == 0); i <= rows - (rank == size - 1); i++) {
    const double *up = from[i - 1], *here = from[i], *down = from[i + 1];
    if (has_corners) {
      for (int j = 1; j < N - 1; j++) {
        to[i][j] = (up[j - 1] + up[j] + up[j + 1] + here[j - 1] + here[j] + here[j + 1] + down[j - 1] +
                    down[j] + down[j + 1]) * (1 / 9.0);
      }
    } else {
      for (int j = 1; j < N - 1; j++) to[i][j] = 0.25 * (up[j] + down[j] + here[j - 1] + here[j + 1]);
    }
  }
}

static void run(long count, bool has_corners) {
  for (long n = 0; n < count * STEPS; n += 2) {
    step(a, b, has_corners);
    step(b, a, has_corners);
  }
}

static bool check(bool has_corners, double rise) {
  fill(true);
  run(1, has_corners);
  return rank != N / 2 / rows || fabs(a[N / 2 % rows + 1][N / 2] - STEPS * rise) < 1e-4;
}

static void five(long count) { run(count, false); }
static void nine(long count) { run(count, true); }
static bool check_five(void) { return check(false, 1 / 2.0); }
static bool check_nine(void) { return check(true, 2 / 3.0); }

int main(int argc, char** argv) {
  const Row table[] = {{"stencil-5", set_up, five, check_five, 1}, {"stencil-9", set_up, nine, check_nine, 1}, {0}};
  return measure(argc, argv, table);
}
