-- +goose Up

-- A passenger who changes seats or trains without passing a gate enters on one ticket and exits on a later one.
-- By then the earlier rides may be long over, and the grid may have dropped their tickets. So the entry gate records
-- those tickets here, in the later ticket's source. This only helps to find them: their own rows decide the exit.
CREATE TABLE seatgrid.connections (
    ticket_id       bigint PRIMARY KEY,
    earlier_tickets bigint[] NOT NULL
);
