-- +goose Up

-- What a follower leaves for the next one, and reports about itself. It is not published.
CREATE TABLE seatgrid.followers (
    database           text PRIMARY KEY REFERENCES seatgrid.followed_databases ON DELETE CASCADE,
    -- These three are in every source, and are committed with its tickets.
    lineage            text NOT NULL DEFAULT '', -- the server, catalog and mapping that the tickets were read from; '' if in doubt
    lsn                bigint NOT NULL DEFAULT 0, -- every commit up to this point of the railway's WAL is in this source
    scanned_version    integer NOT NULL DEFAULT 0, -- the timetable under which every row was last read
    -- The rest is used only in the first source.
    node               text NOT NULL DEFAULT '',
    phase              text NOT NULL DEFAULT 'starting',
    rows_read          bigint NOT NULL DEFAULT 0,
    rows_expected      bigint NOT NULL DEFAULT 0,
    retained_wal_bytes bigint NOT NULL DEFAULT 0,
    warning            text NOT NULL DEFAULT '', -- why a reload fails while the former mapping is still followed
    rescans_asked      bigint NOT NULL DEFAULT 0, -- `verify --repair` raises this
    rescans_done       bigint NOT NULL DEFAULT 0
);

-- check_follower fails unless the caller is the database's follower, and keeps it so until its transaction ends.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.check_follower(database_name text, follower_epoch bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM seatgrid.followed_databases WHERE name = database_name AND epoch = follower_epoch FOR SHARE;
    IF NOT FOUND THEN
        RAISE 'another follower has taken over' USING ERRCODE = 'SG0F1';
    END IF;
END $$;
-- +goose StatementEnd
