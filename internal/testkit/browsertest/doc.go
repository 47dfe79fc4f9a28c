// Package browsertest drives the web page in Chromium, against a real node on a real Postgres.
package browsertest
