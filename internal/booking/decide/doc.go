// Package decide is the pure core of selling: given a run's seats and its pending orders, it says what
// becomes of each order. It does no I/O and reads no clock, so it is tested without a database.
//
// The allocator takes each run of a batch through four steps:
//
//  1. Unless [RunBatch.StockSuffices], it reads the run's tickets and calls [Stock.Load].
//  2. [RunBatch.Claim] claims the passengers who may get seats.
//  3. It reads those passengers' tickets, and adds them to the [Claim].
//  4. [RunBatch.Decide] returns the decisions, which the allocator writes before it releases the claim.
//
// The files are:
//
//   - rules.go: [Rules], why a ride cannot be sold. The precheck of new orders uses it too.
//   - run_batch.go: [RunBatch], the decision for each order of one run.
//   - stock.go: [Stock], what is remembered of a run's seats between batches.
//   - locked_seats.go: keeping orders away from seats that open transactions are selling.
//   - claims.go: [Claims], which keep one passenger off two trains at once.
//   - waiting.go: who is on a run's waitlist, so that nobody joins it twice.
//   - leg.go: the stored form of a ride.
package decide
