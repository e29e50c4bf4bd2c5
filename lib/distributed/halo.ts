import type { MpiRequest } from '../runtime/request.js';
import { SteppedRequest, type Steps, step } from '../runtime/steps.js';
import { isWithinReach } from './exchange/direct.js';
import { EXCHANGE_TAG, type Exchange, type ExchangePlan } from './exchange/plan.js';
import { StandingExchange } from './exchange/standing.js';
import { HaloCopies } from './grid/halo-copies.js';
import type { AnyFunction } from './loop/callback.js';
import { Combiner } from './loop/combiner.js';
import type { Store } from './store.js';

/** By the array whose halos each fills. A store that is laid out anew has another. */
const exchanges = new WeakMap<object, StandingExchange>();
/** Null where messages are quicker. */
const directCopies = new WeakMap<object, HaloCopies | null>();

/** The copies that fill a grid's halos, if they are possible and the ranks gain by them. Collective the first time. */
function copiesFor(store: Store): HaloCopies | null {
  const { array, team } = store;
  if (!store.layout.shape || !isWithinReach(store)) return null;
  let copies = directCopies.get(array);
  if (copies === undefined) {
    const joined = store.memory.joined();
    copies = joined ? new HaloCopies(store, joined) : null;
    if (team.meet(copies?.gain) <= 0) copies = null;
    directCopies.set(array, copies);
  }
  return copies;
}

function claimPlan(store: Store, name: string): ExchangePlan {
  store.claim();
  const plan = store.layout.haloPlan(store.team);
  if (plan) return plan;
  throw new TypeError(`Expected a halo for ${name} but there is none: create the object with {halo}`);
}

/** Fills every halo from its owners. */
export function exchangeHalo(store: Store): void {
  const { team } = store;
  const plan = team.prepare('exchangeHalo', () => claimPlan(store, 'exchangeHalo'));
  const copies = copiesFor(store);
  if (!copies) {
    sendEdges(store, plan);
    return;
  }
  team.meet();
  copies.run();
  team.meet();
}

/** The edges are copied before the ranks meet, so that one meeting is enough unless some rank wrote one-sidedly. */
function sendEdges(store: Store, plan: ExchangePlan): void {
  const { array, team } = store;
  let exchange = exchanges.get(array);
  if (!exchange) {
    exchange = new StandingExchange(plan, store.type, array, false);
    exchanges.set(array, exchange);
  }
  exchange.pack(array);
  if (!team.inBatch) {
    team.meet();
    if (team.sawRemoteWrites) {
      exchange.pack(array);
      team.meet();
    }
  }
  exchange.start();
  exchange.finish();
}

/** Like `exchangeHalo`, without blocking: the edges travel while the ranks find out whether they are current. */
export function iexchangeHalo(store: Store): MpiRequest<void> {
  const { team } = store;
  team.begin('iexchangeHalo');
  const plan = claimPlan(store, 'iexchangeHalo');
  const { array } = store;
  const exchange = plan.open(store.type).pack(array, true).post(array);
  // The vector may be freed or resized before the exchange ends.
  const isInUse = () => !store.freed && store.array === array;
  function* finish(): Steps<void> {
    yield* arrival(exchange);
    if (isInUse()) exchange.unpack();
  }
  if (team.inBatch) return new SteppedRequest(finish()).begin();

  const wroteRemotely = team.wroteRemotely;
  function* confirmAndFinish(): Steps<void> {
    if (yield* team.anyOf(wroteRemotely)) {
      yield* arrival(exchange);
      if (isInUse()) {
        store.sync();
        exchange.pack(array, true);
      }
      // Ranks post this round at different times, so it needs a tag of its own.
      exchange.post(array, undefined, EXCHANGE_TAG + 1);
      yield* team.anyOf(false);
    }
    yield* finish();
  }
  return team.comm.context.queue.start(confirmAndFinish());
}

function* arrival(exchange: Exchange): Steps<void> {
  for (const request of exchange.requests) yield* step(request);
}

/** Combines every halo element into the element that it is a copy of, in rank order. */
export function reduceHalo(store: Store, op: unknown, entry: AnyFunction): void {
  const { team, type } = store;
  const { plan, combiner } = team.enter('reduceHalo', () => {
    team.expectAlike(typeof op === 'string' ? op : 'function');
    return { plan: claimPlan(store, 'reduceHalo'), combiner: new Combiner(op, type, entry, 0) };
  });
  const exchange = plan.reversed().open(type).pack(store.array).post(store.array, combiner).wait();
  team.leave(() => exchange.unpack());
}
