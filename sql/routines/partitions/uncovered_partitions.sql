-- What lacks the trigger that calls before_truncate, among a partitioned table and the partitions that hold its rows.
-- Partitions inherit only row triggers, so each new one does. It waits for no lock.
create or replace function pgwake.uncovered_partitions(captured pgwake.tables) returns setof regclass
language sql stable as $$
  select member from pg_class root, pgwake.partition_tree(root.oid) member join pg_class c on c.oid = member
  where root.oid = captured.relation and root.relkind = 'p' and captured.options -> 'operations' ?& '{delete,truncate}'
    and (c.oid = root.oid or c.relkind = 'r') and pg_has_role(c.relowner, 'usage')
    and not exists (
      select from pg_trigger
      where tgrelid = member and tgenabled = 'A' and tgfoid = to_regproc('pgwake_capture.partitions_' || pgwake.digest(captured.topic)))
$$;
