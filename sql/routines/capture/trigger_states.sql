-- The state of each trigger that a captured table and its partitions should have.
--
-- Returns:  state  'missing', 'disabled', 'origin' (silent under session_replication_role = replica) or 'always'
create or replace function pgwake.trigger_states(captured pgwake.tables)
returns table (relation regclass, trigger_name text, state text)
language sql stable as $$
  select member, '@schema@_' || operation,
         case t.tgenabled when 'A' then 'always' when 'O' then 'origin' when 'D' then 'disabled' when 'R' then 'disabled'
                          else 'missing' end
  from pgwake.partition_tree(captured.relation) member cross join jsonb_array_elements_text(captured.options -> 'operations') operation
  left join pg_trigger t on t.tgrelid = member and t.tgname = ('@schema@_' || operation)::name
                        and t.tgfoid = 'pgwake_capture.never_called'::regproc and t.tgqual is not null
  where member = captured.relation or operation <> 'truncate'
$$;
