-- The setting that is on while a partitioned table is being truncated as a whole. See before_truncate.
create or replace function pgwake.truncating_flag(topic text) returns text
language sql stable as $$
  select '@schema@.truncating_' || pgwake.digest(topic)
$$;
