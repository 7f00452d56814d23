package clickhouse

import "context"

// settings are ClickHouse's, by name.
type settings = map[string]string

var (
	// readSettings have ClickHouse give a query up when its client goes away.
	readSettings = settings{
		"readonly": "2", "cancel_http_readonly_queries_on_client_close": "1",
		"default_format": "ArrowStream", "output_format_arrow_compression_method": "none",
	}
	// writeSettings make a write answer only once it is done on every shard, exactly as it was sent.
	writeSettings = settings{
		"wait_end_of_query":                  "1",
		"async_insert":                       "0",
		"distributed_foreground_insert":      "1",
		"parallel_distributed_insert_select": "0",
		"max_partitions_per_insert_block":    "0",
		"insert_deduplicate":                 "0",
		"deduplicate_insert":                 "disable",
		"max_table_size_to_drop":             "0",
	}
)

// findResets returns the defaults of those settings that the user's profile has changed, and that would change an answer
// or cut it short. Its limits stay.
func (c *conn) findResets(ctx context.Context) (settings, error) {
	rows, err := c.rows(ctx, statement{sql: `SELECT name, default FROM system.settings WHERE value != default AND (name LIKE '%overflow_mode%' OR name IN (
		'limit', 'offset', 'join_use_nulls', 'join_default_strictness', 'enable_analyzer', 'prefer_column_name_to_alias', 'use_query_cache',
		'aggregate_functions_null_for_empty', 'empty_result_for_aggregation_by_empty_set', 'count_distinct_implementation', 'data_type_default_nullable',
		'skip_unavailable_shards', 'prefer_global_in_and_join', 'distributed_group_by_no_merge', 'distributed_ddl_output_mode',
		'materialized_views_ignore_errors', 'output_format_arrow_low_cardinality_as_dictionary'))`}, text, text)
	resets := settings{}
	for _, row := range rows {
		resets[row[0].Label] = row[1].Label
	}
	return resets, err
}
