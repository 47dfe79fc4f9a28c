-- +goose Up

-- Expressions that many queries share. Postgres inlines these functions, so a call costs nothing, and a
-- query that uses is_live can still use a partial index.

-- is_live reports whether a ticket in this status takes its seat.
CREATE FUNCTION seatgrid.is_live(status text) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN status IN ('held', 'paid', 'collected', 'entered', 'exited');

-- commit_locally lets the calling transaction commit without waiting for a synchronous standby, which may be down.
-- It is for writes that nobody misses after a failover, such as the journal: a new timeline starts from a new snapshot.
CREATE FUNCTION seatgrid.commit_locally() RETURNS text LANGUAGE sql VOLATILE
RETURN set_config('synchronous_commit', 'local', true);

-- server_start returns when this Postgres server was started, in Unix seconds. It changes with every restart or failover.
CREATE FUNCTION seatgrid.server_start() RETURNS text LANGUAGE sql STABLE
RETURN extract(epoch FROM pg_postmaster_start_time())::text;
