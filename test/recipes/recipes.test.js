import { expect, onTestFinished, test, vi } from 'vitest';
import { useQueue } from '../support/queue.js';
import { useRecipe } from './recipe.js';

/** Sweeps until `look` sees what is expected, which waits out backoffs. */
const afterSweeps = (feed, look) => expect.poll(() => feed.sweep().then(look), { interval: 100 });

async function useAccountsQueue() {
  const { endpoint, url, receive } = await useQueue('accounts');
  vi.stubEnv('AWS_ENDPOINT_URL', endpoint).stubEnv('ACCOUNTS_QUEUE_URL', url);
  return receive;
}

test('outbox: a message is sent for the sign-up that commits, and none for one that rolls back', async () => {
  const received = await useAccountsQueue();
  const { database, feed, load } = await useRecipe('outbox');
  const { signUp } = await load('sign-up.ts');
  const client = await database.connect();
  for (const ending of ['commit', 'rollback']) {
    await client.query('begin');
    await signUp(client, `${ending}@example.com`);
    await client.query(ending);
  }
  await feed.sweep();
  expect(await received()).toMatchObject([
    { topic: 'user.signed_up', key: '1', data: { id: '1', email: 'commit@example.com' } },
  ]);
});

test('outbox: a row of an outbox table is sent although it was deleted at once', async () => {
  const received = await useAccountsQueue();
  const { database, feed } = await useRecipe('outbox', {}, 'table/');
  await database.query(`
    insert into outbox (type, aggregate_id, body) values ('user.signed_up', '7', '{"id": 7}');
    delete from outbox`);
  await feed.sweep();
  expect(await received()).toMatchObject([{ topic: 'user.signed_up', key: '7', data: { id: 7 } }]);
});

async function useJobQueue(charge) {
  const recipe = await useRecipe('job-queue', { 'payments.ts': { charge } });
  const { pool } = await recipe.load('pgwake.config.ts');
  onTestFinished(() => pool.end());
  return recipe;
}

test('job queue: a job that fails after its call repeats its idempotency key, and a replay runs nothing', async () => {
  const calls = [];
  const { database, feed } = await useJobQueue(async (customer, _cents, { idempotencyKey }) => {
    const isRepeat = calls.some((call) => call.customer === customer);
    calls.push({ customer, idempotencyKey });
    if (customer === 'unlucky' && !isRepeat) throw new Error('The reply was lost.');
  });
  const [ada, unlucky] = await database.query(`
    insert into jobs (customer, cents) values ('ada', 1), ('unlucky', 2) returning customer, id as "idempotencyKey"`);
  await afterSweeps(feed, () => database.query('select from jobs where done_at is null')).toEqual([]);
  await feed.run('replay', { subscription: 'jobs', from: 'earliest' });
  expect((await feed.sweep()).subscriptions.jobs.delivered).toBe(2);
  expect(calls.toSorted((a, b) => a.customer.localeCompare(b.customer))).toEqual([ada, unlucky, unlucky]);
});

test('job queue: of two consumers that overlap, one waits for the lock and then does nothing', async () => {
  const finishers = [];
  const { database, config } = await useJobQueue(() => new Promise((resolve) => finishers.push(resolve)));
  const [{ id }] = await database.query("insert into jobs (customer, cents) values ('ada', 1) returning id");
  const context = { signal: new AbortController().signal, deadline: Date.now() + 100_000 };
  const both = [1, 2].map(() => config.subscriptions.jobs.handler([{ id: 'event', key: id }], context));
  const waiting = "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
  await expect.poll(async () => [finishers.length, (await database.query(waiting)).length]).toEqual([1, 1]);
  finishers[0]();
  expect(await Promise.all(both)).toMatchObject([{ failed: [] }, { failed: [] }]);
  expect(finishers).toHaveLength(1);
});

test('coalescing: a burst is one refresh for each order, and an order that fails is the only one repeated', async () => {
  const refreshed = [];
  const refreshOrder = (id) => {
    if (refreshed.push(id) === 3) throw new Error('The renderer is down.');
  };
  const { database, feed } = await useRecipe('coalescing', {
    'pages.ts': { refreshOrder, refreshAllOrders: () => refreshed.push('all') },
  });
  // The handler's clock stands still, so the whole burst is inside the window on the slowest machine.
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now());
  onTestFinished(() => clock.mockRestore());
  await database.query(
    'insert into order_items (order_id, quantity) select 1 + n / 100, 1 from generate_series(0, 299) n',
  );
  await feed.sweep();
  for (let round = 0; round < 2; round++) await database.query('update order_items set quantity = quantity + 1');
  expect(refreshed).toEqual([]);
  clock.mockRestore();
  await afterSweeps(feed, () => refreshed).toEqual(['1', '2', '3', '3']);
  await database.query('truncate order_items');
  await afterSweeps(feed, () => refreshed.slice(4)).toEqual(['all']);
});

test('audit trail: each change is recorded once with its actor, also after a replay, and without the secret', async () => {
  const { database, feed, load } = await useRecipe('audit-trail');
  const { asUser } = await load('as-user.ts');
  const client = await database.connect();
  await asUser(client, 'ada', () => client.query("insert into accounts values (1, 'free', 'hush')"));
  await asUser(client, "o'brien", () => client.query("update accounts set plan = 'pro'"));
  await expect(asUser(client, 'eve', () => client.query('delete from accounts; select 1 / 0'))).rejects.toThrow('zero');
  await client.query('delete from accounts');
  await feed.sweep();
  await feed.run('replay', { subscription: 'audit', from: 'earliest' });
  expect((await feed.sweep()).subscriptions.audit.delivered).toBe(3);
  const [free, pro] = ['free', 'pro'].map((plan) => ({ id: 1, plan }));
  expect(await database.query('select actor, op, old_row, new_row from audit_log order by position')).toEqual([
    { actor: 'ada', op: 'insert', old_row: null, new_row: free },
    { actor: "o'brien", op: 'update', old_row: free, new_row: pro },
    { actor: null, op: 'delete', old_row: pro, new_row: null },
  ]);
});

test('related rows: the handler gets the address and the items as they were when the order was paid', async () => {
  const shipped = [];
  const { database, feed, files } = await useRecipe('related-rows', {
    'warehouse.ts': { ship: (order) => shipped.push(order) },
  });
  await database.query(files['trigger.sql']);
  await database.query(`
    insert into customers values (1, 'Old Street');
    insert into orders values (1, 1, 'paid'), (2, 1, 'placed');
    insert into order_items values (1, 'tea', 2)`);
  await database.query("update customers set address = 'New Street'; delete from order_items");
  await database.query("update orders set status = 'paid'");
  await feed.sweep();
  expect(shipped).toEqual([
    { id: 1, address: 'Old Street', items: [{ sku: 'tea', quantity: 2 }] },
    { id: 2, address: 'New Street', items: [] },
  ]);
});

test('own table: the handler runs once for each body, writes no stale summary, and comes to rest', async () => {
  const summarize = vi.fn((body) => body.toUpperCase());
  const { database, feed } = await useRecipe('own-table', { 'summaries.ts': { summarize } });
  await database.query("insert into posts values (1, 'draft')");
  await database.query("update posts set body = 'final'");
  await feed.sweep();
  await feed.sweep();
  expect((await feed.sweep()).subscriptions).toEqual({});
  expect(summarize.mock.calls.map(([body]) => body)).toEqual(['draft', 'final']);
  expect(await database.query('select summary from posts')).toEqual([{ summary: 'FINAL' }]);
  // The insert, the edit, and a single write by the handler.
  expect(await database.query('select pgwake.head()::int')).toEqual([{ head: 3 }]);
});
