-- +goose Up

-- Whether the node was one of several when it last announced itself. If so, its loss may leave one copy.
ALTER TABLE seatgrid.nodes ADD has_peers boolean NOT NULL DEFAULT false;
