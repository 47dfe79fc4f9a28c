// Package followed is what seatgrid's own sources hold of a railway's databases.
//
// Package cdc/follow reads those databases, and writes three published tables in each source:
//
//   - followed_tickets has the rows that could be placed. The listener turns them into ordinary ticket changes.
//   - followed_problems has those that could not. Each makes the counts of the runs that it names inexact.
//   - followed_databases says how far each database has come, which bounds the freshness of its trains.
//
// Gates write followed_marks. A [Store] names the databases to follow, lists their problems, and hands
// out the marks that are to be written back.
package followed
