-- The query with which the slower path renders a row, as $1. Declared immutable for until_altered.
create or replace function pgwake.row_query(sample anyelement, topic text, options jsonb) returns text
language plpgsql immutable set quote_all_identifiers = off as $$
declare
  guard text := case when not pgwake.is_trusted_session(topic) then format('where pgwake.require_write(%L)', topic) end;
begin
  -- unnest takes the row apart once, where ($1).name would copy it for each column.
  return (select format('select %s, %s, %s from unnest(array[$1]) source %s', topic_sql, key_sql, data_sql, guard)
          from pgwake.layout_expressions(sample, topic, options, 'source'));
end $$;
