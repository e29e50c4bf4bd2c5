// Cartesian and graph topologies.
#include "communicators.h"

namespace mpi4node {
namespace {

// Open MPI refuses a null list even when it is empty.
int* List(Args args, size_t index) {
  static int empty[1];
  void* const numbers = Address(args.Env(), args[index]);
  return numbers ? static_cast<int*>(numbers) : empty;
}

int Length(Args args, size_t index) {
  return static_cast<int>(args[index].As<Napi::Int32Array>().ElementLength());
}

Napi::Value TopologyOf(Args args) {
  int topology;
  if (!Ok(MPI_Topo_test(comms[Number(args, 0)], &topology))) return {};
  return Js(topology == MPI_CART ? "cartesian" : topology == MPI_DIST_GRAPH ? "graph" : "none");
}

Napi::Value DimsCreate(Args args) {
  return Done(MPI_Dims_create(IntArg(args, 0), Length(args, 1), List(args, 1)));
}

Napi::Value CartCreate(Args args) {
  MPI_Comm comm;
  return Added(MPI_Cart_create(comms[Number(args, 0)], Length(args, 1), List(args, 1), List(args, 2),
                               IntArg(args, 3), &comm),
               comm);
}

Napi::Value CartSub(Args args) {
  MPI_Comm comm;
  return Added(MPI_Cart_sub(comms[Number(args, 0)], List(args, 1), &comm), comm);
}

Napi::Value CartAxes(Args args) {
  int axes;
  return Ok(MPI_Cartdim_get(comms[Number(args, 0)], &axes)) ? Js(axes) : Napi::Value();
}

Napi::Value CartGet(Args args) {
  return Done(
      MPI_Cart_get(comms[Number(args, 0)], Length(args, 1), List(args, 1), List(args, 2), List(args, 3)));
}

Napi::Value GraphCreate(Args args) {
  MPI_Comm comm;
  return Added(MPI_Dist_graph_create_adjacent(comms[Number(args, 0)], Length(args, 1), List(args, 1),
                                              MPI_UNWEIGHTED, Length(args, 2), List(args, 2), MPI_UNWEIGHTED,
                                              infos[Number(args, 4)], IntArg(args, 3), &comm),
               comm);
}

Napi::Value GraphDegrees(Args args) {
  int* const degrees = List(args, 1);
  int weighted;
  return Done(MPI_Dist_graph_neighbors_count(comms[Number(args, 0)], &degrees[0], &degrees[1], &weighted));
}

Napi::Value GraphNeighbors(Args args) {
  const int incoming = Length(args, 1), outgoing = Length(args, 2);
  std::vector<int> weights(incoming + outgoing + 1);
  return Done(MPI_Dist_graph_neighbors(comms[Number(args, 0)], incoming, List(args, 1), &weights[0], outgoing,
                                       List(args, 2), &weights[incoming]));
}

const Chapter chapter{{"topologyOf", Cold<TopologyOf>},
                      {"dimsCreate", Cold<DimsCreate>},
                      {"cartCreate", Cold<CartCreate>},
                      {"cartSub", Cold<CartSub>},
                      {"cartAxes", Cold<CartAxes>},
                      {"cartGet", Cold<CartGet>},
                      {"graphCreate", Cold<GraphCreate>},
                      {"graphDegrees", Cold<GraphDegrees>},
                      {"graphNeighbors", Cold<GraphNeighbors>}};

}  // namespace
}  // namespace mpi4node
