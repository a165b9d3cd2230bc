-- Logs one change. Order is kept for each key, so an update of the key is a delete of one and an insert of another.
--
-- Returns:  false, so that a trigger which calls it from its WHEN clause queues nothing
create or replace function pgwake.log_change(
  topic text, op text, old_key text, old_data text, new_key text, new_data text
) returns boolean
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  if op = 'update' and old_key collate "C" is distinct from new_key then
    return pgwake.log_change(topic, 'delete', old_key, old_data, null, null)
        or pgwake.log_change(topic, 'insert', null, null, new_key, new_data);
  elsif op = 'truncate' then
    if not pgwake.is_trusted_session(topic) then perform pgwake.require_write(topic); end if;
    perform set_config(pgwake.truncating_flag(topic), 'off', true);
  end if;
  insert into pgwake.events (topic, op, key, data, old, context)
  values (topic, op, coalesce(new_key, old_key), new_data, old_data, pgwake.context());
  return pgwake.ring();
end $$;
