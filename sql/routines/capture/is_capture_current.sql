-- Whether a table is captured exactly as `capture` would do it now.
--
-- Locks:    none, but the caller must keep migrations off the table.
create or replace function pgwake.is_capture_current(target regclass, options jsonb) returns boolean
language plpgsql set search_path = pg_catalog, pg_temp set quote_all_identifiers = off as $$
declare
  applied pgwake.tables := (select t from pgwake.tables t where topic = target::text);
begin
  return (applied.relation = target and applied.options = options
          and applied.shape = pgwake.table_shape(target, applied.topic, options)
          and not exists (select from pgwake.trigger_states(applied) where state <> 'always')
          and applied.definition = pgwake.digest(pgwake.prepare_capture(target, options)::text)) is true;
end $$;
