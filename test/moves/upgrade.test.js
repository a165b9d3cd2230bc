import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { createDatabase } from '../support/database.js';
import { appliedFeed, useFeed } from '../support/feed.js';
import { queryOnce } from '../support/owned-database.js';
import { shopConfig } from './released/shop.js';

/**
 * As released/record.js left it. `search` has had version 0 of order 2 and parked that of order 1; version 1 of both
 * is sealed, and version 2 is not. `mail` is paused before 330 notes, and `meter` has begun a backfill.
 */
async function releasedShop() {
  const database = await createDatabase();
  await queryOnce(database.url, gunzipSync(readFileSync(new URL('released/0.1.0.sql.gz', import.meta.url))).toString());
  const delivered = { search: [], meter: [], mail: [] };
  const config = shopConfig((name) => (events) => void delivered[name].push(...events));
  return { ...database, config, delivered };
}

const versionsOf = (events, order) => events.filter(({ key }) => key === order).map(({ data }) => data);
const versions = (id, ...numbers) => numbers.map((v) => ({ id, v, m: 'ok' }));

test.each(['in place', 'straight after a restore'])('a released database is upgraded whole, %s', async (how) => {
  const shop = await releasedShop();
  const { query, delivered } = shop;
  // The release's own seal takes the log into this cluster.
  if (how === 'in place') await query('select pgwake.seal()');
  const writer = await shop.connect();
  const write = (n) =>
    writer.query(`update orders set v = ${n}; insert into readings values (${n});
      insert into outbox values ('note', '"outbox ${n}"')`);

  await write(3);
  const feed = await appliedFeed(shop, shop.config);
  await write(4);
  expect((await feed.run('parked', { subscription: 'search' })).keys).toMatchObject([{ key: '1', position: 1 }]);
  await feed.run('retry', { subscription: 'search' });
  expect(await feed.run('resume', { subscription: 'mail' })).toMatchObject({ wasPaused: true });
  const deliverAll = () =>
    expect
      .poll(() => feed.sweep().then(() => query(`select subscription from pgwake.status where state <> 'caught up'`)))
      .toEqual([]);
  await deliverAll();

  expect(versionsOf(delivered.search, '1')).toEqual(versions('1', 0, 1, 2, 3, 4));
  expect(versionsOf(delivered.search, '2')).toEqual(versions('2', 1, 2, 3, 4));
  expect(delivered.meter.map(({ op, key }) => `${op} ${key}`)).toEqual([
    'insert 3',
    'insert 4',
    ...[3, 4, 10, 11].map((id) => `read ${id}`),
  ]);
  const notes = Array.from({ length: 330 }, (_, index) => index + 1);
  for (let key = 0; key < 7; key++) {
    expect(versionsOf(delivered.mail, `${key}`)).toEqual(notes.filter((n) => n % 7 === key));
  }
  expect(versionsOf(delivered.mail, null).sort()).toEqual(['outbox 3', 'outbox 4']);
  expect(await feed.run('apply')).toEqual({ changes: [], notes: [] });
  expect(await query('select * from pgwake.capture_faults()')).toEqual([]);
});

test('what the release had delivered can be replayed', async () => {
  const shop = await releasedShop();
  const feed = await appliedFeed(shop, shop.config);
  expect(await feed.run('replay', { subscription: 'search', from: 'earliest' })).toMatchObject({ from: 1, events: 2 });
  await feed.sweep();
  for (const id of ['1', '2']) expect(versionsOf(shop.delivered.search, id)).toEqual(versions(id, 0, 1, 2));
});

test('a released database can be uninstalled without an upgrade', async () => {
  const shop = await releasedShop();
  const removal = await useFeed(shop, shop.config).run('uninstall', { discardsUndelivered: true });
  expect(removal).toMatchObject({
    outcome: 'removed',
    undelivered: [{ subscription: 'mail', events: 330 }, { subscription: 'search' }],
  });
});

test('an upgrade ends with the same routines, columns, indexes, triggers and privileges as a new installation', async () => {
  const [upgraded, fresh] = [await releasedShop(), await releasedShop()];
  await fresh.query('drop schema pgwake, pgwake_capture cascade');
  const contents = async (shop) => {
    await useFeed(shop, shop.config).run('apply');
    return shop.query(`
      select concat_ws(' ', oid::regprocedure, md5(prosrc), has_function_privilege('public', oid, 'execute')) it
      from pg_proc where pronamespace::regnamespace::text like 'pgwake%'
      union all select concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default)
      from information_schema.columns where table_schema = 'pgwake'
      union all select indexdef from pg_indexes where schemaname = 'pgwake'
      union all select pg_get_triggerdef(oid) from pg_trigger where not tgisinternal
      order by 1`);
  };
  expect(await contents(upgraded)).toEqual(await contents(fresh));
});
