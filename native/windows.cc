// Making, describing and freeing windows.
#include "call.h"
#include "fortran.h"

namespace mpi4node {
namespace {

Napi::Value Added(int code, const MPI_Win& window) {
  if (!Ok(code)) return {};
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  return Js(windows.Add(window));
}

MPI_Win WindowArg(Args args) { return windows[Number(args, 0)]; }

// The arguments of the calls that make a window start with the communicator and the info.
template <auto Allocate>
Napi::Value WinAllocate(Args args) {
  void* base;
  MPI_Win window;
  return Added(Allocate(static_cast<MPI_Aint>(Number(args, 2)), IntArg(args, 3), infos[Number(args, 1)],
                        comms[Number(args, 0)], &base, &window),
               window);
}

Napi::Value WinCreate(Args args) {
  MPI_Win window;
  return Added(MPI_Win_create(Address(args.Env(), args[4]), static_cast<MPI_Aint>(Number(args, 2)),
                              IntArg(args, 3), infos[Number(args, 1)], comms[Number(args, 0)], &window),
               window);
}

Napi::Value WinCreateDynamic(Args args) {
  MPI_Win window;
  return Added(MPI_Win_create_dynamic(infos[Number(args, 1)], comms[Number(args, 0)], &window), window);
}

Napi::Value WinBase(Args args) {
  void* base;
  int found;
  return Ok(MPI_Win_get_attr(WindowArg(args), MPI_WIN_BASE, &base, &found)) ? PointerValue(base)
                                                                            : Napi::Value();
}

Napi::Value WinSharedQuery(Args args) {
  MPI_Aint bytes;
  int unit;
  void* base;
  const int code = MPI_Win_shared_query(WindowArg(args), IntArg(args, 1), &bytes, &unit, &base);
  return Ok(code) ? PointerValue(base) : Napi::Value();
}

Napi::Value WinAttach(Args args) {
  return Done(MPI_Win_attach(WindowArg(args), Pointer(args, 1), static_cast<MPI_Aint>(Number(args, 2))));
}

Napi::Value WinDetach(Args args) { return Done(MPI_Win_detach(WindowArg(args), Pointer(args, 1))); }

Napi::Value WinSetName(Args args) {
  return Done(MPI_Win_set_name(WindowArg(args), args[1].As<Napi::String>().Utf8Value().c_str()));
}

Napi::Value WinGetInfo(Args args) {
  MPI_Info info;
  return Ok(MPI_Win_get_info(WindowArg(args), &info)) ? Js(infos.Add(info)) : Napi::Value();
}

Napi::Value WinSetInfo(Args args) { return Done(MPI_Win_set_info(WindowArg(args), infos[Number(args, 1)])); }

Napi::Value WinToFortran(Args args) { return Js(MPI4NODE_TO_FORTRAN(Win, WindowArg(args))); }

Napi::Value WinFree(Args args) {
  MPI_Win window = windows.Take(Number(args, 0));
  return Done(MPI_Win_free(&window));
}

const Chapter chapter{{"winAllocate", Cold<WinAllocate<MPI_Win_allocate>>},
                      {"winAllocateShared", Cold<WinAllocate<MPI_Win_allocate_shared>>},
                      {"winCreate", Cold<WinCreate>},
                      {"winCreateDynamic", Cold<WinCreateDynamic>},
                      {"winBase", Cold<WinBase>},
                      {"winSharedQuery", Cold<WinSharedQuery>},
                      {"winAttach", Cold<WinAttach>},
                      {"winDetach", Cold<WinDetach>},
                      {"winSetName", Cold<WinSetName>},
                      {"winGetInfo", Cold<WinGetInfo>},
                      {"winSetInfo", Cold<WinSetInfo>},
                      {"winToFortran", Cold<WinToFortran>},
                      {"winFree", Cold<WinFree>}};

}  // namespace
}  // namespace mpi4node
