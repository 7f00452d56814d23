-- Every statement here runs on both SQLite and PostgreSQL. Times are microseconds since 1970.
-- +goose Up
CREATE TABLE profiled_tag_notes (
  tag TEXT PRIMARY KEY,
  title TEXT NOT NULL,
  description TEXT NOT NULL,
  category TEXT NOT NULL
);

CREATE TABLE profiled_audiences (
  name TEXT PRIMARY KEY,
  kind TEXT NOT NULL,
  expr TEXT NOT NULL,
  set_id TEXT NOT NULL,
  description TEXT NOT NULL,
  author TEXT NOT NULL,
  updated BIGINT NOT NULL
);

CREATE TABLE profiled_audience_sizes (
  audience TEXT NOT NULL,
  generation TEXT NOT NULL,
  size BIGINT NOT NULL,
  measured BIGINT NOT NULL,
  PRIMARY KEY (audience, generation)
);

CREATE TABLE profiled_tokens (
  name TEXT PRIMARY KEY,
  hash TEXT NOT NULL UNIQUE,
  role TEXT NOT NULL,
  created BIGINT NOT NULL
);

CREATE TABLE profiled_settings (
  name TEXT PRIMARY KEY,
  value TEXT NOT NULL
);

CREATE TABLE profiled_jobs (
  id TEXT PRIMARY KEY,
  started BIGINT NOT NULL,
  body TEXT NOT NULL
);

CREATE TABLE profiled_audit (
  id TEXT PRIMARY KEY,
  actor TEXT NOT NULL,
  action TEXT NOT NULL,
  detail TEXT NOT NULL,
  happened BIGINT NOT NULL
);
