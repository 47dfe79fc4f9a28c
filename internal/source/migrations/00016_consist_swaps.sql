-- +goose Up

-- The runs that an operator has given another consist of the plan. Every import applies these again.
CREATE TABLE seatgrid.consist_swaps (
    run_id  bigint PRIMARY KEY,
    consist text NOT NULL
);
