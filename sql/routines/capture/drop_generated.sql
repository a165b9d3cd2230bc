-- Drops what was generated for a topic: marks, its row type, and functions with their triggers, on whichever table
-- those are now.
--
-- Takes:    kept_operations  their triggers stay, which spares the table a lock against readers
create or replace function pgwake.drop_generated(topic text, kept_operations jsonb) returns void
language plpgsql set search_path = pg_catalog, pg_temp set client_min_messages = warning as $$
declare
  id text := pgwake.digest(topic);
  statement text;
begin
  for statement in
    select format('drop function %s cascade', oid::regprocedure) from pg_proc
    where pronamespace = 'pgwake_capture'::regnamespace and proname like '%' || id
      and not kept_operations ? replace(proname, '_' || id, '')
      and not (proname = 'partitions_' || id and kept_operations ?& '{delete,truncate}')
    union all
    select format('drop statistics pgwake_capture.%I', stxname) from pg_statistic_ext
    where stxnamespace = 'pgwake_capture'::regnamespace and starts_with(stxname, 'mark_' || id)
    union all
    select format('drop type if exists pgwake_capture.row_%s', id)
  loop
    execute statement;
  end loop;
end $$;
