// Package setup starts, changes and ends the following of a railway's databases, for the whole cluster.
//
// [Set] and [Stop] store what is to be followed, which running nodes take up by themselves. Both then drop the
// cluster's slot in each database that is no longer followed. A database that cannot be reached is remembered, and
// the next call tries it again.
package setup
