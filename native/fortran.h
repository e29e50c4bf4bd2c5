// Converts a handle of the kind Comm, Type or Win to and from the integer that Fortran has for it.
#pragma once

#include <mpi.h>

// The standard ABI has no Fortran types, and its own names for the conversions.
#ifdef MPI_ABI_VERSION
#define MPI4NODE_TO_FORTRAN(Kind, handle) MPI_##Kind##_toint(handle)
#define MPI4NODE_FROM_FORTRAN(Kind, number) MPI_##Kind##_fromint(number)
#else
#define MPI4NODE_TO_FORTRAN(Kind, handle) static_cast<int>(MPI_##Kind##_c2f(handle))
#define MPI4NODE_FROM_FORTRAN(Kind, number) MPI_##Kind##_f2c(number)
#endif
