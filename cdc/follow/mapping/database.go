package mapping

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/seatgrid/seatgrid/internal/source"
)

// Database is one of the railway's databases.
type Database struct {
	Name string
	URL  string // it holds no password
}

// Config configures a read-only connection, under the same rule on TLS as seatgrid's own databases. The password
// and any certificates come from this machine's environment and files.
func (d Database) Config() (*pgx.ConnConfig, error) {
	config, usable := source.ConnConfig(d.URL)
	if !usable {
		return nil, fmt.Errorf("the URL of database %s is not usable on this machine; check its options and the files they name", d.Name)
	}
	config.RuntimeParams["default_transaction_read_only"] = "on"
	return config, nil
}

var errPassword = errors.New("a mapping is stored and shown, so its URLs hold no password; " +
	"give each node the password in PGPASSWORD, PGPASSFILE or ~/.pgpass")

var (
	passwordOption = regexp.MustCompile(`(?i)password\s*=`)
	// passwordBeforeHost also finds a password with signs that make the URL invalid, or that end its host early.
	passwordBeforeHost = regexp.MustCompile(`://[^:/@]*:[^=]*@`)
)

// checkURL returns a text that is equal for two URLs of one database. It reads no file and no variable, so that every
// node judges a mapping alike. Its errors never quote the URL.
func checkURL(text string) (address string, err error) {
	if passwordOption.MatchString(text) || passwordBeforeHost.MatchString(text) {
		return "", errPassword
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" || u.Opaque != "" {
		return "", errors.New("this is not a Postgres URL; write postgres://user@host:5432/database")
	}
	options := u.Query()
	_, hasPassword := u.User.Password()
	if hasPassword || options.Has("password") || options.Has("sslpassword") {
		return "", errPassword
	}
	database := strings.TrimPrefix(u.Path, "/") + options.Get("dbname")
	if database == "" {
		database = u.User.Username()
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), ":5432")
	return fmt.Sprintf("%q", []string{host, options.Get("host"), options.Get("port"), options.Get("service"), database}), nil
}

// SafeError returns an error that can be logged and stored. Postgres quotes the value that a query failed on, and
// that may be a document or a name. So only the messages about the SQL itself, the session or the server are kept.
// The result still has the SQLSTATE.
func SafeError(err error) error {
	refusal, fromPostgres := errors.AsType[*pgconn.PgError](err)
	if !fromPostgres {
		return err
	}
	safe := &pgconn.PgError{Severity: refusal.Severity, Code: refusal.Code, Message: refusal.Message, Position: refusal.Position}
	// An error with a position comes from reading the SQL, before any row.
	if refusal.Position == 0 && !neverQuotesRows(refusal.Code) {
		safe.Message = "a row's value made the statement fail; Postgres's log has the message, which may quote personal data"
	}
	return safe
}

func neverQuotesRows(code string) bool {
	return pgerrcode.IsSyntaxErrororAccessRuleViolation(code) || pgerrcode.IsConnectionException(code) ||
		pgerrcode.IsFeatureNotSupported(code) || pgerrcode.IsCardinalityViolation(code) ||
		pgerrcode.IsInvalidTransactionState(code) || pgerrcode.IsInvalidAuthorizationSpecification(code) ||
		pgerrcode.IsInvalidCatalogName(code) || pgerrcode.IsInvalidSchemaName(code) || pgerrcode.IsTransactionRollback(code) ||
		pgerrcode.IsInsufficientResources(code) || pgerrcode.IsObjectNotInPrerequisiteState(code) ||
		pgerrcode.IsOperatorIntervention(code) || pgerrcode.IsSystemError(code)
}

// Identity tells a running database from every other, whatever URL leads to it. It changes when its server restarts.
type Identity string

// Identify returns the Identity of the database at the other end of a connection.
func Identify(ctx context.Context, conn *pgx.Conn) (identity Identity, err error) {
	err = conn.QueryRow(ctx, `
		SELECT format('%s %s', extract(epoch FROM pg_postmaster_start_time()), oid) FROM pg_database WHERE datname = current_database()`,
	).Scan(&identity)
	return identity, err
}
