-- The most events in a batch: as many as fit in a page. Stored batches rely on it, so it may only grow.
create or replace function pgwake.batch_capacity() returns integer
language sql immutable as $$ select 320 $$;
