-- +goose Up

-- Lets a gate desk tell staff that a refused passenger's ticket was refunded. Only refunds write to it.
CREATE INDEX ON seatgrid.tickets (upper(replace(id_number, ' ', ''))) WHERE status = 'refunded';
