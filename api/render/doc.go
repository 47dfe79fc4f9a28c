// Package render writes the JSON of availability answers and ticket lookups by hand.
//
// An answer has dozens of rows, and encoding them by reflection would cost far more than counting
// their seats (BenchmarkRender in package api compares the two).
// So a [Text] escapes a timetable's names once, and a row is then mostly copying.
// Make one with [NewText] for each timetable. It is safe for concurrent use.
//
// Every Append function adds to a buffer and returns it, as those of strconv do, and allocates only
// if the buffer has to grow. Some leave their object open, so that the caller can add fields before
// closing it, and their comments say so. api/openapi.yaml defines the shapes.
//
// text.go prepares a timetable's text, rows.go writes trains and stations, tickets.go writes
// tickets, and values.go writes numbers, times and an answer's stamp.
package render
