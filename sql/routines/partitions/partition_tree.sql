-- A table and its partitions at every depth. pg_partition_tree would lock each of them.
create or replace function pgwake.partition_tree(root regclass) returns setof regclass
language sql stable as $$
  with recursive tree(member) as (
    select root::oid
    union all
    select i.inhrelid from tree join pg_inherits i on i.inhparent = member
    join pg_class c on c.oid = i.inhrelid and c.relispartition
  )
  select member::regclass from tree
$$;
