#include "measure.h"

enum { WINDOW = 64 };

static double *outgoing, *incoming;
static int length;

static void allocate(int count) {
  free(outgoing);
  free(incoming);
  length = count;
  outgoing = malloc(count * sizeof(double));
  incoming = calloc(count, sizeof(double));
  for (int i = 0; i < count; i++) outgoing[i] = i + rank + 1;
}

static void one_double(void) { allocate(1); }
static void one_window(void) { allocate(WINDOW); }
static void one_mebibyte(void) { allocate(1 << 17); }
static void sixteen_mebibytes(void) { allocate(1 << 21); }

static bool arrived(void) {
  for (int i = 0; i < length; i++) {
    if (incoming[i] != i + (1 - rank) + 1) return false;
  }
  return true;
}

static bool arrived_at_receiver(void) { return rank == 0 || arrived(); }
static bool summed(void) { return incoming[0] == 3; }

static void ping_pong(long count) { bounce(count, outgoing, incoming, length, MPI_DOUBLE); }

static void isend_irecv(long count) {
  MPI_Request requests[WINDOW];
  double receipt = 0;
  for (long i = 0; i < count; i++) {
    if (rank == 0) {
      for (int k = 0; k < WINDOW; k++)
        MPI_Isend(outgoing + k, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, requests + k);
      MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
      MPI_Recv(&receipt, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
      for (int k = 0; k < WINDOW; k++)
        MPI_Irecv(incoming + k, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, requests + k);
      MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
      MPI_Send(&receipt, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
  }
}

static void allreduce(long count) {
  for (long i = 0; i < count; i++) MPI_Allreduce(outgoing, incoming, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  const Row rows[] = {
      {"ping-pong", one_double, ping_pong, arrived, 2},
      {"isend-irecv", one_window, isend_irecv, arrived_at_receiver, WINDOW},
      {"allreduce-scalar", one_double, allreduce, summed, 1},
      {"allreduce-buffer", one_double, allreduce, summed, 1},
      {"bandwidth-1MiB", one_mebibyte, ping_pong, arrived, 2},
      {"bandwidth-16MiB", sixteen_mebibytes, ping_pong, arrived, 2},
      {0},
  };
  return measure(argc, argv, rows);
}
