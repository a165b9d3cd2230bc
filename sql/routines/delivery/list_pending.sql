-- A shard's first undelivered events in a range of positions, from the batches alone.
--
-- Takes:    through  at most the shard's horizon, so that one list of topics applies
-- Returns:  parallel arrays in order of position, or nulls if there is none
create or replace function pgwake.list_pending(
  checkpoint pgwake.checkpoints, after_position bigint, through bigint, max_events integer,
  out positions bigint[], out ids bigint[], out hashes integer[], out routes integer[], out sizes integer[]
)
language plpgsql stable
set search_path = pg_catalog, pg_temp set enable_seqscan = off set enable_bitmapscan = off set jit = off
set plan_cache_mode = force_generic_plan set enable_sort = off set enable_incremental_sort = on as $$
#variable_conflict use_column
declare
  subscription pgwake.subscriptions := (select s from pgwake.subscriptions s where s.id = checkpoint.subscription_id);
  subscribed integer[] := (pgwake.topic_list(checkpoint.subscription_id, after_position)).routes;
  -- A re-sharding may have removed the shard since the caller read its checkpoint.
  below integer := pgwake.shard_start(least(checkpoint.shard, subscription.shards), subscription.shards) - 1;
  highest integer := pgwake.shard_start(least(checkpoint.shard + 1, subscription.shards), subscription.shards) - 1;
  done_hashes integer[] := subscription.done_hashes;
  done_positions bigint[] := subscription.done_positions;
  done_ahead int8multirange := checkpoint.done_ahead;
  -- Beyond this, nothing has been delivered out of turn.
  untouched_after bigint := greatest(upper(done_ahead), (select max(done) from unnest(done_positions) done));
begin
  -- Each step is in the index's order, so that the scan stops at the limit.
  with slices as (
    select position batch, position - length base, route_set, offsets, ids, hashes, routes, sizes,
           case when by_hash then width_bucket(below, hashes) + 1 else 1 end low,
           case when by_hash then width_bucket(highest, hashes) else length end high,
           by_hash and route_set <@ subscribed and position <= through
             and position - length >= greatest(after_position, untouched_after) is_all_pending
    from pgwake.batches
    where position > after_position and position < through + pgwake.batch_capacity() and route_set && subscribed
    order by batch
  ), candidates as (
    -- Searching an array costs far less than unpacking it, which keeps a rare topic cheap in a busy log.
    select batch, base, is_all_pending, offsets, ids, hashes, routes, sizes,
           unnest(case when high - low < 16 or route_set <@ subscribed then (pgwake.counting())[low:high]
                       else array(select (low - 1 + unnest(array_positions(routes[low:high], route)))::smallint
                                  from unnest(route_set) route where route = any(subscribed)) end) place
    from slices order by batch
  ), listed as (
    select position, id, hash, route, size
    from (select batch, is_all_pending, base + offsets[place] "position", ids[place] id, hashes[place] hash,
                 routes[place] route, sizes[place] size from candidates) e
    where is_all_pending
       or position > after_position and position <= through and route = any(subscribed)
          and hash > below and hash <= highest
          and (position > untouched_after
               or not done_ahead @> position and position > done_positions[width_bucket(hash, done_hashes)])
    order by batch, position limit max_events
  )
  select array_agg(position), array_agg(id), array_agg(hash), array_agg(route), array_agg(size)
  into positions, ids, hashes, routes, sizes from listed;
end $$;
