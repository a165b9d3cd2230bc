-- As to_json, which looks up the type's output function again for each element.
create or replace function pgwake.json_list(numbers bigint[]) returns json
language sql stable as $$
  select ('[' || array_to_string(numbers, ',') || ']')::json
$$;
