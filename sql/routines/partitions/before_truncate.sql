-- Logs a delete for each row of a partition that is about to be truncated without its table. The table's own TRUNCATE
-- comes here first, and silences its partitions until log_change has logged it as one event.
--
-- Takes:    truncated  the captured table or a partition, which the caller has locked. One that has since been
--                      detached keeps its trigger, and is ignored
create or replace function pgwake.before_truncate(topic text, truncated regclass) returns void
language plpgsql set search_path = pg_catalog, pg_temp set row_security = off set jit = off as $$
declare
  captured regclass := pgwake.captured_relation(topic);
begin
  if not pgwake_capture.is_on() then return; end if;
  if truncated = captured then
    perform set_config(pgwake.truncating_flag(topic), 'on', true);
    return;
  end if;
  if current_setting(pgwake.truncating_flag(topic), true) = 'on' or pg_relation_size(truncated) = 0
     or (captured in (select pg_partition_ancestors(truncated))) is not true then
    return;
  end if;

  -- TRUNCATE also removes the rows that a query cannot see.
  if current_setting('transaction_isolation') in ('repeatable read', 'serializable') then
    perform pgwake.refuse('rows_hidden', format(
      'Cannot log the rows of %s from this transaction''s snapshot, which may be out of date. Truncate it in a READ COMMITTED transaction.',
      truncated));
  elsif row_security_active(truncated) or not has_table_privilege(truncated, 'select') then
    perform pgwake.refuse('rows_hidden', format(
      'Cannot log the rows of %s, which the role %I may not all read. Delete them through %s instead.', truncated, current_user, captured));
  end if;
  execute format('select count(pgwake_capture.delete_%s(source.*::%s)) from only %s source', pgwake.digest(topic), captured, truncated);
end $$;
