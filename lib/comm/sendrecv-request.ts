import { MpiRequest, Outcome } from '../runtime/request.js';
import type { Status } from './status.js';
import { type Receive, type Send, startTransfer } from './transfers.js';

/** Starts a send and a receive as one request. Open MPI 4 has no `MPI_Isendrecv`. */
export function startSendrecv(send: Send, receive: Receive): MpiRequest<Status> {
  const sent = startTransfer(send);
  const received = startTransfer(receive);
  return sent.outcome === Outcome.fulfilled ? received : new SendrecvRequest(sent, received);
}

class SendrecvRequest extends MpiRequest<Status> {
  private readonly receive: MpiRequest<Status>;

  constructor(sent: MpiRequest<void>, received: MpiRequest<Status>) {
    super();
    this.receive = received;
    const finish = (): void => {
      // A cancelled receive ends the wait, and leaves the send to finish in the background.
      if (this.done || !received.done || !(sent.done || received.cancelled)) return;
      try {
        const status = received.wait();
        sent.wait();
        this.settle(Outcome.fulfilled, status);
      } catch (error) {
        this.settle(received.cancelled ? Outcome.cancelled : Outcome.failed, error);
      }
    };
    sent.whenDone(finish);
    received.whenDone(finish);
  }

  override withdraw(reason: unknown): boolean {
    return !this.receive.done && this.receive.withdraw(reason);
  }
}
