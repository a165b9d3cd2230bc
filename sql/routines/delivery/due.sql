-- Finds the shards that need a consumer, and marks them as waiting. Those with no event of their own advance here.
--
-- Takes:    sweep_names    null from the listener, which gets each shard once until its hint counts as lost; from a
--                          sweep the subscriptions that it can deliver, hinted or not
--           sweep_through  a sweep's end; null for the head
--           is_last_look   the caller is about to sleep, so advance now what could otherwise wait a little
-- Returns:  { head, hints: [{ subscription, shard }], longest waiting first; leased: how many drains are running;
--             wakeInMs: when something can next fall due without a write, or null }
-- Locks:    never waits.
create or replace function pgwake.due(sweep_names text[], sweep_through bigint, is_last_look boolean) returns json
language plpgsql set search_path = pg_catalog, pg_temp set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  head bigint := coalesce(sweep_through, pgwake.head());
  is_sweep boolean := sweep_names is not null;
  candidate record;
  checkpoint pgwake.checkpoints;
  ready_at timestamptz;
  wake_at timestamptz;
  reach bigint;
  is_due boolean;
  has_advanced boolean := false;
  has_stopped_short boolean := false;
  leased integer := 0;
  hints json[] := '{}';
begin
  for candidate in
    select c as checkpoint, c.ctid as address, c.xmin as version, s.name
    from pgwake.subscriptions s join pgwake.checkpoints c on c.subscription_id = s.id
    where s.paused_reason is null and coalesce(s.name = any(sweep_names), s.in_config)
    order by c.hinted_at nulls last, c.released_at nulls first
  loop
    checkpoint := candidate.checkpoint;
    if checkpoint.lease_until > now() then
      leased := leased + 1;
      -- Sooner than its expiry, because that drain may pass a TRUNCATE at which others wait.
      wake_at := least(wake_at, checkpoint.lease_until, now() + interval '1 second');
      continue;
    end if;
    if checkpoint.shard = -1 then
      ready_at := (select retry_at from pgwake.parked_keys where subscription_id = checkpoint.subscription_id
                   order by retry_at limit 1);
      continue when checkpoint.hinted_at is null and coalesce(ready_at, 'infinity') = 'infinity';
      if checkpoint.hinted_at is not null then ready_at := null; end if;
    else
      continue when checkpoint.position >= head and (is_sweep or checkpoint.hinted_at is null);
      ready_at := null;
    end if;
    ready_at := greatest(ready_at, checkpoint.retry_at, case when not is_sweep then checkpoint.rehint_at end);
    if ready_at > now() then
      wake_at := least(wake_at, ready_at);
      continue;
    end if;

    is_due := checkpoint.shard = -1 or checkpoint.hinted_at is not null;
    if not is_due then
      reach := pgwake.horizon(checkpoint.subscription_id, checkpoint.shard, checkpoint.position, head);
      is_due := (pgwake.list_pending(checkpoint, checkpoint.position, reach, 1)).ids is not null;
      has_stopped_short := has_stopped_short or not is_due and reach < head;
      -- Advancing every idle shard on every tick would cost more than the writes that are being delivered.
      continue when not is_due and (reach = checkpoint.position or not is_last_look and reach = head
                                    and checkpoint.advanced_at > now() - interval '250 milliseconds');
    end if;

    if not (is_sweep and checkpoint.hinted_at is not null) then
      -- What was found holds only for that version of the row: a replay or a re-sharding may have replaced it.
      perform from pgwake.checkpoints where ctid = candidate.address and xmin = candidate.version for update skip locked;
      if not found then
        wake_at := least(wake_at, now() + interval '20 milliseconds');
        continue when not (is_sweep and is_due);
      elsif is_due then
        update pgwake.checkpoints
        set hinted_at = coalesce(hinted_at, now()),
            rehint_at = case when not is_sweep then now() + least(greatest(now() - hinted_at, '2 seconds'), '30 seconds') end
        where ctid = candidate.address returning least(wake_at, rehint_at) into wake_at;
      else
        update pgwake.checkpoints set position = reach, advanced_at = now(), failures = 0 where ctid = candidate.address;
        has_advanced := true;
      end if;
    end if;
    if is_due then hints := hints || json_build_object('subscription', candidate.name, 'shard', checkpoint.shard); end if;
  end loop;

  -- Nothing written here is worth waiting for the disk.
  perform set_config('synchronous_commit', 'off', true);
  if has_advanced and has_stopped_short then wake_at := now(); end if;
  return json_build_object('head', head, 'hints', hints, 'leased', leased,
                           'wakeInMs', extract(epoch from wake_at - now()) * 1000);
end $$;
