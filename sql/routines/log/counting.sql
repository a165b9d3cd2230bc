-- 1, 2, 3 and so on: the offsets of a full batch in order of position. It is immutable, so a cached plan holds the result.
create or replace function pgwake.counting() returns smallint[]
language sql immutable as $$
  select array(select pg_catalog.generate_series(1, pgwake.batch_capacity()))::smallint[]
$$;
