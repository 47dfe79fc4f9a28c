// Package realtime takes in GTFS-Realtime trip updates.
//
// [Read] is pure: it turns a message into a report for each run that the message names. [Service.Apply] stores
// those reports in Postgres, from where they reach every node through the change stream. [Feed.Fetch] gets a
// message from a URL.
//
// A report is kept apart from what operators have said of the run, and it expires. Package running decides
// between the two. Nothing here touches a ticket.
//
// The files:
//
//   - message.go: decoding a message, and the steps for each trip update.
//   - find_run.go: which run an update means.
//   - stops.go: which stop each of its entries means, and how delays carry on from there.
//   - service.go: a message's age and order, and storing it.
//   - feed.go: the settings, and fetching.
package realtime
