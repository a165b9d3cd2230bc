import { expect, test } from 'vitest';
import { createDatabase } from '../support/database.js';
import { appliedFeed, useFeed } from '../support/feed.js';
import { createProject } from '../support/processes.js';

const T = 'create table t (id int primary key, secret text)';
const waiting =
  ({ query }, locktype) =>
  async () =>
    (
      await query(
        `select from pg_locks l join pg_database d on d.oid = l.database
                where not granted and locktype = $1 and datname = current_database()`,
        [locktype],
      )
    ).length;

test('an unchanged apply and the check for faults take no table lock, and write nothing', async () => {
  const database = await createDatabase(`${T} partition by list (id); create table p partition of t default`);
  const feed = await appliedFeed(database, {
    tables: { t: { exclude: ['secret'] } },
    subscriptions: { s: { topics: ['t'], handler() {} } },
  });
  const migration = await database.connect();
  await migration.query(`begin; lock table t; lock table pgwake.installation, pgwake.tables, pgwake.subscriptions,
    pgwake.batches in exclusive mode`);
  expect(await feed.run('apply')).toEqual({ changes: [], notes: [] });
  expect(await database.query('select * from pgwake.capture_faults()')).toEqual([]);
});

test('a changed apply lets writers pass while it waits for a long transaction, and leaves no gap', async () => {
  const database = await createDatabase(T);
  await appliedFeed(database, { tables: { t: {} } });
  const long = await database.connect();
  await long.query(`begin; insert into t values (0, 's')`);
  const applying = useFeed(database, { tables: { t: { exclude: ['secret'] } } }).run('apply');
  // Each write begins while apply is queued for the lock, and so could only end by apply giving way.
  for (const id of [1, 2]) {
    await expect.poll(waiting(database, 'relation'), { interval: 5 }).toBe(1);
    await database.query(`insert into t values (${id}, 's')`);
  }
  await long.query('commit');
  expect((await applying).changes).toEqual(['Change what is captured of public.t.']);
  await long.query(`insert into t values (3, 's')`);
  const logged = await database.query(`select data like '%secret%' shown from pgwake.events order by id`);
  expect(logged.map(({ shown }) => shown)).toEqual([true, true, true, false]);
});

test('of ten first applies at once, one is killed midway and the others succeed', async () => {
  const database = await createDatabase(T);
  const blocker = await database.connect();
  await blocker.query('begin; lock table t in share update exclusive mode');
  const doomed = createProject(database, 'export default { tables: { t: {} } }').start(['apply']);
  await expect.poll(waiting(database, 'relation')).toBe(1);
  const others = Array.from({ length: 9 }, () => useFeed(database, { tables: { t: {} } }).run('apply'));
  await doomed.stop('SIGKILL');
  await blocker.query('commit');
  const results = await Promise.all(others);
  expect(results.filter(({ changes }) => changes.length > 0).length).toBeLessThanOrEqual(1);
  await database.query('insert into t values (1)');
  expect(await database.query('select key from pgwake.events')).toEqual([{ key: '1' }]);
});

test.each(['a first apply', 'an upgrade'])(
  '%s gets through steady traffic that writes the tables in another order, and no write fails',
  async (kind) => {
    const database = await createDatabase('create table a (); create table b (); create table c ()');
    const config = { tables: { a: {}, b: {}, c: {} } };
    if (kind === 'an upgrade') {
      await appliedFeed(database, config);
      await database.query(
        `update pgwake.installation set routines_digest = 'old'; update pgwake.tables set definition = 'old'`,
      );
    }
    const transaction = ['c', 'b', 'a']
      .map((name) => `insert into ${name} default values; select pg_sleep(0.02);`)
      .join('');
    let isApplied = false;
    const writers = Array.from({ length: 3 }, async () => {
      while (!isApplied) await database.query(transaction);
    });
    await appliedFeed(database, config).finally(() => {
      isApplied = true;
    });
    await Promise.all(writers);
    await database.query(transaction);
    const counts = await database.query('select count(*) from pgwake.events group by xid');
    expect(new Set(counts.map(({ count }) => count))).toEqual(new Set(['3']));
  },
);
