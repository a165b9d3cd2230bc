-- As count_events, for a range of any length, in bounded time: its start is counted, and the rest is sampled.
--
-- Takes:    budget  about how many positions to look at
-- Returns:  first   the first such event, or for an estimate that met none, the first position that was not counted
create or replace function pgwake.survey(
  subscription pgwake.subscriptions, after_position bigint, through bigint, settled boolean, budget integer,
  out events bigint, out first bigint, out is_estimate boolean
)
language plpgsql stable set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
declare
  width constant integer := pgwake.batch_capacity();
  samples integer := least(greatest(budget / 3000, 8), 500);
  -- Under light traffic each batch holds one event, and costs about as much as 16 in a full one.
  counted_through bigint := least(through, after_position + budget, (
    select position from pgwake.batches where position > after_position order by position offset budget / 16 limit 1));
  stride bigint := (through - counted_through) / samples;
begin
  is_estimate := stride > width;
  if not is_estimate then counted_through := greatest(through, after_position); end if;
  select * into events, first
  from pgwake.count_events(subscription, int8multirange(int8range(after_position, counted_through, '(]')), settled);
  if not is_estimate then return; end if;

  first := coalesce(first, counted_through + 1);
  -- Each sample lies somewhere in its stride, so that traffic with a rhythm cannot fool them all.
  events := events + (through - counted_through) * (pgwake.count_events(subscription, (
    select range_agg(int8range(start, start + width, '(]'))
    from generate_series(0, samples - 1) n,
         lateral (select counted_through + n * stride + (hashint4(n) & 2147483647) % (stride - width) start) s
  ), settled)).events / (samples * width);
end $$;
