-- Gives one of uncovered_partitions its trigger.
--
-- Locks:    that one against writers, until commit. The caller holds apply's lock.
create or replace function pgwake.cover_partition(topic text, member regclass) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  -- Each topic has its own, so that drop_generated takes the triggers with it.
  trigger_function text := 'pgwake_capture.partitions_' || pgwake.digest(topic);
begin
  if to_regproc(trigger_function) is null then
    execute format(
      'create function %s() returns trigger language plpgsql security definer set search_path = pg_catalog, pg_temp as %L',
      -- A deploy that is rolled back may take the routine away, and must not break TRUNCATE.
      trigger_function, format('begin if to_regproc(%L) is not null then perform pgwake.before_truncate(%L, tg_relid); end if; '
                               'return null; end', 'pgwake.before_truncate', topic));
  end if;
  execute format('create or replace trigger "@schema@_partition" before truncate on %1$s execute function %2$s();'
                 'alter table only %1$s enable always trigger "@schema@_partition"', member, trigger_function);
end $$;
