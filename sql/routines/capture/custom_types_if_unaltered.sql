-- Whether this session may use the SQL that was generated for a table. Declared immutable for until_altered.
--
-- Returns:  null if it must take the slower path, else the user-defined types of the table's columns: see row_layout
create or replace function pgwake.custom_types_if_unaltered(sample anyelement, topic text, options jsonb, expected text)
returns oid[]
language plpgsql immutable set quote_all_identifiers = off as $$
begin
  if not pgwake.is_trusted_session(topic) then return null; end if;
  return (select coalesce(custom_types, '{}') from pgwake.row_layout(sample, topic, options, 'new') where signature = expected);
end $$;
