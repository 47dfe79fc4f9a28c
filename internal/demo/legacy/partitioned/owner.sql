GRANT USAGE ON SCHEMA sales TO seatgrid_reader;
GRANT SELECT ON sales.ticket TO seatgrid_reader;
GRANT EXECUTE ON FUNCTION sales.reveal TO seatgrid_reader;
CREATE PUBLICATION seatgrid FOR TABLE sales.ticket;
