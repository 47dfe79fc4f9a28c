-- +goose Up

-- A passenger who changes seats or trains without passing a gate exits on a later ticket than they entered on.
-- By then the grid may have dropped the earlier tickets, whose rides are long over, so the entry gate notes
-- them here, in the later ticket's source. A row only helps to find tickets: their own rows decide the exit.
CREATE TABLE seatgrid.connections (
    ticket_id       bigint PRIMARY KEY,
    earlier_tickets bigint[] NOT NULL
);
