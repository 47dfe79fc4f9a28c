// Package simulate sells tickets to made-up passengers by plain SQL, as a ticket window would.
// The demo, `seatgrid simulate`, the benchmarks and the tests use it.
//
//   - Run (run.go) makes one small transaction after another at a given rate. Each of its workers
//     is a clerk (clerk.go), which picks what to sell, pay, refund or change.
//   - Fill (fill.go) loads many tickets at once with COPY. fill_plan.go decides how many each run
//     gets, and on which seats.
//   - Passenger (passenger.go) makes up the documents and names.
//   - CheckOnlyMadeUp (real.go) lets a caller refuse a database that holds real tickets.
package simulate
