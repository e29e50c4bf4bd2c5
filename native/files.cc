// MPI-IO. Only the blocking calls are here: lib/file/transfer.ts says why.
#include <cerrno>

#include "call.h"

namespace mpi4node {
namespace {

Table<MPI_File> files;

MPI_Offset OffsetArg(Args args, size_t index) { return static_cast<MPI_Offset>(Number(args, index)); }

Napi::Value FileOpen(Args args) {
  const std::string path = args[1].As<Napi::String>();
  const int mode = IntArg(args, 2) ? MPI_MODE_RDWR : MPI_MODE_RDONLY;
  MPI_File file;
  const int code = MPI_File_open(comms[Number(args, 0)], path.c_str(), mode, infos[Number(args, 3)], &file);
  return Ok(code) ? Js(files.Add(file)) : Napi::Value();
}

Napi::Value FileClose(Args args) {
  MPI_File file = files.Take(Number(args, 0));
  return Done(MPI_File_close(&file));
}

Napi::Value FileSize(Args args) {
  MPI_Offset size;
  return Ok(MPI_File_get_size(files[Number(args, 0)], &size)) ? Js<double>(size) : Napi::Value();
}

Napi::Value FileSetSize(Args args) {
  return Done(MPI_File_set_size(files[Number(args, 0)], OffsetArg(args, 1)));
}

Napi::Value FileSync(Args args) { return Done(MPI_File_sync(files[Number(args, 0)])); }

Napi::Value FileSetAtomicity(Args args) {
  return Done(MPI_File_set_atomicity(files[Number(args, 0)], IntArg(args, 1)));
}

Napi::Value FileSetView(Args args) {
  return Done(MPI_File_set_view(files[Number(args, 0)], OffsetArg(args, 1), MPI_BYTE,
                                datatypes[Number(args, 2)], "native", infos[Number(args, 3)]));
}

Napi::Value FileInfo(Args args) {
  MPI_Info info;
  return Ok(MPI_File_get_info(files[Number(args, 0)], &info)) ? Js(infos.Add(info)) : Napi::Value();
}

// The order is that of FileAccess in lib/binding/files.ts.
enum Access { kRead, kWrite, kReadAll, kWriteAll };

// The result is errno, the only place where most libraries leave the cause of a failure.
int FileTransfer(const Buffers<1>& buffers) {
  const int access = Int(frame->kind);
  void* const data = buffers.at(0, frame->sendAddress);
  MPI_Status status{};
  const auto call = [&](auto function) {
    errno = 0;
    return function(files[frame->window], static_cast<MPI_Offset>(frame->targetOffset), data,
                    Int(frame->sendCount), datatypes[frame->sendType], &status);
  };
  const int code = access == kRead      ? call(MPI_File_read_at)
                   : access == kWrite   ? call(MPI_File_write_at)
                   : access == kReadAll ? call(MPI_File_read_at_all)
                                        : call(MPI_File_write_at_all);
  frame->result = errno;
  if (code == MPI_SUCCESS) WriteStatus(status);
  return code;
}

const Chapter chapter{{"fileOpen", Cold<FileOpen>},          {"fileClose", Cold<FileClose>},
                      {"fileSize", Cold<FileSize>},          {"fileSetSize", Cold<FileSetSize>},
                      {"fileSync", Cold<FileSync>},          {"fileSetAtomicity", Cold<FileSetAtomicity>},
                      {"fileSetView", Cold<FileSetView>},    {"fileInfo", Cold<FileInfo>},
                      {"fileTransfer", Hot<1, FileTransfer>}};

}  // namespace
}  // namespace mpi4node
