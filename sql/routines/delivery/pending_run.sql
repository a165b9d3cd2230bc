-- A shortcut for list_pending, at a tenth of its cost: where every event after a position is the shard's to deliver, they
-- are slices of the batches.
--
-- Returns:  parallel arrays for consecutive positions, or null ids if the shortcut does not apply
create or replace function pgwake.pending_run(
  checkpoint pgwake.checkpoints, after_position bigint, through bigint, max_events integer,
  out ids bigint[], out hashes integer[], out routes integer[], out sizes integer[]
)
language plpgsql stable as $$
declare
  last_position bigint := least(through, after_position + max_events);
  subscribed integer[];
  batch record;
begin
  perform from pgwake.subscriptions
  where id = checkpoint.subscription_id and shards = 1 and after_position >= all(done_positions);
  if not found or upper(checkpoint.done_ahead) > after_position + 1 then return; end if;
  subscribed := (pgwake.topic_list(checkpoint.subscription_id, after_position)).routes;

  for batch in
    select b.*, greatest(after_position - b.position + b.length + 1, 1)::integer low,
           least(last_position - b.position + b.length, b.length)::integer high
    from pgwake.batches b where b.position > after_position and b.position < last_position + pgwake.batch_capacity()
    order by b.position
  loop
    exit when batch.low > batch.high;
    -- Left to list_pending as a whole, so that a mixed log does not come in many short pages.
    if batch.by_hash or not batch.route_set <@ subscribed then
      ids := null;
      return;
    end if;
    ids := ids || batch.ids[batch.low:batch.high];
    hashes := hashes || batch.hashes[batch.low:batch.high];
    routes := routes || batch.routes[batch.low:batch.high];
    sizes := sizes || batch.sizes[batch.low:batch.high];
  end loop;
end $$;
