#include <stddef.h>
#include <stdint.h>

#include "measure.h"

enum { ROWS = 4096, COLS = 250, RECORDS = 1000000 };

typedef struct {
  int32_t id;
  double mass, pos[3];
} Particle;

static double *matrix, packed[ROWS];
static void *outgoing, *incoming;
static int length;
static MPI_Datatype type;

static void column(void) {
  matrix = malloc(ROWS * COLS * sizeof(double));
  for (int i = 0; i < ROWS * COLS; i++) matrix[i] = i + rank;
  outgoing = matrix;
  incoming = matrix + COLS - 1;
  length = 1;
  MPI_Type_vector(ROWS, 1, COLS, MPI_DOUBLE, &type);
  MPI_Type_commit(&type);
}

static void records(void) {
  Particle* particles = outgoing = calloc(RECORDS, sizeof(Particle));
  for (int i = 0; i < RECORDS; i++) particles[i] = (Particle){i, rank, {0, 0, i}};
  incoming = calloc(RECORDS, sizeof(Particle));
  length = RECORDS;
  const MPI_Aint offsets[] = {offsetof(Particle, id), offsetof(Particle, mass), offsetof(Particle, pos)};
  MPI_Type_create_struct(3, (int[]){1, 1, 3}, offsets, (MPI_Datatype[]){MPI_INT32_T, MPI_DOUBLE, MPI_DOUBLE},
                         &type);
  MPI_Type_commit(&type);
}

static void ping_pong(long count) { bounce(count, outgoing, incoming, length, type); }

static void pack(long count) {
  for (long i = 0; i < count; i++) MPI_Pack(matrix, 1, type, packed, sizeof packed, &(int){0}, MPI_COMM_SELF);
}

static bool column_arrived(void) { return matrix[ROWS * COLS - 1] == (ROWS - 1) * COLS + 1 - rank; }
static bool column_packed(void) { return packed[ROWS - 1] == (ROWS - 1) * COLS + rank; }

static bool records_arrived(void) {
  const Particle last = ((Particle*)incoming)[RECORDS - 1];
  return last.id == RECORDS - 1 && last.mass == 1 - rank && last.pos[2] == RECORDS - 1;
}

int main(int argc, char** argv) {
  const Row rows[] = {
      {"column", column, ping_pong, column_arrived, 2},
      {"million-records", records, ping_pong, records_arrived, 2},
      {"pack-column", column, pack, column_packed, 1},
      {0},
  };
  return measure(argc, argv, rows);
}
