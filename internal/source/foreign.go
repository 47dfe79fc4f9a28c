package source

import "github.com/jackc/pgx/v5"

// ConnConfig configures a connection to a database that is not a source, with a source's timeout, formats and
// rule on TLS. It reports false for an unusable URL, and gives no reason because that could quote a password.
func ConnConfig(url string) (*pgx.ConnConfig, bool) {
	db, usable := parseURL(url)
	if !usable {
		return nil, false
	}
	config := db.config.ConnConfig
	config.OnNotice = nil
	return config, true
}
