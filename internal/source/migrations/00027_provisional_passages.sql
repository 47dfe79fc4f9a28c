-- +goose Up

-- The passages that gates allowed from memory while this database was down, written once it was back.
CREATE TABLE seatgrid.provisional_passages (
    ticket_id   bigint NOT NULL,
    step        text NOT NULL CHECK (step IN ('entered', 'exited')),
    request     text NOT NULL,
    passed_at   timestamptz NOT NULL,
    recorded_at timestamptz NOT NULL DEFAULT now(),
    -- The ticket is from a railway's own database.
    followed    boolean NOT NULL,
    -- Why the ticket did not take the mark, or NULL if it did.
    conflict    text,
    PRIMARY KEY (ticket_id, step, request)
);
CREATE INDEX ON seatgrid.provisional_passages (recorded_at) WHERE conflict IS NOT NULL OR followed;

-- The passages that should not have been allowed. A refund in a railway's own database may arrive after the mark
-- was written, because its follower has the outage to catch up on. So those tickets are judged as they are now.
CREATE VIEW seatgrid.provisional_conflicts AS
SELECT p.ticket_id, p.step, coalesce(p.conflict, f.status, 'removed') AS cause, p.passed_at, p.recorded_at
FROM seatgrid.provisional_passages p LEFT JOIN seatgrid.followed_tickets f ON p.followed AND f.id = p.ticket_id
WHERE p.conflict IS NOT NULL OR p.followed AND (f.id IS NULL OR NOT seatgrid.is_live(f.status));
