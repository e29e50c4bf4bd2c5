// Sends, receives and probes.
#include "call.h"

namespace mpi4node {
namespace {

enum SendKind { kStandard, kSynchronous };

template <typename Blocking, typename Started, typename... Arguments>
int Issue(Blocking blocking, Started nonblocking, Started persistent, Arguments... arguments) {
  const int mode = Int(frame->mode);
  if (mode == kBlocking) return blocking(arguments...);
  MPI_Request* const request = NewRequest();
  const int code = (mode == kPersistent ? persistent : nonblocking)(arguments..., request);
  return mode == kTested ? Tested(code, request) : code;
}

int Send(const Buffers<1>& buffers) {
  const auto send = [&](auto... forms) {
    return Issue(forms..., buffers.at(0, frame->sendAddress) + Int(frame->byteOffset), Int(frame->sendCount),
                 datatypes[frame->sendType], Rank(frame->peer), Int(frame->tag), comms[frame->comm]);
  };
  return Int(frame->kind) == kSynchronous ? send(MPI_Ssend, MPI_Issend, MPI_Ssend_init)
                                          : send(MPI_Send, MPI_Isend, MPI_Send_init);
}

// Calls a function whose last parameter is a status, and copies that to the frame.
template <typename Call, typename... Arguments>
int WithStatus(Call call, Arguments... arguments) {
  MPI_Status status{};
  const int code = call(arguments..., &status);
  if (code == MPI_SUCCESS) WriteStatus(status);
  return code;
}

int Recv(const Buffers<1>& buffers) {
  return Issue([](auto... arguments) { return WithStatus(MPI_Recv, arguments...); }, MPI_Irecv, MPI_Recv_init,
               buffers.at(0, frame->recvAddress), Int(frame->recvCount), datatypes[frame->recvType],
               Rank(frame->recvPeer), Tag(frame->recvTag), comms[frame->comm]);
}

int Sendrecv(const Buffers<2>& buffers) {
  return WithStatus(MPI_Sendrecv, buffers.at(0, frame->sendAddress), Int(frame->sendCount),
                    datatypes[frame->sendType], Rank(frame->peer), Int(frame->tag),
                    buffers.at(1, frame->recvAddress), Int(frame->recvCount), datatypes[frame->recvType],
                    Rank(frame->recvPeer), Tag(frame->recvTag), comms[frame->comm]);
}

// The result is 1 when a message waits, else 0.
int Probe() {
  const int source = Rank(frame->recvPeer), tag = Tag(frame->recvTag);
  const MPI_Comm comm = comms[frame->comm];
  int found = 1;
  const int code = Int(frame->mode) == kBlocking ? WithStatus(MPI_Probe, source, tag, comm)
                                                 : WithStatus(MPI_Iprobe, source, tag, comm, &found);
  frame->result = found;
  return code;
}

// The result is the id of the matched message, or -1.
int Mprobe() {
  const int source = Rank(frame->recvPeer), tag = Tag(frame->recvTag);
  const MPI_Comm comm = comms[frame->comm];
  MPI_Message message = MPI_MESSAGE_NO_PROC;
  int found = 1;
  const int code = Int(frame->mode) == kBlocking
                       ? WithStatus(MPI_Mprobe, source, tag, comm, &message)
                       : WithStatus(MPI_Improbe, source, tag, comm, &found, &message);
  frame->result = code == MPI_SUCCESS && found ? messages.Add(message) : -1;
  return code;
}

int Mrecv(const Buffers<1>& buffers) {
  MPI_Message message = messages.Take(frame->recvPeer);
  return Issue([](auto... arguments) { return WithStatus(MPI_Mrecv, arguments...); }, MPI_Imrecv, MPI_Imrecv,
               buffers.at(0, frame->recvAddress), Int(frame->recvCount), datatypes[frame->recvType],
               &message);
}

const Chapter chapter{{"send", Hot<1, Send>}, {"recv", Hot<1, Recv>},  {"sendrecv", Hot<2, Sendrecv>},
                      {"probe", Hot<Probe>},  {"mprobe", Hot<Mprobe>}, {"mrecv", Hot<1, Mrecv>}};

}  // namespace

void WriteStatus(const MPI_Status& status) {
#ifdef OPEN_MPI
  // Open MPI 4's probe passes the size through an int. Up to 4 GiB, undoing the sign gives it back.
  const size_t bytes =
      static_cast<int64_t>(status._ucount) < 0 ? status._ucount & 0xffffffff : status._ucount;
#else
  int count = 0;
  MPI_Get_count(&status, MPI_BYTE, &count);
  MPI_Count bytes = count;
  if (count == MPI_UNDEFINED) MPI_Get_elements_x(&status, MPI_BYTE, &bytes);
#endif
  frame->statusSource = status.MPI_SOURCE;
  frame->statusTag = status.MPI_TAG;
  frame->statusBytes = static_cast<double>(bytes);
}

}  // namespace mpi4node
